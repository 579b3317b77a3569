// @ts-check
// Refreshes the overview's content alone. Reloading the whole page would wipe what is being typed in the search box.

/** @returns {Promise<void>} */
async function refresh() {
  const stale = /** @type {HTMLElement} */ (document.querySelector("#stale"));
  try {
    const response = await fetch(location.origin + location.pathname + "?live");
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    for (const part of ["main", "footer"]) {
      const fresh = page.querySelector(part);
      if (!fresh) throw new Error(response.statusText);
      document.querySelector(part)?.replaceWith(fresh);
    }
    stale.hidden = true;
  } catch {
    stale.hidden = false;
  }
  setTimeout(refresh, 10_000);
}

setTimeout(refresh, 10_000);
