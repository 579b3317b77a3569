import type { Billing, Entitlement, Plan, Usage } from "pawl-client";
import { type Html, html } from "./web.js";

export function layout(title: string, body: Html): Html {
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
  [role=alert] { padding: .5rem .8rem; border-left: .25rem solid #d97706; }
</style>
<nav><a href="/">Notes</a> · <a href="/pricing">Pricing</a> · <a href="/billing">Billing</a></nav>
<main><h1>${title}</h1>${body}</main>
</html>`;
}

export function problem(message: string): Html {
  return layout("That did not work", html`<p role="alert">${message}</p><p><a href="/pricing">See the plans</a></p>`);
}

export function signIn(): Html {
  const form = html`<form method="post" action="/sign-in"><label>Your name <input name="user" required></label> <button>Sign in</button></form>`;
  return layout("Sign in", form);
}

export function home(entitlement: Entitlement, usage: Usage | undefined, notes: string[], messages: string[]): Html {
  return layout(
    `${entitlement.user_id}'s notes`,
    html`${messages.map((message) => html`<p role="alert">${message}</p>`)}
    <p>You are on ${entitlement.plan}, and have written ${usage?.used} of ${usage?.limit} notes this month.</p>
    <form method="post" action="/notes">
      <input type="hidden" name="id" value="${crypto.randomUUID()}">
      <label>New note <input name="text" required></label> <button>Save</button>
    </form>
    <ul>${notes.map((note) => html`<li>${note}</li>`)}</ul>
    <p><a href="/export">Export</a> ${!entitlement.features.includes("export") && "(needs Pro)"}</p>`,
  );
}

export function pricing(plans: Plan[]): Html {
  const offer = (plan: Plan): Html => html`<h2>${plan.title}</h2>
    <p>${plan.limits.notes} notes a month${plan.features.includes("export") && ", and export"}.
      ${plan.trial_days > 0 && `The first ${plan.trial_days} days are free.`}</p>
    <form method="post" action="/buy">
      ${plan.prices.map((p) => html`<button name="price" value="${p.id}">${money(p.unit_amount, p.currency)} a ${p.interval}</button>`)}
    </form>`;
  return layout("Pricing", html`${plans.map(offer)}`);
}

export function billing({ title, subscription: s }: Billing): Html {
  const action = (path: string, label: string): Html => html`<form method="post" action="${path}"><button>${label}</button></form>`;
  const failed = s?.failed_payment;
  const warning =
    failed &&
    html`<p role="alert">A payment of ${money(failed.amount_due, failed.currency)} failed.
      ${failed.next_attempt && `We will try again on ${date(failed.next_attempt)}.`}
      ${failed.pay_url && html`<a href="${failed.pay_url}">Pay it now</a>`}</p>`;
  const renewal = s?.renews_at && html`<p>It renews on ${date(s.renews_at)}, for ${money(s.amount, s.currency)}.</p>`;
  const ending = s?.ends_at && s.status !== "canceled" && html`<p>It ends on ${date(s.ends_at)}.</p>`;
  return layout(
    "Billing",
    html`<p>Your plan is ${title}.</p>${warning}
    ${renewal}${renewal && action("/cancel", "Cancel")}
    ${ending}${ending && action("/resume", "Keep my subscription")}
    ${s && action("/portal", "Cards and invoices")}`,
  );
}

export function date(time: string): string {
  return new Date(time).toLocaleDateString("en", { dateStyle: "long", timeZone: "UTC" });
}

function money(amount: number | null, currency: string | null): string {
  if (amount === null || currency === null) return "an amount that varies";
  const format = new Intl.NumberFormat("en", { style: "currency", currency });
  return format.format(amount / 10 ** (format.resolvedOptions().maximumFractionDigits ?? 2));
}
