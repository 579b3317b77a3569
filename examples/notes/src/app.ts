import { type Notice, type Pawl, PawlError, type Plan } from "pawl-client";
import { Webhook, WebhookVerificationError } from "standardwebhooks";
import { billingPage } from "./billing.js";
import { type Message, messageFor } from "./messages.js";
import * as pages from "./pages.js";
import { page, redirect } from "./web.js";

/** What a signed-in user asks for: the fields of their form or query, and where the application is served. */
type Visit = { user: string; fields: URLSearchParams; site: string };

/** Things by user, and then by a key that makes saving one twice harmless. */
class Shelf<Thing> {
  readonly #things = new Map<string, Map<string, Thing>>();

  put(user: string, key: string, thing: Thing): void {
    this.#things.set(user, (this.#things.get(user) ?? new Map<string, Thing>()).set(key, thing));
  }

  list(user: string): Thing[] {
    return [...(this.#things.get(user)?.values() ?? [])];
  }
}

export function createApp(pawl: Pawl, noticeSecret: string): (request: Request) => Promise<Response> {
  const notes = new Shelf<string>();
  const messages = new Shelf<Message>();
  const webhook = new Webhook(noticeSecret);

  async function readCatalog(): Promise<Plan[]> {
    const { plans, add_ons } = await pawl.plans();
    return [...plans, ...add_ons];
  }

  const routes: Record<string, (visit: Visit) => Promise<Response>> = {
    "GET /": async ({ user }) => {
      const [{ features }, billing, usage] = await Promise.all([pawl.entitlement(user), pawl.billing(user), pawl.usage(user)]);
      const now = { billing, usage };
      const texts = messages.list(user).flatMap((message) => (message.holds(now) ? [message.text] : []));
      return page(pages.home(now, features.includes("export"), notes.list(user), texts));
    },

    // A counted limit, and credits for going past it. The form's id makes a double click count once.
    "POST /notes": async ({ user, fields }) => {
      const id = fields.get("id") ?? crypto.randomUUID();
      const use = await pawl.consume(user, "notes", { id });
      const allowed = use.allowed || (await pawl.consume(user, "credits", { id })).allowed;
      if (!allowed) return page(pages.problem(`You have written all ${use.limit} of this month's notes, and have no credits.`), 402);
      notes.put(user, id, fields.get("text") ?? "");
      return redirect("/");
    },

    // A gated feature.
    "GET /export": async ({ user }) => {
      const { features } = await pawl.entitlement(user);
      return features.includes("export") ? Response.json(notes.list(user)) : page(pages.problem("Export needs Pro."), 402);
    },

    // Selling. Pawl sends a user who already pays to the portal, so nobody pays twice.
    "GET /pricing": async () => page(pages.pricing(await readCatalog())),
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
    "GET /billing": async ({ user, fields }) => {
      const [billing, grants, catalog, { invoices, next }] = await Promise.all([
        pawl.billing(user),
        pawl.grants(user),
        readCatalog(),
        pawl.invoices(user, { after: fields.get("after") ?? undefined }),
      ]);
      return page(billingPage({ billing, grants, catalog, invoices, older: next }));
    },
    "POST /cancel": async ({ user, fields }) => {
      await pawl.cancel(user, { subscription_id: fields.get("subscription") ?? undefined });
      return redirect("/billing");
    },
    "POST /resume": async ({ user, fields }) => {
      await pawl.resume(user, { subscription_id: fields.get("subscription") ?? undefined });
      return redirect("/billing");
    },
    "POST /portal": async ({ user, site }) => redirect((await pawl.portal({ user_id: user, return_url: `${site}/billing` })).url),

    "POST /sign-out": async () => redirect("/", { "Set-Cookie": "user=; Max-Age=0" }),
  };

  // The receiver for notices. A real application would also send an email here, once for each webhook-id.
  function receive(request: Request, body: string): Response {
    const notice = webhook.verify(body, Object.fromEntries(request.headers)) as Notice;
    const message = messageFor(notice);
    if (message && notice.data.user_id) messages.put(notice.data.user_id, message.topic, message);
    return new Response(null, { status: 204 });
  }

  return async (request) => {
    const url = new URL(request.url);
    const body = await request.text();
    const route = `${request.method} ${url.pathname}`;
    const fields = body ? new URLSearchParams(body) : url.searchParams;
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
