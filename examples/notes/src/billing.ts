import type { Billing, Grant, Invoice, Plan, Schemas } from "pawl-client";
import { date, money, often } from "./format.js";
import { layout } from "./pages.js";
import { type Html, html } from "./web.js";

type Subscription = Schemas["BilledSubscription"];
type Debt = Billing["unpaid_invoices"][number];

/** All that the billing page shows. `older` leads to the next page of invoices. */
export type Account = { billing: Billing; grants: Grant[]; catalog: Plan[]; invoices: Invoice[]; older: string | null };

export function billingPage({ billing, grants, catalog, invoices, older }: Account): Html {
  const subscriptions = [billing.subscription, ...billing.other_subscriptions].filter((s) => s !== null);
  const purchases = grants.filter((grant) => grant.source === "purchase");
  return layout(
    "Billing",
    html`<p>Your plan is ${billing.title}.</p>
    ${billing.unpaid_invoices.map(debt)}
    ${subscriptions.map((s) => subscription(s, grants))}
    ${purchases.length > 0 && html`<h2>Purchases</h2><ul>${purchases.map((grant) => purchase(grant, catalog))}</ul>`}
    ${invoices.length > 0 && html`<h2>Invoices</h2><ul>${invoices.map(invoice)}</ul>`}
    ${older && html`<p><a href="/billing?after=${encodeURIComponent(older)}">Older invoices</a></p>`}
    ${subscriptions.some((s) => s.owns_customer) && html`<form method="post" action="/portal"><button>Change your card</button></form>`}`,
  );
}

function debt(d: Debt): Html {
  const retry = d.next_attempt && `We will try again on ${date(d.next_attempt)}.`;
  const pay = d.pay_url && html`<a href="${d.pay_url}">Pay it now</a>`;
  return html`<p role="alert">A payment of ${money(d.amount_due, d.currency)} is overdue. ${retry}
    ${d.restores_access ? pay : "It is for time that is over, so paying it does not change your plan."}</p>`;
}

function subscription(s: Subscription, grants: Grant[]): Html {
  const item = (i: Subscription["items"][number]): Html =>
    html`<li>${holding(i)}: ${money(i.amount, s.currency)} ${often(i.interval, i.interval_count)}</li>`;
  const heading = html`<h2>${s.items[0]?.title ?? "Subscription"}</h2>`;
  if (s.status === "incomplete" || s.status === "incomplete_expired") return html`${heading}<p>Its first payment did not go through.</p>`;
  if (s.status === "canceled") return html`${heading}<p>It ended${s.ends_at && ` on ${date(s.ends_at)}`}.</p>`;

  const own = grants.filter((grant) => grant.source_id === s.id);
  const revoked = own.some((grant) => grant.reason === "revoked") && !own.some((grant) => grant.running);
  const change = s.scheduled_change;
  const pending = s.pending_change;
  const facts = [
    s.status === "trialing" && s.trial_end && `Your trial runs until ${date(s.trial_end)}.`,
    revoked && "Its payment went back to you, so it gives you nothing for now.",
    change && `On ${date(change.at)} it changes to ${change.items.map(holding).join(" and ")}.`,
    s.ends_at && `It ends on ${date(s.ends_at)}.`,
    nextPayment(s),
  ];
  const [action, label] = s.ends_at ? ["/resume", "Keep it"] : ["/cancel", "Cancel"];
  return html`${heading}<ul>${s.items.map(item)}</ul>
    <p>${facts.filter(Boolean).join(" ")}</p>
    ${pending?.pay_url && html`<p role="alert">A change waits for <a href="${pending.pay_url}">your payment</a>.</p>`}
    <form method="post" action="${action}"><button name="subscription" value="${s.id}">${label}</button></form>`;
}

function holding({ title, price_id, quantity }: Schemas["Holding"]): string {
  const name = title ?? price_id;
  return quantity && quantity > 1 ? `${quantity} × ${name}` : name;
}

function nextPayment({ next_payment: next, currency, presentment_currency: local }: Subscription): string {
  if (!next) return "No payment is planned.";
  if (next.amount === null) return `Your next payment is on ${date(next.at)}.`;
  const converted = local ? `, converted to ${local.toUpperCase()}` : "";
  return `Your next payment is ${money(next.amount, currency)} on ${date(next.at)}${converted}.`;
}

function purchase(grant: Grant, catalog: Plan[]): Html {
  const plan = catalog.find(({ name }) => name === grant.plan);
  const term = plan?.one_time?.seconds ? `, until ${date(grant.until)}` : "";
  const state = grant.reason === "revoked" ? ", paid back" : term;
  return html`<li>${grant.quantity > 1 && `${grant.quantity} × `}${plan?.title ?? grant.plan}${state}</li>`;
}

function invoice(i: Invoice): Html {
  const fromCredit = i.state === "paid" && i.amount_paid < i.amount;
  const notes = [
    i.amount < 0 ? "credited to you" : i.state,
    fromCredit && `${money(i.amount_paid, i.currency)} of it charged`,
    i.amount_refunded > 0 && `${money(i.amount_refunded, i.currency)} refunded`,
    i.disputed && "disputed",
  ];
  // The page of an unpaid invoice takes money, so only its warning links to it.
  const link = i.state === "paid" && i.url && html` <a href="${i.url}">View</a>`;
  return html`<li>${date(i.created_at)}: ${money(Math.abs(i.amount), i.currency)}, ${notes.filter(Boolean).join(", ")}${link}</li>`;
}
