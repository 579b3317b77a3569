package rules_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

// An invoiceReport is an event about an invoice or its credit note, with the fields that matter.
type invoiceReport struct{ eventType, fields string }

// invoiceAfter merges reports that are a day apart, the oldest or the newest first.
func invoiceAfter(t *testing.T, reports []invoiceReport, newestFirst bool) *rules.Invoice {
	var all []rules.Invoice
	for n, report := range reports {
		object := `{"id":"x_1","invoice":"x_1","subscription":"sub_A","amount_due":1000,` + report.fields + `}`
		event, err := schema.DecodeStripeEvent(scenario.Event(fmt.Sprint("evt_", n), report.eventType, scenario.Day(n), object))
		switch {
		case err != nil:
			t.Fatal(err)
		case event.CreditNote != nil:
			all = append(all, rules.CreditNoteFacts(&event))
		case event.Invoice != nil:
			all = append(all, rules.InvoiceFacts(&event))
		}
	}
	if newestFirst {
		slices.Reverse(all)
	}
	invoice := &rules.Invoice{}
	for _, facts := range all {
		invoice.Merge(facts)
	}
	return invoice
}

func TestWhatBecomesOfAnInvoice(t *testing.T) {
	due := fmt.Sprint(`"due_date":`, int64(scenario.Day(5)))
	emailed := invoiceReport{"invoice.finalized", `"status":"open",` + due}
	notFinalized := invoiceReport{"invoice.finalization_failed", `"status":"draft",` + due}
	paidOutside := invoiceReport{"invoice.paid", `"amount_paid":0`}
	sentBack := invoiceReport{"credit_note.created", `"out_of_band_amount":1000`}
	policy := rules.DefaultPolicy()

	for name, test := range map[string]struct {
		reports []invoiceReport
		want    string
	}{
		"emailed, and overdue":        {[]invoiceReport{emailed}, "owed"},
		"written off before it's due": {[]invoiceReport{emailed, {"invoice.marked_uncollectible", due}}, ""},
		"a draft never falls due":     {[]invoiceReport{notFinalized, {"invoice.fetched", `"status":"draft",` + due}}, "not finalized"},
		"finalized after all":         {[]invoiceReport{notFinalized, emailed}, "owed"},
		"fetched at 3-D Secure":       {[]invoiceReport{{"invoice.fetched", `"status":"open","attempted":true,"attempt_count":0`}}, "owed"},
		"fetched during a debit":      {[]invoiceReport{{"invoice.fetched", `"status":"open","attempted":true,"attempt_count":1`}}, ""},
		"uncollectible":               {[]invoiceReport{{"invoice.marked_uncollectible", `"attempt_count":1`}}, "owed"},
		"uncollectible, then void":    {[]invoiceReport{{"invoice.marked_uncollectible", `"attempt_count":1`}, {"invoice.voided", `"attempt_count":1`}}, ""},
		"sent back outside Stripe":    {[]invoiceReport{paidOutside, sentBack}, "refunded"},
		"credited to the balance":     {[]invoiceReport{paidOutside, {"credit_note.created", `"amount":1000,"out_of_band_amount":null`}}, ""},
		"the note is voided":          {[]invoiceReport{paidOutside, sentBack, {"credit_note.voided", `"out_of_band_amount":1000,"status":"void"`}}, ""},
	} {
		for _, newestFirst := range []bool{false, true} {
			invoice := invoiceAfter(t, test.reports, newestFirst)
			var got string
			switch {
			case invoice.Owed(scenario.Day(10)):
				got = "owed"
			case invoice.NotFinalized:
				got = "not finalized"
			case invoice.Reversal(&policy).Refunded():
				got = "refunded"
			}
			if got != test.want {
				t.Errorf("%s, newest first %t: got %q, want %q", name, newestFirst, got, test.want)
			}
			if invoice.Reversal(&rules.Policy{KeepOnRefund: true}).At != 0 {
				t.Errorf("%s: it went back although refunds are kept", name)
			}
		}
	}
}
