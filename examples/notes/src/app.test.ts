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
  const [folder, secret] = [mkdtempSync(join(tmpdir(), "notes-")), `whsec_${randomBytes(24).toString("base64")}`];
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
  const shows = async (path: string, text: RegExp) => assert.match(await (await visit(path)).text(), text);
  const canExport = async () => (await visit("/export")).ok;

  await t.test("the free plan has three notes a month, and no export", async () => {
    for (const id of ["1", "2", "2", "3"]) assert.equal((await visit("/notes", { id, text: "<b>hello" })).status, 200);
    assert.equal((await visit("/notes", { id: "4", text: "one too many" })).status, 402);
    await shows("/", /&#60;b&#62;hello/);
    assert.equal(await canExport(), false);
  });

  await t.test("a trial begins at Checkout", async () => {
    const price = /name="price" value="(.+?)"/.exec(await (await visit("/pricing")).text())?.[1] ?? "";
    await visit((await visit("/buy", { price })).url, { card: "good" });
    await shows("/", /on pro, and have written 3 of 1000/);
    assert.equal(await canExport(), true);
    await sim("advance", { days: 12 });
    await shows("/", /Your trial ends/);
  });

  await t.test("it renews, and the count starts again", async () => {
    await sim("advance", { days: 28 });
    await shows("/billing", /It renews on .*, for \$20\.00/);
    await shows("/", /written 0 of 1000/);
  });

  await t.test("a cancellation can be undone", async () => {
    await visit("/cancel", {});
    await shows("/billing", /It ends on/);
    await visit("/resume", {});
    await shows("/billing", /It renews on/);
  });

  await t.test("a failed payment leaves some grace", async () => {
    await sim("fail", { user_id: "ann" });
    await sim("advance", { days: 6 });
    await shows("/", /Your payment failed/);
    await shows("/billing", /A payment of \$20\.00 failed[\s\S]*Pay it now/);
    assert.equal(await canExport(), true);
  });

  await t.test("it recovers", async () => {
    await sim("recover", { user_id: "ann" });
    await shows("/", /your payment has arrived/);
  });

  await t.test("a refund takes Pro away", async () => {
    await sim("refund", { user_id: "ann" });
    await shows("/", /on free/);
    assert.equal(await canExport(), false);
  });

  await t.test("a notice without Pawl's signature is refused", async () => {
    assert.equal((await visit("/notices", { type: "payment.failed" })).status, 401);
  });
});
