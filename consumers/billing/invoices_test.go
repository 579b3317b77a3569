package billing_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

func line(amount int, end schema.Time, prorated bool) string {
	return fmt.Sprintf(`{"amount":%d,"period":{"end":%d},"parent":{"subscription_item_details":{"proration":%t}},"pricing":{"price_details":{"price":"price_pro"}}}`,
		amount, end, prorated)
}

// paidWithLines is invoice.paid for in_2. As at Stripe, only the first ten lines are sent.
func paidWithLines(at schema.Time, lines ...string) []byte {
	return scenario.Event("evt_lines", "invoice.paid", at, fmt.Sprintf(
		`{"id":"in_2","customer":"cus_1","created":%d,"amount_paid":1000,"parent":{"subscription_details":{"subscription":"sub_A"}},"lines":{"has_more":%t,"data":[%s]}}`,
		at, len(lines) > 10, strings.Join(lines[:min(len(lines), 10)], ",")))
}

func TestUnusualInvoices(t *testing.T) {
	first := snapshot{User: "u", At: day(0), End: day(30)}.Event("evt_first")
	second := snapshot{User: "u", At: day(30), End: day(60)}.Event("evt_second")
	firstPaid := invoice{Charge: "ch_1", At: day(0), End: day(30)}.Event("evt_paid")
	paidTwice := [][]byte{
		first, invoice{At: day(0), End: day(30)}.Event("evt_paid"),
		scenario.Payment{Intent: "pi_1", At: day(0)}.Event("evt_1"), scenario.Payment{Intent: "pi_2", At: day(1)}.Event("evt_2"),
		scenario.Refund{Charge: "ch_2", Intent: "pi_2", At: day(2)}.Event("evt_3"),
	}
	seatChanges := slices.Repeat([]string{line(-50, day(30), true), line(60, day(30), true)}, 5)
	cutRenewal := paidWithLines(day(30), append(seatChanges, line(950, day(60), false))...)

	for name, c := range map[string]struct {
		events [][]byte
		want   rules.Deadline
	}{
		"paid twice, one refunded": {paidTwice, rules.Deadline{Until: day(31), Reason: rules.ReasonActive}},
		"paid twice, both refunded": {
			slices.Concat(paidTwice, [][]byte{scenario.Refund{Charge: "ch_1", Intent: "pi_1", At: day(3)}.Event("evt_4")}),
			rules.Deadline{Until: day(3), Reason: rules.ReasonRevoked},
		},
		"another charge of the invoice refunded, before basil": {
			[][]byte{first, firstPaid, scenario.Event("evt_1", "charge.refunded", day(2),
				`{"id":"ch_2","invoice":"in_1","amount":300,"amount_refunded":300,"refunded":true}`)},
			rules.Deadline{Until: day(31), Reason: rules.ReasonActive},
		},
		"a cut renewal lifts a revocation": {
			[][]byte{firstPaid, scenario.Refund{At: day(5)}.Event("evt_1"), second, cutRenewal},
			rules.Deadline{Until: day(61), Reason: rules.ReasonActive},
		},
		"a cut renewal is refunded": {
			[][]byte{
				firstPaid, second, cutRenewal, scenario.Payment{Invoice: "in_2", Intent: "pi_2", At: day(30)}.Event("evt_1"),
				scenario.Refund{Charge: "ch_2", Intent: "pi_2", At: day(35)}.Event("evt_2"),
			},
			rules.Deadline{Until: day(35), Reason: rules.ReasonRevoked},
		},
		"a free year becomes a paid month": {
			[][]byte{
				paidWithLines(day(10), line(0, day(365), true), line(1000, day(40), false)),
				snapshot{User: "u", At: day(10), End: day(40)}.Event("evt_1"),
			},
			rules.Deadline{Until: day(41), Reason: rules.ReasonActive},
		},
	} {
		t.Run(name, func(t *testing.T) {
			for _, order := range []func([][]byte){func([][]byte) {}, slices.Reverse[[][]byte]} {
				f, events := newFixture(t), slices.Clone(c.events)
				order(events)
				for _, event := range events {
					f.apply(event)
				}
				e := f.entitlement("u")
				if got := (rules.Deadline{Until: schema.TimeOf(e.AccessUntil), Reason: e.Reason}); got != c.want {
					t.Errorf("got %v, want %v", got, c.want)
				}
			}
		})
	}
}
