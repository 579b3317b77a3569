import type { Billing, Notice, Usage } from "pawl-client";
import { count, date, money } from "./format.js";

/** How things stand for a user now. */
export type Present = { billing: Billing; usage: Record<string, Usage> };

/** What a notice tells its user. It takes the place of an earlier one on its topic, and is shown only while it holds. */
export type Message = { topic: string; text: string; holds: (now: Present) => boolean };

export function messageFor(notice: Notice): Message | undefined {
  switch (notice.type) {
    case "trial.ending": {
      const { ends_at } = notice.data;
      return {
        topic: "trial",
        text: `Your trial ends on ${date(ends_at)}.`,
        holds: ({ billing }) => billing.subscription?.status === "trialing" && billing.subscription.trial_end === ends_at,
      };
    }
    case "access.ending": {
      const { ends_at } = notice.data;
      return {
        topic: "access",
        text: `Your plan ends on ${date(ends_at)}.`,
        holds: ({ billing }) => billing.has_access && billing.access_until === ends_at,
      };
    }
    case "payment.failed":
      return {
        topic: "debt",
        text: "Your payment failed. You can pay it on the billing page.",
        holds: ({ billing }) => billing.unpaid_invoices.some((invoice) => invoice.restores_access),
      };
    case "payment.succeeded":
    case "payment.refunded": {
      const { amount, currency, at } = notice.data;
      const what = notice.type === "payment.succeeded" ? "Thank you for your payment of" : "We refunded";
      return {
        topic: "money",
        text: `${what} ${money(amount, currency)} on ${date(at)}.`,
        holds: ({ billing }) => billing.unpaid_invoices.length === 0,
      };
    }
    case "usage.threshold": {
      const { name, percent, limit, resets_at } = notice.data;
      return {
        topic: name,
        text: `You have used at least ${percent}% of your ${count(limit)} ${name}.`,
        holds: ({ usage }) => usage[name]?.limit === limit && usage[name].resets_at === resets_at,
      };
    }
    default:
      return undefined;
  }
}
