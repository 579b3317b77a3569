// Serves @supabase/stripe-sync-engine's webhook handler, with its calls to Stripe turned off.
const http = require("node:http");
const Stripe = require("stripe");
const { StripeSync, runMigrations } = require("@supabase/stripe-sync-engine");

const [address, databaseUrl, stripeWebhookSecret] = process.argv.slice(2);
const [host, port] = address.split(":");

runMigrations({ databaseUrl, schema: "stripe", logger: console }).then(() => {
  const engine = new StripeSync({
    poolConfig: { connectionString: databaseUrl, max: 16 },
    stripeSecretKey: "sk_test_unused",
    stripeWebhookSecret,
    autoExpandLists: false,
    backfillRelatedEntities: false,
  });
  // A call that it made anyway would come back here, and fail.
  engine.stripe = new Stripe("sk_test_unused", { host, port, protocol: "http" });

  http.createServer(async (request, response) => {
    try {
      if (request.url !== "/readyz") {
        const chunks = [];
        for await (const chunk of request) chunks.push(chunk);
        await engine.processWebhook(Buffer.concat(chunks), request.headers["stripe-signature"]);
      }
      response.end();
    } catch (error) {
      response.writeHead(500).end(String(error));
    }
  }).listen(port, host);
});
