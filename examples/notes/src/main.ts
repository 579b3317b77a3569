import { createServer } from "node:http";
import { Pawl } from "pawl-client";
import { createApp } from "./app.js";
import { listener } from "./web.js";

const { PAWL_URL = "http://127.0.0.1:8081", PAWL_API_TOKEN, PAWL_NOTIFY_SECRET, PORT = "3000" } = process.env;
if (!PAWL_API_TOKEN || !PAWL_NOTIFY_SECRET) throw new Error("set PAWL_API_TOKEN and PAWL_NOTIFY_SECRET, as for Pawl itself");

const app = createApp(new Pawl({ url: PAWL_URL, token: PAWL_API_TOKEN }), PAWL_NOTIFY_SECRET);
createServer(listener(app)).listen(Number(PORT), "127.0.0.1", () => console.log(`Notes is running at http://127.0.0.1:${PORT}`));
