import type { Plan } from "pawl-client";
import { count, money, often } from "./format.js";
import type { Present } from "./messages.js";
import { type Html, html } from "./web.js";

const menu = html`<nav><a href="/">Notes</a> <a href="/pricing">Pricing</a> <a href="/billing">Billing</a>
  <form method="post" action="/sign-out"><button>Sign out</button></form></nav>`;

export function layout(title: string, body: Html, signedIn = true): Html {
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${title}</title>
<style>
  :root { color-scheme: light dark; font: 16px/1.5 system-ui, sans-serif; }
  body { max-width: 34rem; margin: 2rem auto; padding: 0 1rem; overflow-wrap: anywhere; }
  input, button { margin: .2rem 0; padding: .5rem .8rem; font: inherit; }
  nav { display: flex; gap: 1rem; align-items: center; }
  nav form { margin-left: auto; }
  [role=alert] { padding: .5rem .8rem; border-left: .25rem solid #d97706; }
</style>
${signedIn && menu}
<main><h1>${title}</h1>${body}</main>
</html>`;
}

export function problem(message: string): Html {
  return layout("That did not work", html`<p role="alert">${message}</p><p><a href="/pricing">See the plans</a></p>`);
}

export function signIn(): Html {
  const form = html`<form method="post" action="/sign-in"><label>Your name <input name="user" required></label> <button>Sign in</button></form>`;
  return layout("Sign in", form, false);
}

export function home({ billing, usage }: Present, canExport: boolean, notes: string[], messages: string[]): Html {
  const credits = usage.credits?.remaining ?? 0;
  return layout(
    `${billing.user_id}'s notes`,
    html`${messages.map((message) => html`<p role="alert">${message}</p>`)}
    <p>You are on ${billing.title}, and have written ${usage.notes?.used} of ${count(usage.notes?.limit ?? 0)} notes this month.
      ${credits > 0 && `Credits left: ${count(credits)}.`}</p>
    <form method="post" action="/notes">
      <input type="hidden" name="id" value="${crypto.randomUUID()}">
      <label>New note <input name="text" required></label> <button>Save</button>
    </form>
    <ul>${notes.map((note) => html`<li>${note}</li>`)}</ul>
    <p><a href="/export">Export</a> ${!canExport && "(needs Pro)"}</p>`,
  );
}

export function pricing(catalog: Plan[]): Html {
  return layout("Pricing", html`${catalog.map(offer)}`);
}

function offer(plan: Plan): Html {
  const days = Math.round((plan.one_time?.seconds ?? 0) / 86400);
  const gives = [
    plan.limits.notes && `Notes a month: ${count(plan.limits.notes)}.`,
    plan.per_unit.credits && `${count(plan.per_unit.credits)} credits. Each pays for one note past your limit.`,
    plan.features.includes("export") && "With export.",
    plan.trial_days > 0 && `Your first ${plan.trial_days} days are free, if you have not subscribed before.`,
    days > 0 && `It lasts ${days} days.`,
  ];
  const button = (price: Plan["prices"][number]): Html =>
    html`<button name="price" value="${price.id}">${money(price.unit_amount, price.currency)} ${often(price.interval, price.interval_count)}</button>`;
  return html`<h2>${plan.title}</h2><p>${gives.filter(Boolean).join(" ")}</p>
    <form method="post" action="/buy">${plan.prices.map(button)}</form>`;
}
