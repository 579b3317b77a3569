package schema_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

func decode(t *testing.T, eventType, object string) schema.StripeEvent {
	t.Helper()
	event, err := schema.DecodeStripeEvent(scenario.Event("evt_1", eventType, 1000, object))
	if err != nil {
		t.Fatal(err)
	}
	return event
}

func TestEveryVersionOfASubscriptionReadsTheSame(t *testing.T) {
	want := &schema.Subscription{
		ID: "sub_A", Customer: "cus_1", Status: "active", Created: 5, PeriodStart: 10, PeriodEnd: 20,
		Items:   []schema.Item{{Price: "price_1", Product: "prod_1", Interval: "month", Quantity: 2}},
		Pricing: &schema.Pricing{},
	}
	const plan, price = `{"id":"price_1","product":"prod_1","interval":"month"}`, `{"id":"price_1","product":{"id":"prod_1"},"recurring":{"interval":"month"}}`
	const period = `"current_period_start":10,"current_period_end":20`
	for version, fields := range map[string]string{
		"with no items": `"start":5,"customer":"cus_1","metadata":[],"plan":` + plan + `,"quantity":2,` + period,
		"with plans":    `"created":5,"customer":"cus_1","items":{"data":[{"plan":` + plan + `,"quantity":2}]},` + period,
		"with prices":   `"created":5,"customer":{"id":"cus_1"},"items":{"data":[{"price":` + price + `,"quantity":2}]},` + period,
		"basil":         `"created":5,"customer":"cus_1","plan":null,"items":{"data":[{"price":` + price + `,"quantity":2,` + period + `}]}`,
	} {
		got := decode(t, "customer.subscription.updated", `{"id":"sub_A","status":"active",`+fields+`}`).Subscription
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s:\n%s", version, diff)
		}
	}
}

func TestHowFarAnInvoicePays(t *testing.T) {
	const regular, prorated, oneOff = `"type":"subscription"`, `"type":"invoiceitem","proration":true,"subscription_item":"si_1"`, `"type":"invoiceitem"`
	line := func(kind, amount, end string) string {
		return `{` + kind + `,"amount":` + amount + `,"period":{"end":` + end + `}}`
	}
	for name, test := range map[string]struct {
		lines []string
		want  schema.Time
	}{
		"the latest line":            {[]string{line(regular, "9", "30"), line(regular, "9", "60")}, 60},
		"not a one-off item":         {[]string{line(regular, "9", "30"), line(oneOff, "9", "365")}, 30},
		"an upgrade":                 {[]string{line(prorated, "-3", "30"), line(prorated, "8", "30")}, 30},
		"not a credit for the year":  {[]string{line(prorated, "-90", "365"), line(regular, "9", "30")}, 30},
		"nor that year's prorations": {[]string{line(prorated, "40", "365"), line(prorated, "-90", "365"), line(regular, "9", "30")}, 30},
		"a free trial":               {[]string{line(regular, "0", "14")}, 14},
	} {
		object := `{"id":"in_1","created":1,"subscription":"sub_A","lines":{"data":[` + strings.Join(test.lines, ",") + `]}}`
		if got := decode(t, "invoice.paid", object).Invoice.PeriodEnd; got != test.want {
			t.Errorf("%s: the period ends at %d, want %d", name, got, test.want)
		}
	}
}

func TestWhyASubscriptionIsPaused(t *testing.T) {
	for reason, want := range map[string]bool{"first_payment_failure": true, "final_payment_failure": true, "pause_requested": false} {
		object := `{"id":"sub_A","status":"paused","status_details":{"paused":{"subscription":{"type":"` + reason + `"}}}}`
		if got := decode(t, "customer.subscription.paused", object).Subscription.PausedForFailedPayment(); got != want {
			t.Errorf("%s: paused for a failed payment is %t", reason, got)
		}
	}
}

func TestALineOfAMeteredPriceIsUsage(t *testing.T) {
	for price, want := range map[string]bool{
		`"price":{"id":"p","recurring":{"usage_type":"metered"}}`:  true,
		`"plan":{"id":"p","usage_type":"metered"}`:                 true,
		`"price":{"id":"p","recurring":{"usage_type":"licensed"}}`: false,
	} {
		object := `{"id":"in_1","subscription":"sub_A","lines":{"data":[{"type":"subscription",` + price + `}]}}`
		if got := decode(t, "invoice.paid", object).Invoice.Lines[0].Usage; got != want {
			t.Errorf("%s: usage is %t", price, got)
		}
	}
}

func TestAnEventsKey(t *testing.T) {
	for _, test := range [][3]string{
		{"customer.subscription.updated", `{"id":"sub_A","customer":"cus_1"}`, "sub_A"},
		{"invoice.paid", `{"id":"in_1","customer":"cus_1","subscription":"sub_A"}`, "sub_A"},
		{"invoice.paid", `{"id":"in_1","customer":"cus_1","parent":{"subscription_details":{"subscription":{"id":"sub_A"}}}}`, "sub_A"},
		{"charge.refunded", `{"id":"ch_1","customer":"cus_1"}`, "cus_1"},
		{"charge.refunded", `{"id":"ch_1","customer":"` + strings.Repeat("x", 256) + `"}`, "ch_1"},
		{"balance.available", `{}`, "evt_1"},
	} {
		if route, err := schema.RouteStripeEvent(scenario.Event("evt_1", test[0], 1, test[1])); err != nil || route.Key != test[2] {
			t.Errorf("%s %s: got %q, %v; want %q", test[0], test[1], route.Key, err, test[2])
		}
	}
}

func TestAKeyIsOneTokenOfItsSubject(t *testing.T) {
	for key, want := range map[string]string{"sub_A-1": "sub_A-1", "a.b": "a%2Eb", "*": "%2A", "> \r\n": "%3E%20%0D%0A", "é%41": "%C3%A9%2541"} {
		subject, err := schema.StreamTasks.Subject(key)
		if err != nil || subject != "pawl.tasks."+want || schema.SubjectKey(subject) != key {
			t.Errorf("%q gives %q, %v, and reads back as %q", key, subject, err, schema.SubjectKey(subject))
		}
	}
}

// Whatever a body holds, the decoder refuses it or returns what can be routed, stored and put through the rules.
func FuzzDecodeStripeEvent(f *testing.F) {
	for _, s := range scenario.All() {
		for _, step := range s.Steps {
			f.Add(step.Event)
		}
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		e, err := schema.DecodeStripeEvent(body)
		if err != nil {
			return
		}
		route, err := schema.RouteStripeEvent(body)
		if _, subjectErr := schema.StreamStripe.Subject(route.Key); err != nil || subjectErr != nil || route.ID != e.ID {
			t.Fatalf("it decodes, but its route is %+v: %v, %v", route, err, subjectErr)
		}
		if stored, err := json.Marshal(e); err != nil || !utf8.Valid(stored) || strings.Contains(strings.ReplaceAll(string(stored), `\\`, ""), `\u0000`) {
			t.Fatalf("PostgreSQL would refuse %q: %v", stored, err)
		}

		var facts rules.Subscription
		var invoices []*rules.Invoice
		switch {
		case e.Subscription != nil:
			facts.Merge(rules.SubscriptionFacts(&e))
		case e.Invoice != nil:
			invoices = append(invoices, new(rules.InvoiceFacts(&e)))
		case e.Checkout != nil:
			facts.Checkouts = map[string]rules.Checkout{e.Checkout.ID: rules.CheckoutFacts(&e)}
		}
		if until := rules.Derive(new(rules.DefaultPolicy()), "sub_A", &facts, invoices, &rules.Customer{}).Until; until < 0 || until > schema.MaxTime {
			t.Fatalf("the deadline is %d", until)
		}
	})
}
