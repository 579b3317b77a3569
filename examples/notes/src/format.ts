import { UNLIMITED } from "pawl-client";

export function date(time: string): string {
  return new Date(time).toLocaleDateString("en", { dateStyle: "long", timeZone: "UTC" });
}

export function count(limit: number): string {
  return limit >= UNLIMITED ? "unlimited" : limit.toLocaleString("en");
}

/** Writes an amount that is in its currency's smallest unit. For a few currencies, such as ISK, Stripe's unit is not the usual one. */
export function money(amount: number | null, currency: string | null): string {
  if (amount === null || currency === null) return "an amount that varies";
  const format = new Intl.NumberFormat("en", { style: "currency", currency });
  return format.format(amount / 10 ** (format.resolvedOptions().maximumFractionDigits ?? 2));
}

/** Writes how often a price is billed, such as "a month" or "every 3 months". */
export function often(interval: string | null, times: number | null): string {
  if (!interval) return "once";
  return times && times > 1 ? `every ${times} ${interval}s` : `a ${interval}`;
}
