package doctor_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/ops/doctor"
	"github.com/pawl/pawl/internal/platform/broker"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/natstest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/pgtest"
	"github.com/pawl/pawl/schema"
)

const webhookURL = "http://127.0.0.1:1/webhooks/stripe"

// want looks for checks, each written as "result name: part of its detail".
func want(t *testing.T, report *doctor.Report, checks ...string) {
	t.Helper()
	for _, check := range checks {
		heading, detail, _ := strings.Cut(check, ": ")
		if !slices.ContainsFunc(report.Checks, func(c doctor.Check) bool {
			return string(c.Result)+" "+c.Name == heading && strings.Contains(c.Detail, detail) && (c.Fix == "") == (c.Result == doctor.OK)
		}) {
			t.Errorf("want %q, with a fix unless it is ok, among %+v", check, report.Checks)
		}
	}
}

// A shop is a Stripe account that is set up well, until a test spoils it.
type shop struct {
	prices   []stripesim.Price
	endpoint stripesim.EndpointConfig
	portal   stripesim.Portal
	shape    stripesim.Shape
	live     bool
	key      string
	account  string
	denied   stripesim.Route
}

func (s shop) open(t *testing.T, config doctor.Config) doctor.Config {
	account := stripesim.New(stripesim.Config{Live: s.live, Format: stripesim.Format{Shape: s.shape}})
	for _, price := range s.prices {
		account.AddPrice(price)
	}
	account.SetPortal(s.portal)
	if s.endpoint.URL != "" {
		t.Cleanup(account.AddEndpoint(s.endpoint).Close)
	}
	server := stripesim.Must(stripesim.Listen(account))
	t.Cleanup(server.Close)
	server.Configure(stripesim.Settings{AccountID: s.account})
	if s.denied != "" {
		server.Forbid(s.denied)
	}
	if config.StripeKey, config.StripeURL = s.key, server.URL; s.key == "" {
		config.StripeKey = account.APIKey()
	}
	return config
}

func TestBesideARunningPawl(t *testing.T) {
	t.Parallel()
	pawl := pawltest.Start(t, func(c *service.Config) { c.StreamMaxBytes = 64 << 20 })
	config := doctor.Config{DatabaseURL: pawl.Config.DatabaseURL, NATS: broker.Config{DataDir: pawl.Config.NATS.DataDir}}
	pawltest.Eventually(t, "the consumers", func() bool { return pawl.Metric(`pawl_partition_owned{partition="0",stream="stripe"}`) == 1 })
	pawl.Exec("INSERT INTO pawl.stripe_accounts VALUES (false, 'acct_ours', true)")
	without := func(eventType string) []string {
		return slices.DeleteFunc(slices.Clone(stripeapi.NeededEventTypes), func(t string) bool { return t == eventType })
	}

	for check, spoil := range map[string]func(*shop){
		"ok api key: test mode":                           func(*shop) {},
		"failed api key: is for live mode":                func(s *shop) { s.live = true },
		"failed api key: does not accept":                 func(s *shop) { s.key = "sk_test_wrong" },
		"failed api key: this database follows acct_ours": func(s *shop) { s.account = "acct_theirs" },
		"ok account: acct_ours":                           func(s *shop) { s.account = "acct_ours" },
		"warning account: not confirmed":                  func(*shop) {},
		"failed api key: publishable":                     func(s *shop) { s.key = "pk_test_wrong" },
		"failed api key: may not read Invoices":           func(s *shop) { s.denied = stripesim.ListInvoices },
		"warning endpoint: Not checked":                   func(s *shop) { s.denied = stripesim.ListWebhookEndpoints },
		"warning endpoint: None of":                       func(s *shop) { s.endpoint.URL = "" },
		"warning endpoint: invoice.created":               func(s *shop) { s.endpoint.Types = nil },
		"ok endpoint: http://127.0.0.1:1/hook gets":       func(s *shop) { s.endpoint.URL = "http://user:secret@127.0.0.1:1/hook?token=secret" },
		"failed endpoint: /webhooks/stripe is disabled":   func(s *shop) { s.endpoint.Disabled = true },
		"failed endpoint: does not get invoice_payment":   func(s *shop) { s.endpoint.Types = without("invoice_payment.paid") },
		"warning endpoint: does not get refund.updated":   func(s *shop) { s.endpoint.Types = without("refund.updated") },
		"warning endpoint: not get credit_note.created":   func(s *shop) { s.endpoint.Types = without("credit_note.created") },
		"failed api key: may not read Credit Notes":       func(s *shop) { s.denied = stripesim.ListCreditNotes },
		"ok endpoint: /stripe gets every type":            func(s *shop) { s.endpoint.Thin = true },
		"failed endpoint: does not get invoice.paid.": func(s *shop) {
			s.endpoint.Thin = true
			s.endpoint.Types = without("invoice.paid")
		},
		"warning prices: basic has no price on sale":  func(s *shop) { s.prices[1].Interval = stripesim.OneTime },
		"ok endpoint: every type":                     func(s *shop) { s.endpoint.Types, s.shape = without("invoice_payment.paid"), stripesim.BeforeBasil },
		"failed prices: basic lists price_basic":      func(s *shop) { s.prices = s.prices[:1] },
		"warning prices: pro has no price on sale":    func(s *shop) { s.prices[0].Archived = true },
		"failed portal: not configured":               func(s *shop) { s.portal.Unconfigured = true },
		"warning portal: cannot change their plan":    func(s *shop) { s.portal.NoUpdates = true },
		"warning portal: cannot change to price_pro.": func(s *shop) { s.portal.Prices = []string{"price_basic"} },
		"failed portal: free until the renewal":       func(s *shop) { s.portal.Proration = stripesim.NoProration },
		"ok portal: every price":                      func(*shop) {},
	} {
		s := shop{prices: []stripesim.Price{{ID: "price_pro"}, {ID: "price_basic"}}, endpoint: stripesim.EndpointConfig{URL: webhookURL, Types: stripeapi.NeededEventTypes}}
		spoil(&s)
		report := doctor.Examine(t.Context(), s.open(t, config))
		want(t, report, check, "ok consumers", "ok stream PAWL_STRIPE: 0 of 64 MiB", "ok stream PAWL_TASKS", "warning disk: temporary")
		if report.Failed() != strings.HasPrefix(check, "failed") {
			t.Errorf("with %q, Failed is %t: %+v", check, report.Failed(), report.Checks)
		}
	}
}

func TestPlansThatGiveTooMuch(t *testing.T) {
	t.Parallel()
	url := dbtest.NewURL(t)
	catalog := pawltest.Catalog(t, `
resets: {credits: month}
plans: {pro: {prices: [price_pro], hidden_prices: [price_old, price_typo]}}
add_ons: {pack: {one_time: forever, per_unit: {credits: 1000}}}`)
	if _, _, err := policy.Store(t.Context(), dbtest.Open(t, url), policy.Settings{Livemode: new(false), Catalog: catalog}); err != nil {
		t.Fatal(err)
	}
	s := shop{prices: []stripesim.Price{{ID: "price_pro"}, {ID: "price_old"}}}
	want(t, doctor.Examine(t.Context(), s.open(t, doctor.Config{DatabaseURL: url})),
		"warning plans: its credits again every month", "warning portal: hidden prices price_old.", "failed prices: pro lists price_typo")
}

func TestDatabaseFaults(t *testing.T) {
	t.Parallel()
	sandbox := dbtest.NewURL(t)
	stripesim.Must(dbtest.Open(t, sandbox).Exec(t.Context(), "UPDATE pawl.policy SET livemode = false; SELECT pawl.set_clock_ahead(40 * 86400)"))
	for check, url := range map[string]string{
		"warning database: Days: 40":            sandbox,
		"failed database: No database":          "",
		"failed database: not a PostgreSQL URL": "postgres://user:pass word@",
		"failed database: lacks migrations":     pgtest.NewDatabase(t),
		"failed database: read-only":            dbtest.NewURL(t) + "&default_transaction_read_only=on",
		"warning database: power cut":           dbtest.NewURL(t) + "&synchronous_commit=off",
		"warning consumers: No Pawl":            dbtest.NewURL(t),
	} {
		want(t, doctor.Examine(t.Context(), doctor.Config{DatabaseURL: url}), check, "skipped streams", "skipped api key")
	}
}

func TestStreamFaults(t *testing.T) {
	t.Parallel()
	server := natstest.Start(t)
	conn := server.Connect()
	js := stripesim.Must(jetstream.New(conn))
	info := stripesim.Must(stripesim.Must(stream.New(conn, stream.Config{Kind: schema.StreamStripe, MaxBytes: stream.MinMaxBytes})).Ensure(t.Context()))
	for range 7 {
		stripesim.Must(js.Publish(t.Context(), "pawl.stripe.sub_1", make([]byte, 500<<10)))
	}
	info.Config.MaxAge, info.Config.MaxMsgSize = time.Hour, 1000
	stripesim.Must(js.UpdateStream(t.Context(), info.Config))

	want(t, doctor.Examine(t.Context(), doctor.Config{NATS: broker.Config{URL: server.URL()}}),
		"failed stream PAWL_STRIPE: can drop", "failed stream PAWL_STRIPE: over 1000 bytes", "warning stream PAWL_STRIPE: 3 of 4 MiB",
		"warning stream PAWL_STRIPE: power cut", "warning stream PAWL_TASKS: does not exist")
	want(t, doctor.Examine(t.Context(), doctor.Config{NATS: broker.Config{DataDir: t.TempDir()}}), "warning stream PAWL_STRIPE: is not in")
}
