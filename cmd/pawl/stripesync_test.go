package main

import (
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

func TestKeepingUpFromTheCommandLine(t *testing.T) {
	t.Parallel()
	pawl := pawltest.Start(t)
	account := stripesim.New(stripesim.Config{Start: time.Now().Add(-time.Hour)})
	account.AddPrice(stripesim.Price{ID: "price_pro", Amount: 2000})
	server := stripesim.Must(stripesim.Listen(account))
	t.Cleanup(server.Close)
	subscribe := func(id, user string) {
		stripesim.Must(account.Subscribe(stripesim.Order{ID: id, Price: "price_pro", Metadata: stripesim.Metadata{"user_id": user}}))
	}
	step := func(args ...string) outcome {
		account.Advance(time.Minute)
		return run(t, append([]string{args[0], "--database-url", pawl.Config.DatabaseURL, "--stripe-api-key", account.APIKey(), "--stripe-api-url", server.URL}, args[1:]...)...)
	}

	subscribe("sub_a", "ann")
	step("import", "--dry-run").expect(t, 0, "Subscriptions: 1 (1 live, 1 new", "nothing was written")
	step("import").expect(t, 0, "Subscriptions: 1 (1 live, 1 new")
	step("reconcile", "--stripe-api-key", "sk_live_other").expect(t, 1, "is for live mode")

	subscribe("sub_b", "bob\x1b[2J")
	if found := step("reconcile", "--json").expect(t, 1).stdout; gjson.Get(found, "findings.0.kind").Str != "live_only_in_stripe" {
		t.Errorf("reconcile --json printed %s", found)
	}
	step("reconcile", "--apply").expect(t, 0, "mended", `bob\x1b[2J`, "Open findings: 0")

	account.TakeEvents()
	subscribe("sub_again", "ann")
	step("catch-up", "--since", "45d").expect(t, 0, "5 applied", "only 30 days")
	step("catch-up").expect(t, 0, " 0 applied")
	step("reconcile").expect(t, 1, "cancel the rest. Use `pawl resolve-duplicate`.")
	step("resolve-duplicate", "ann", "--keep", "sub_again", "--refund").expect(t, 0, "20.00 USD", "Add --apply")
	if len(account.Refunds()) != 0 {
		t.Error("the plan alone made a refund")
	}
	step("resolve-duplicate", "ann", "--keep", "sub_again", "--refund", "--apply").expect(t, 0, "cancel  sub_a", "done")
	if current := *pawl.Entitlement("ann").SubscriptionID; current != "sub_again" || len(account.Refunds()) != 1 {
		t.Errorf("%s is current, after the refunds %+v", current, account.Refunds())
	}

	subscribe("sub_c", "cat")
	step("fetch", "sub_c").expect(t, 0, "cat", "nothing was written")
	step("fetch", "sub_c", "--apply", "--note", "ticket 7").expect(t, 0, "cat")
	if record := pawl.Ask("SELECT via || ': ' || note FROM pawl.actions WHERE kind = 'fetch'"); !pawl.Entitlement("cat").HasAccess || record != "command: ticket 7" {
		t.Errorf("the fetch left %+v, and the record %q", pawl.Entitlement("cat"), record)
	}

	step("doctor", "--data-dir", pawl.Config.NATS.DataDir).expect(t, 1, "of 4096 MiB used", "lists price_basic", "Fix: Correct the plans file")
}

func TestSinceReadsTimesAsPeopleWriteThem(t *testing.T) {
	march := time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)
	for text, want := range map[string]time.Time{
		"3d": time.Now().Add(-3 * day), "90m": time.Now().Add(-90 * time.Minute),
		"2026-03-01": march, "2026-03-01T02:00:00+02:00": march, "1772323200": march,
		"": {}, "3": {}, "0": {}, "20260301": {}, "yesterday": {}, "-3h": {}, "9999-01-01": {},
	} {
		var got pastTime
		err := got.UnmarshalText([]byte(text))
		if (err != nil) != want.IsZero() || time.Time(got).Sub(want).Abs() > time.Minute {
			t.Errorf("--since %q: got %v, %v, want %v", text, time.Time(got), err, want)
		}
	}
}
