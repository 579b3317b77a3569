// One customer's story, which calls every method of the client. internal/app/clienttest
// runs it against the packed client and a real Pawl, on Node and on an edge runtime.

import { type Entitlement, type Notice, Pawl, PawlError, UNLIMITED } from "pawl-client";

interface Settings {
  url: string;
  token: string;
  /** The JWT of the user "bo". */
  memberToken: string;
  /** A server that stands for broken proxies, for a buyer who pays, and for an operator who restarts Pawl. */
  others: string;
  runtime: string;
}

const team = "org/ü 1?#%";

export async function story(settings: Settings): Promise<void> {
  const pawl = new Pawl({ url: `${settings.url}/`, token: settings.token, timeoutMs: 60_000 });
  await reachTheLimit(pawl);
  const bought = await buyTwoSeats(pawl, settings);
  await fillTheSeats(pawl, settings);
  await changeTheSubscription(pawl);
  await giveAccessByHand(pawl, bought);
  await trackTasks(pawl);
  await meetFailures(pawl, settings);
  await outliveARestart(settings);
  await loseAReply(pawl, settings);
}

async function reachTheLimit(pawl: Pawl): Promise<void> {
  equal((await pawl.entitlement(team)).plan, "free");
  const first = await pawl.consume(team, "messages", { amount: 3, id: "m1" });
  equal([first.allowed, first.used, first.remaining], [true, 3, 0]);
  equal(await pawl.consume(team, "messages", { amount: 3, id: "m1" }), first);
  equal((await pawl.consume(team, "messages")).allowed, false);
  equal((await pawl.usage(team)).messages?.used, 3);
  equal((await pawl.consume(team, "messages", { amount: 5, id: "m2", done: true })).used, 8);
  equal((await pawl.consume(team, "messages", { amount: -9, gives_back: "m2" })).used, 3);
  equal((await pawl.usageHistory(team, "messages"))[0]?.used, 3);
}

async function buyTwoSeats(pawl: Pawl, { others }: Settings): Promise<Entitlement> {
  equal((await pawl.plans()).plans[0]?.prices[0]?.unit_amount, 2000);
  const order = { user_id: team, plan: "pro", quantity: 2, success_url: "https://app.test/done", stripe_params: { locale: "de" } };
  const session = (await pawl.checkout(order)).session_id ?? "";
  await fetch(`${others}/pay/${session}`, { method: "POST" });
  const bought = await pawl.syncCheckout(session);
  equal([bought.features, bought.limits.messages], [["export"], UNLIMITED]);
  equal((await pawl.entitlements(["nobody", team]))[1], bought);
  equal((await pawl.portal({ user_id: team })).url.startsWith("http"), true);
  equal((await pawl.putCustomer(team, { name: "Acme" })).name, "Acme");

  const { changes, next } = await pawl.changes({ wait: 1 });
  equal(changes.at(-1)?.after.plan, "pro");
  equal((await pawl.changes({ after: next, limit: undefined })).changes, []);
  return bought;
}

async function fillTheSeats(pawl: Pawl, { url, memberToken }: Settings): Promise<void> {
  equal(await pawl.putMember(team, "bo", "editor"), { user_id: "bo", role: "editor", seated: true });
  equal((await pawl.member(team, "bo")).seated, true);
  await fails(pawl.putMember(team, "cy"), 409, "no_seat");
  const member = new Pawl({ url, token: async () => memberToken, fetch });
  equal((await member.access(team)).features, ["export"]);
  equal(await pawl.removeMember(team, "bo"), undefined);
  const owner = { user_id: team, role: "admin", seated: true };
  equal(await pawl.members(team), { members: [owner], seats: 2, seats_used: 1, seats_follow_members: false, next: null });
}

async function changeTheSubscription(pawl: Pawl): Promise<void> {
  equal((await pawl.previewItem(team, "pro", { quantity: 3 })).amount_due, 2000);
  equal((await pawl.billing(team)).subscription?.next_payment?.amount, 4000);
  equal((await pawl.invoices(team)).invoices[0]?.amount_paid, 4000);
  equal((await pawl.putItem(team, "pro", { quantity: 3 })).limits.seats, 3);
  equal((await pawl.cancel(team)).cancel_at !== null, true);
  equal((await pawl.resume(team)).cancel_at, null);
  await pawl.putDiscount(team, { coupon: "half" });
  const discounted = await pawl.previewItem(team, "pro", { quantity: 4 });
  await pawl.deleteDiscount(team);
  equal((await pawl.previewItem(team, "pro", { quantity: 4 })).total - discounted.total, 4000);
  equal((await pawl.previewEndTrial(team)).total, 0);
  equal((await pawl.endTrial(team)).status, "active");
}

async function giveAccessByHand(pawl: Pawl, bought: Entitlement): Promise<void> {
  const grant = await pawl.putGrant("friend", "gift", { plan: "pro", until: null });
  equal(await pawl.grants("friend"), [grant]);
  equal((await pawl.putGrant("friend", "deal", { limits: { messages: "unlimited" }, until: null })).plan, null);
  await pawl.deleteGrant("friend", "gift");
  equal((await pawl.entitlement("friend")).has_access, false);
  equal((await pawl.erase("friend")).user_id, "friend");
  await fails(pawl.erase(team), 409, "still_billed");

  const subscription = bought.subscription_id ?? "";
  equal((await pawl.protect(subscription, { days: 30 })).protected, true);
  await pawl.unprotect(subscription);
  await pawl.linkCustomer(bought.customer_id ?? "", team);
  equal((await pawl.subscription(subscription)).protected, false);
}

async function trackTasks(pawl: Pawl): Promise<void> {
  const result = await pawl.sendTaskEvent(
    { id: "r1", type: "task.switch", user_id: "bo", day: "2026-10-01", task: "Review" },
    { wait: 30 },
  );
  equal("action" in result && result.action, "started");
  const blank = pawl.sendTaskEvent({ id: "r2", type: "task.switch", user_id: "bo", day: "2026-10-01", task: " " }, { wait: 30 });
  await fails(blank, 200, "TASK_NAME_REQUIRED");
  const day = await pawl.workDay("bo", "2026-10-01");
  equal(await pawl.workDays("bo", { from: "2026-10-01" }), [day]);
  equal((await pawl.taskResult("bo", "r1")).entry_id, day.entries[0]?.id);
  equal((await pawl.taskSuggestions("bo", { prefix: "Re" })).suggestions[0]?.task, "Review");
}

async function meetFailures(pawl: Pawl, { others, token }: Settings): Promise<void> {
  // @ts-expect-error The types know the API's fields.
  await fails(pawl.consume(team, "messages", { amuont: 2 }), 400, "invalid_request", "amuont");
  await fails(pawl.removeMember(team, ".."), 0, "invalid_request", "member");
  await fails(pawl.entitlement(""), 0, "invalid_request", "id");
  await fails(new Pawl({ url: `${others}/html`, token }).entitlement("bo"), 200, "bad_answer");
  await fails(new Pawl({ url: `${others}/redirect`, token }).entitlement("bo"), 302, "bad_answer");
  await fails(new Pawl({ url: `${others}/silent`, token, timeoutMs: 50 }).entitlement("bo"), 0, "timeout");
  const noRoute = () => Promise.reject(new TypeError("no route"));
  await fails(new Pawl({ url: others, token, timeoutMs: 500, fetch: noRoute }).entitlement("bo"), 0, "unreachable");
}

async function outliveARestart({ url, others, token, runtime }: Settings): Promise<void> {
  let failures = 0;
  // Pawl starts again only once a call has found it down.
  const startOnFailure: typeof fetch = (input, init) =>
    fetch(input, init).catch(async (error: unknown) => {
      failures++;
      await fetch(`${others}/start`, { method: "POST" });
      throw error;
    });
  const pawl = new Pawl({ url, token, timeoutMs: 60_000, fetch: startOnFailure });

  await fetch(`${others}/stop`, { method: "POST" });
  equal([(await pawl.entitlement(team)).plan, failures], ["pro", 1]);

  await fetch(`${others}/stop`, { method: "POST" });
  const use = pawl.consume("di", "messages");
  if (runtime === "Node") {
    equal([(await use).used, failures], [1, 2]);
  } else {
    await fails(use, 0, "unreachable");
  }
}

async function loseAReply(pawl: Pawl, { others, token }: Settings): Promise<void> {
  const behind = (proxy: string) => new Pawl({ url: others + proxy, token, timeoutMs: 60_000 });
  equal((await behind("/lossy/a").consume("ed", "messages", { id: "m1" })).used, 1);
  await fails(behind("/lossy/b").consume("ed", "messages"), 502, "bad_answer");
  equal((await pawl.usage("ed")).messages?.used, 2);
}

/** It is only compiled, which shows that a notice's type narrows its data. */
export function whereToPay(notice: Notice): string | null {
  return notice.type === "payment.failed" ? notice.data.pay_url : null;
}

function equal<T>(got: T, want: T): void {
  if (JSON.stringify(got) !== JSON.stringify(want)) {
    throw new Error(`got ${JSON.stringify(got)}, want ${JSON.stringify(want)}`);
  }
}

async function fails(call: Promise<unknown>, status: number, code: string, field?: string): Promise<void> {
  const error = await call.catch((thrown: unknown) => thrown);
  equal<unknown>(error instanceof PawlError ? [error.status, error.code, error.field] : error, [status, code, field]);
}
