import { type Notice, type Pawl, PawlError } from "pawl-client";
import { Webhook, WebhookVerificationError } from "standardwebhooks";
import * as pages from "./pages.js";
import { page, redirect } from "./web.js";

/** What a signed-in user asks for: the fields of their form or query, and where the application is served. */
type Visit = { user: string; fields: URLSearchParams; site: string };

/** Texts by user, and then by an id that makes saving one twice harmless. */
class Shelf {
  readonly #texts = new Map<string, Map<string, string>>();

  put(user: string, id: string, text: string): void {
    this.#texts.set(user, (this.#texts.get(user) ?? new Map<string, string>()).set(id, text));
  }

  list(user: string): string[] {
    return [...(this.#texts.get(user)?.values() ?? [])];
  }
}

export function createApp(pawl: Pawl, noticeSecret: string): (request: Request) => Promise<Response> {
  const [notes, messages, webhook] = [new Shelf(), new Shelf(), new Webhook(noticeSecret)];

  const routes: Record<string, (visit: Visit) => Promise<Response>> = {
    "GET /": async ({ user }) => {
      const [entitlement, usage] = await Promise.all([pawl.entitlement(user), pawl.usage(user)]);
      return page(pages.home(entitlement, usage.notes, notes.list(user), messages.list(user).slice(-1)));
    },

    // A counted limit. The form's id makes a double click count once.
    "POST /notes": async ({ user, fields }) => {
      const id = fields.get("id") ?? crypto.randomUUID();
      const use = await pawl.consume(user, "notes", { id });
      if (!use.allowed) return page(pages.problem(`You have written all ${use.limit} of this month's notes.`), 402);
      notes.put(user, id, fields.get("text") ?? "");
      return redirect("/");
    },

    // A gated feature.
    "GET /export": async ({ user }) => {
      const { features } = await pawl.entitlement(user);
      return features.includes("export") ? Response.json(notes.list(user)) : page(pages.problem("Export needs Pro."), 402);
    },

    // Selling. Pawl sends a user who already pays to the portal, so nobody pays twice.
    "GET /pricing": async () => page(pages.pricing((await pawl.plans()).plans)),
    "POST /buy": async ({ user, fields, site }) => {
      const urls = { success_url: `${site}/bought?session={CHECKOUT_SESSION_ID}`, cancel_url: `${site}/pricing` };
      return redirect((await pawl.checkout({ user_id: user, price: fields.get("price") ?? "", replace: true, ...urls })).url);
    },
    "GET /bought": async ({ fields }) => {
      const session = fields.get("session");
      // If this fails, the webhooks still bring the purchase in.
      if (session) await pawl.syncCheckout(session).catch(console.error);
      return redirect("/");
    },

    // The billing page.
    "GET /billing": async ({ user }) => page(pages.billing(await pawl.billing(user))),
    "POST /cancel": ({ user }) => pawl.cancel(user).then(() => redirect("/billing")),
    "POST /resume": ({ user }) => pawl.resume(user).then(() => redirect("/billing")),
    "POST /portal": async ({ user, site }) => redirect((await pawl.portal({ user_id: user, return_url: `${site}/billing` })).url),
  };

  // The receiver for notices. A real application would send an email here.
  function receive(request: Request, body: string): Response {
    const notice = webhook.verify(body, Object.fromEntries(request.headers)) as Notice;
    const message = messageFor(notice);
    if (message && notice.data.user_id) messages.put(notice.data.user_id, request.headers.get("webhook-id") ?? "", message);
    return new Response(null, { status: 204 });
  }

  return async (request) => {
    const [url, body] = [new URL(request.url), await request.text()];
    const [route, fields] = [`${request.method} ${url.pathname}`, body ? new URLSearchParams(body) : url.searchParams];
    const user = new URLSearchParams(request.headers.get("cookie")?.replaceAll("; ", "&")).get("user");
    try {
      if (route === "POST /notices") return receive(request, body);
      if (route === "POST /sign-in") {
        return redirect("/", { "Set-Cookie": `user=${encodeURIComponent(fields.get("user") ?? "")}; HttpOnly; SameSite=Lax` });
      }
      if (!user) return page(pages.signIn());
      return (await routes[route]?.({ user, fields, site: url.origin })) ?? page(pages.problem("There is no such page."), 404);
    } catch (error) {
      if (error instanceof WebhookVerificationError) return new Response(error.message, { status: 401 });
      if (error instanceof PawlError) return page(pages.problem(error.message), error.status || 503);
      throw error;
    }
  };
}

function messageFor(notice: Notice): string | undefined {
  switch (notice.type) {
    case "trial.ending":
      return "Your trial ends in three days.";
    case "payment.failed":
      return "Your payment failed. You can pay it on the billing page.";
    case "payment.recovered":
      return "Thank you, your payment has arrived.";
    case "access.ending":
      return "Your subscription ends in three days.";
    default:
      return undefined;
  }
}
