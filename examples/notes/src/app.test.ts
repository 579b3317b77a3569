import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { chmodSync, mkdtempSync, rmSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { type TestContext, test } from "node:test";
import { Pawl } from "pawl-client";
import { createApp } from "./app.js";
import { listener } from "./web.js";

const token = "test-token";

/** Starts the application, and a sandbox of its own with the `pawl` on the PATH. */
async function start(t: TestContext) {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const site = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  const folder = mkdtempSync(join(tmpdir(), "notes-"));
  const secret = `whsec_${randomBytes(24).toString("base64")}`;
  chmodSync(folder, 0o711);

  const flags = ["--data-dir", folder, "--listen=127.0.0.1:0", "--private-listen=127.0.0.1:0", "--notify-url", `${site}/notices`];
  const env = { PATH: process.env.PATH, HOME: process.env.HOME, PAWL_API_TOKEN: token, PAWL_NOTIFY_SECRET: secret };
  const sandbox = spawn("pawl", ["dev", "--simulate", "--plans=plans.yaml", ...flags], { env, stdio: ["ignore", "pipe", "inherit"] });
  const exited = once(sandbox, "exit");
  t.after(async () => {
    sandbox.kill();
    await exited;
    server.close();
    rmSync(folder, { recursive: true });
  });
  for await (const line of createInterface(sandbox.stdout)) {
    const url = /API +(\S+)\/v1/.exec(line)?.[1];
    if (url) {
      server.on("request", listener(createApp(new Pawl({ url, token }), secret)));
      return { site, url };
    }
  }
  throw new Error("the sandbox did not start");
}

test("a customer's trial, renewal, failed payment, recovery and refund", async (t) => {
  const { site, url } = await start(t);
  const sim = async (control: string, body: object) => {
    const headers = { Authorization: `Bearer ${token}` };
    const response = await fetch(`${url}/v1/sim/${control}`, { method: "POST", headers, body: JSON.stringify(body) });
    assert.equal(response.status, 200, await response.text());
  };
  const visit = (path: string, form?: Record<string, string>) =>
    fetch(new URL(path, site), { method: form ? "POST" : "GET", headers: { Cookie: "user=ann" }, body: form && new URLSearchParams(form) });
  const read = async (path: string) => (await visit(path)).text();
  const shows = async (path: string, text: RegExp) => assert.match(await read(path), text);
  const lacks = async (path: string, text: RegExp) => assert.doesNotMatch(await read(path), text);
  const canExport = async () => (await visit("/export")).ok;
  const buy = async (title: string) => {
    const price = new RegExp(`<h2>${title}</h2>.*?name="price" value="(.+?)"`, "s").exec(await read("/pricing"))?.[1] ?? "";
    assert.equal((await visit((await visit("/buy", { price })).url, { card: "good" })).status, 200);
  };

  await t.test("the free plan has three notes a month, and no export", async () => {
    for (const id of ["1", "2", "2", "3"]) assert.equal((await visit("/notes", { id, text: "<b>hello" })).status, 200);
    assert.equal((await visit("/notes", { id: "4", text: "one too many" })).status, 402);
    await shows("/", /&#60;b&#62;hello/);
    assert.equal(await canExport(), false);
    await sim("advance", { seconds: 1 });
    await shows("/", /used at least 80% of your 3 notes/);
  });

  await t.test("credit packs add up, and pay for notes past the limit", async () => {
    await shows("/pricing", /Notes a month: unlimited.*?\$30\.00 once/s);
    await buy("Credit pack");
    await buy("Credit pack");
    assert.equal((await visit("/notes", { id: "4", text: "paid with a credit" })).status, 200);
    await shows("/", /Credits left: 9\./);
  });

  await t.test("a trial begins at Checkout", async () => {
    await buy("Pro");
    await shows("/", /on Pro, and have written \d of 1,000/);
    await lacks("/", /80%/);
    await shows("/billing", /Your trial runs until .* Your next payment is \$20\.00/);
    assert.equal(await canExport(), true);
    await sim("advance", { days: 12 });
    await shows("/", /Your trial ends/);
  });

  await t.test("it renews, and the count starts again", async () => {
    await sim("advance", { days: 28 });
    await shows("/billing", /Invoices.*\$20\.00, paid/);
    await shows("/", /written 0 of 1,000/);
    await lacks("/", /Your trial ends/);
  });

  await t.test("a cancellation can be undone", async () => {
    await visit("/cancel", {});
    await shows("/billing", /It ends on .* No payment is planned/);
    await visit("/resume", {});
    await shows("/billing", /Your next payment is \$20\.00/);
  });

  await t.test("a failed payment leaves some grace", async () => {
    await sim("fail", { user_id: "ann" });
    await sim("advance", { days: 6 });
    await shows("/", /Your payment failed/);
    await shows("/billing", /A payment of \$20\.00 is overdue.*Pay it now/s);
    assert.equal(await canExport(), true);
  });

  await t.test("it recovers", async () => {
    await sim("recover", { user_id: "ann" });
    await shows("/", /Thank you for your payment of \$20\.00/);
    await lacks("/", /Your payment failed/);
  });

  await t.test("a refund takes Pro away", async () => {
    await sim("refund", { user_id: "ann" });
    await shows("/", /We refunded \$20\.00.*on Free/s);
    await shows("/billing", /Its payment went back to you.*\$20\.00 refunded/s);
    assert.equal(await canExport(), false);
  });

  await t.test("an add-on has its own place on the billing page", async () => {
    await sim("advance", { days: 31 });
    await sim("subscribe", { user_id: "ann", plan: "more" });
    await shows("/billing", /Pro: \$20\.00 a month.*More notes: \$5\.00 a month/s);
  });

  await t.test("nobody is asked to pay for a subscription that has ended", async () => {
    await sim("fail", { user_id: "ann" });
    await sim("advance", { days: 90 });
    await shows("/billing", /does not change your plan/);
    await lacks("/billing", /Pay it now/);
    await lacks("/", /Your payment failed/);
  });

  await t.test("signing out drops the cookie", async () => {
    const response = await fetch(`${site}/sign-out`, { method: "POST", headers: { Cookie: "user=ann" }, redirect: "manual" });
    assert.match(response.headers.get("set-cookie") ?? "", /^user=; Max-Age=0/);
  });

  await t.test("a notice without Pawl's signature is refused", async () => {
    assert.equal((await visit("/notices", { type: "payment.failed" })).status, 401);
  });
});
