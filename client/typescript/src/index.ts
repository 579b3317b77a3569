import type { components } from "./openapi.js";
import type { Answer, Body, Query } from "./routes.js";
import { type Options, PawlError, Transport } from "./transport.js";

export type { Answer, Body, Query, Route } from "./routes.js";
export { type Options, PawlError } from "./transport.js";

/** Every named type of schema/openapi.yaml. */
export type Schemas = components["schemas"];
export type Access = Schemas["Access"];
export type Billing = Schemas["Billing"];
export type Change = Schemas["Change"];
export type Entitlement = Schemas["Entitlement"];
export type Grant = Schemas["Grant"];
export type Invoice = Schemas["Invoice"];
export type Member = Schemas["Member"];
/** The body of a notice. Its `type` tells TypeScript what its `data` has. */
export type Notice = Schemas["Notice"];
export type Order = Schemas["Order"];
export type Plan = Schemas["Plan"];
export type Preview = Schemas["Preview"];
export type Subscription = Schemas["Subscription"];
export type TaskEvent = Schemas["TaskEvent"];
export type Team = Schemas["Team"];
export type Usage = Schemas["Usage"];
export type UsageWindow = Schemas["UsageWindow"];
export type Use = Schemas["Use"];
export type WorkDay = Schemas["WorkDay"];

/** How a subscription is to bill a plan or an add-on. What is left out stays as it is. */
export type Item = Omit<Body<"PUT /v1/users/{id}/subscription/items/{name}">, "preview">;

/** The value of a limit that is `unlimited` in the plans file. */
export const UNLIMITED: number = Number.MAX_SAFE_INTEGER;

/** A client for Pawl's API. While Pawl is down, it tries a call again for about five seconds. One that fails rejects with a PawlError. */
export class Pawl {
  readonly #api: Transport;

  constructor(options: Options) {
    this.#api = new Transport(options);
  }

  // Entitlements

  /** What a user may do. With the JWT of a team's member, use `access`. */
  async entitlement(user: string): Promise<Entitlement> {
    return (await this.#api.send("GET /v1/users/{id}/entitlement", { ids: [user] })) as Entitlement;
  }

  /** The part of an entitlement that the members of a team may read too. */
  access(user: string): Promise<Access> {
    return this.#api.send("GET /v1/users/{id}/entitlement", { ids: [user] });
  }

  /** The entitlements of up to 1,000 users, in their order. */
  async entitlements(users: string[]): Promise<Entitlement[]> {
    return (await this.#api.send("POST /v1/entitlements", { body: { user_ids: users } })).entitlements;
  }

  /** One page of the change feed. */
  changes(query?: Query<"GET /v1/changes">): Promise<Answer<"GET /v1/changes">> {
    return this.#api.send("GET /v1/changes", { query });
  }

  // Usage

  /** Counts a use. A refusal is no error: check `allowed`. Without an `id`, it is never sent again once it may have arrived. */
  consume(user: string, limit: string, use?: Use): Promise<Usage> {
    return this.#api.send("POST /v1/users/{id}/usage/{limit}", { ids: [user, limit], body: use, once: !use?.id });
  }

  /** How much of each limit a user has used, by the limit's name. */
  async usage(user: string): Promise<Record<string, Usage>> {
    return (await this.#api.send("GET /v1/users/{id}/usage", { ids: [user] })).usage;
  }

  /** The windows of the last 13 months in which the user counted something, the newest first. */
  async usageHistory(user: string, limit: string): Promise<UsageWindow[]> {
    return (await this.#api.send("GET /v1/users/{id}/usage/{limit}", { ids: [user, limit] })).windows;
  }

  // Teams

  /** One page of a team's members, and its seats. */
  members(team: string, query?: Query<"GET /v1/users/{id}/members">): Promise<Team> {
    return this.#api.send("GET /v1/users/{id}/members", { ids: [team], query });
  }

  /** One member, with whether they have a seat. For anyone else, it fails with the code `no_member`. */
  member(team: string, member: string): Promise<Member> {
    return this.#api.send("GET /v1/users/{id}/members/{member}", { ids: [team, member] });
  }

  /** Adds a member or changes their role. With every seat taken, it fails with the code `no_seat`. */
  putMember(team: string, member: string, role?: string): Promise<Member> {
    return this.#api.send("PUT /v1/users/{id}/members/{member}", { ids: [team, member], body: { role } });
  }

  removeMember(team: string, member: string): Promise<void> {
    return this.#api.send("DELETE /v1/users/{id}/members/{member}", { ids: [team, member] });
  }

  // Selling

  /** The plans and their prices, for a pricing page. */
  plans(query?: Query<"GET /v1/plans">): Promise<Answer<"GET /v1/plans">> {
    return this.#api.send("GET /v1/plans", { query, callsStripe: true });
  }

  /** Where to send a buyer. */
  checkout(order: Order): Promise<Answer<"POST /v1/checkout">> {
    return this.#api.send("POST /v1/checkout", { body: order, callsStripe: true });
  }

  /** Applies a Checkout session now, for the success page. */
  syncCheckout(session: string): Promise<Entitlement> {
    return this.#api.send("POST /v1/checkout/{session_id}/sync", { ids: [session], callsStripe: true });
  }

  /** Where to send a user for Stripe's Billing Portal. */
  portal(request: Body<"POST /v1/portal">): Promise<Answer<"POST /v1/portal">> {
    return this.#api.send("POST /v1/portal", { body: request, callsStripe: true });
  }

  /** Sets the name and email of a user's Stripe customer. If they have none, it makes one. */
  putCustomer(user: string, payer?: Body<"PUT /v1/users/{id}/customer">): Promise<Answer<"PUT /v1/users/{id}/customer">> {
    return this.#api.send("PUT /v1/users/{id}/customer", { ids: [user], body: payer, callsStripe: true });
  }

  // The billing page

  /** What a billing page shows. Pawl does not call Stripe for it. */
  billing(user: string): Promise<Billing> {
    return this.#api.send("GET /v1/users/{id}/billing", { ids: [user] });
  }

  /** One page of the invoices of a user's own Stripe customers, the newest first. */
  invoices(user: string, query?: Query<"GET /v1/users/{id}/invoices">): Promise<Answer<"GET /v1/users/{id}/invoices">> {
    return this.#api.send("GET /v1/users/{id}/invoices", { ids: [user], query });
  }

  /** Cancels a user's subscription with no refund, by default at the end of its period. */
  cancel(user: string, request?: Body<"POST /v1/users/{id}/subscription/cancel">): Promise<Entitlement> {
    return this.#api.send("POST /v1/users/{id}/subscription/cancel", { ids: [user], body: request, callsStripe: true });
  }

  /** Undoes a scheduled cancellation or a pause. */
  resume(user: string, request?: Body<"POST /v1/users/{id}/subscription/resume">): Promise<Entitlement> {
    return this.#api.send("POST /v1/users/{id}/subscription/resume", { ids: [user], body: request, callsStripe: true });
  }

  /**
   * Changes the plan or its seats, or adds or removes an add-on. By default the difference is charged at once.
   * If that fails, the code is `payment_pending` or `payment_declined`.
   */
  async putItem(user: string, planOrAddOn: string, item?: Item): Promise<Entitlement> {
    return (await this.#sendItem(user, planOrAddOn, { ...item, preview: false })) as Entitlement;
  }

  /** What `putItem` would cost. It changes nothing. */
  async previewItem(user: string, planOrAddOn: string, item?: Item): Promise<Preview> {
    return (await this.#sendItem(user, planOrAddOn, { ...item, preview: true })) as Preview;
  }

  #sendItem(user: string, name: string, body: Item & { preview: boolean }): Promise<Entitlement | Preview> {
    return this.#api.send("PUT /v1/users/{id}/subscription/items/{name}", { ids: [user, name], body, callsStripe: true });
  }

  /** Charges for the first period now. If the payment fails, the trial goes on. */
  async endTrial(user: string, request?: { subscription_id?: string }): Promise<Entitlement> {
    return (await this.#sendEndTrial(user, { ...request, preview: false })) as Entitlement;
  }

  /** What `endTrial` would cost. It changes nothing. */
  async previewEndTrial(user: string, request?: { subscription_id?: string }): Promise<Preview> {
    return (await this.#sendEndTrial(user, { ...request, preview: true })) as Preview;
  }

  #sendEndTrial(user: string, body: Body<"POST /v1/users/{id}/subscription/end-trial">): Promise<Entitlement | Preview> {
    return this.#api.send("POST /v1/users/{id}/subscription/end-trial", { ids: [user], body, callsStripe: true });
  }

  /** Replaces a subscription's discounts with a coupon or a promotion code. */
  putDiscount(user: string, discount: Body<"PUT /v1/users/{id}/subscription/discount">): Promise<Entitlement> {
    return this.#api.send("PUT /v1/users/{id}/subscription/discount", { ids: [user], body: discount, callsStripe: true });
  }

  /** Takes a subscription's discounts away. */
  deleteDiscount(user: string, query?: Query<"DELETE /v1/users/{id}/subscription/discount">): Promise<Entitlement> {
    return this.#api.send("DELETE /v1/users/{id}/subscription/discount", { ids: [user], query, callsStripe: true });
  }

  // Access by hand

  /** All that a user's entitlement is made from, ended grants too. */
  async grants(user: string): Promise<Grant[]> {
    return (await this.#api.send("GET /v1/users/{id}/grants", { ids: [user] })).grants;
  }

  /** Gives a plan, an add-on or limits of their own, in place of any manual grant that has the same key. */
  putGrant(user: string, key: string, grant: Body<"PUT /v1/users/{id}/grants/{key}">): Promise<Grant> {
    return this.#api.send("PUT /v1/users/{id}/grants/{key}", { ids: [user, key], body: grant });
  }

  deleteGrant(user: string, key: string): Promise<void> {
    return this.#api.send("DELETE /v1/users/{id}/grants/{key}", { ids: [user, key] });
  }

  subscription(id: string): Promise<Subscription> {
    return this.#api.send("GET /v1/subscriptions/{id}", { ids: [id] });
  }

  /** Promises a subscription a period that no renewal shortens. */
  protect(subscription: string, protection: Body<"PUT /v1/subscriptions/{id}/protection">): Promise<Subscription> {
    return this.#api.send("PUT /v1/subscriptions/{id}/protection", { ids: [subscription], body: protection });
  }

  unprotect(subscription: string): Promise<void> {
    return this.#api.send("DELETE /v1/subscriptions/{id}/protection", { ids: [subscription] });
  }

  /** Says which user a Stripe customer is, whatever the events say. */
  async linkCustomer(customer: string, user: string): Promise<void> {
    await this.#api.send("PUT /v1/customers/{id}/owner", { ids: [customer], body: { user_id: user } });
  }

  /** Removes a user's personal data. While a subscription of theirs goes on, it fails with the code `still_billed`. */
  erase(user: string): Promise<Answer<"POST /v1/users/{id}/erasure">> {
    return this.#api.send("POST /v1/users/{id}/erasure", { ids: [user] });
  }

  // Tasks

  /** Stores a task event. With `wait`, the answer is its result, if that comes in time. A rejection is thrown. */
  async sendTaskEvent(event: TaskEvent, query?: Query<"POST /v1/tasks/events">): Promise<Answer<"POST /v1/tasks/events">> {
    const result = await this.#api.send("POST /v1/tasks/events", { body: event, query });
    if ("action" in result && result.action === "rejected") {
      const code = result.code ?? "rejected";
      throw new PawlError({ status: 200, code, detail: `the task event was rejected: ${code}` });
    }
    return result;
  }

  taskResult(user: string, request: string): Promise<Answer<"GET /v1/users/{id}/task-requests/{request_id}">> {
    return this.#api.send("GET /v1/users/{id}/task-requests/{request_id}", { ids: [user, request] });
  }

  async workDays(user: string, query?: Query<"GET /v1/users/{id}/work-days">): Promise<WorkDay[]> {
    return (await this.#api.send("GET /v1/users/{id}/work-days", { ids: [user], query })).work_days;
  }

  workDay(user: string, date: string): Promise<WorkDay> {
    return this.#api.send("GET /v1/users/{id}/work-days/{date}", { ids: [user, date] });
  }

  taskSuggestions(
    user: string,
    query?: Query<"GET /v1/users/{id}/task-suggestions">,
  ): Promise<Answer<"GET /v1/users/{id}/task-suggestions">> {
    return this.#api.send("GET /v1/users/{id}/task-suggestions", { ids: [user], query });
  }
}
