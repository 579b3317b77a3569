package rules_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

type (
	snapshot = scenario.Snapshot
	invoice  = scenario.Invoice
	refund   = scenario.Refund
	dispute  = scenario.Dispute
	checkout = scenario.Checkout
	story    []interface{ Event(id string) []byte }
)

var day = scenario.Day

// events numbers the story's events downwards, so that the greatest id is never the right answer by luck.
func (s story) events() (events [][]byte) {
	for i, e := range s {
		events = append(events, e.Event(fmt.Sprintf("evt_%d", 99-i)))
	}
	return events
}

func TestDeadline(t *testing.T) {
	paidMonth := story{snapshot{At: day(0), End: day(30)}, invoice{At: day(0), End: day(30)}}
	behind := slices.Concat(paidMonth, story{snapshot{Status: "past_due", At: day(30), End: day(60)}})
	failure := func(id string, at, next schema.Time) invoice {
		return invoice{Type: "payment_failed", ID: id, At: at, End: day(60), NextAttempt: next}
	}
	for name, test := range map[string]struct {
		before, then story
		keep         bool
		until        schema.Time
		reason       rules.Reason
	}{
		"a paid period has leeway":        {before: paidMonth, until: day(31), reason: "active"},
		"so has a trial":                  {then: story{snapshot{Status: "trialing", At: day(0), End: day(14)}}, until: day(15), reason: "trial"},
		"an unknown status gives nothing": {then: story{snapshot{Status: "dormant", At: day(0), End: day(30)}}, reason: "none"},
		"a cancellation is final": {
			then:  story{snapshot{Status: "canceled", At: day(5), End: day(30)}, snapshot{At: day(6), End: day(30)}, invoice{At: day(6), End: day(60)}},
			until: day(5), reason: "ended",
		},
		"a scheduled cancellation takes the leeway away": {then: story{snapshot{At: day(0), End: day(30), CancelAt: day(30)}}, until: day(30), reason: "active"},
		"a renewal counts before its snapshot comes":     {before: paidMonth, then: story{invoice{ID: "in_2", At: day(30), End: day(60)}}, until: day(61), reason: "payment"},
		"a paid Checkout counts before anything else":    {then: story{checkout{At: day(0)}}, until: day(7), reason: "payment"},
		"but not beside a newer snapshot":                {then: story{checkout{At: day(0)}, snapshot{Status: "incomplete", At: day(1)}}, reason: "none"},

		"grace with no failure known":     {before: behind, then: story{snapshot{Status: "past_due", At: day(33), Start: day(30), End: day(60)}}, until: day(37), reason: "grace"},
		"grace follows the newest retry":  {before: behind, then: story{failure("in_2", day(30), day(33)), failure("in_2", day(33), day(38))}, until: day(39), reason: "grace"},
		"grace after the last retry":      {before: behind, then: story{failure("in_2", day(30), day(33)), failure("in_2", day(33), 0)}, until: day(40), reason: "grace"},
		"a second debt earns no more":     {before: behind, then: story{failure("in_2", day(30), 0), failure("in_3", day(60), day(63))}, until: day(37), reason: "grace"},
		"a failed upgrade keeps the paid": {before: paidMonth, then: story{snapshot{Status: "past_due", At: day(2), End: day(30)}, failure("in_2", day(2), 0)}, until: day(31), reason: "grace"},

		"a full refund revokes":             {before: paidMonth, then: story{refund{At: day(3)}, snapshot{At: day(4), End: day(30)}}, until: day(3), reason: "revoked"},
		"a partial refund does not":         {before: paidMonth, then: story{refund{At: day(3), Total: 999}}, until: day(31), reason: "active"},
		"nor a refund of an earlier period": {before: paidMonth, then: story{invoice{ID: "in_2", At: day(30), End: day(60)}, refund{At: day(31)}}, until: day(61), reason: "payment"},
		"nor a refund of only the upgrade":  {before: paidMonth, then: story{invoice{ID: "in_2", At: day(5), End: day(30)}, refund{Charge: "ch_2", At: day(6)}}, until: day(31), reason: "active"},
		"the last reversal sets the time":   {before: paidMonth, then: story{invoice{ID: "in_2", At: day(5), End: day(30)}, refund{Charge: "ch_2", At: day(6)}, refund{At: day(8)}}, until: day(8), reason: "revoked"},
		"a year bought in the second of a refunded month stays": {
			then:  story{invoice{At: day(0), End: day(30)}, invoice{ID: "in_2", At: day(0), End: day(365)}, refund{At: day(3)}, snapshot{At: day(40), End: day(70)}},
			until: day(366), reason: "payment",
		},
		"a revocation never lengthens":             {before: paidMonth, then: story{snapshot{Status: "canceled", At: day(2)}, refund{At: day(9)}}, until: day(2), reason: "ended"},
		"keep leaves refunds out":                  {before: paidMonth, then: story{refund{At: day(3)}}, keep: true, until: day(31), reason: "active"},
		"but not a lost dispute":                   {before: paidMonth, then: story{dispute{Status: "lost", At: day(3)}}, keep: true, until: day(3), reason: "revoked"},
		"an open dispute revokes nothing":          {before: paidMonth, then: story{dispute{Status: "under_review", At: day(3)}}, until: day(31), reason: "active"},
		"a dispute won in the end restores":        {before: paidMonth, then: story{dispute{Status: "lost", At: day(3)}, dispute{Status: "won", At: day(3)}}, until: day(31), reason: "active"},
		"a failed bank debit counts as a reversal": {then: story{snapshot{At: day(0), End: day(30)}, checkout{Type: "async_payment_failed", At: day(4)}}, until: day(4), reason: "revoked"},
	} {
		t.Run(name, func(t *testing.T) {
			policy := rules.DefaultPolicy()
			policy.KeepOnRefund = test.keep
			got := gather(t, slices.Concat(test.before, test.then).events()...).derive(policy)
			if got.Until != test.until || got.Reason != test.reason {
				t.Errorf("got %s (%s), want %s (%s)", got.Until, got.Reason, test.until, test.reason)
			}
		})
	}
}

func TestTiesWithinASecond(t *testing.T) {
	in := func(eventType, status, was string) snapshot {
		return snapshot{Type: eventType, Status: status, At: day(0), End: day(30), Was: was}
	}
	for name, test := range map[string]struct {
		story     story
		status    string
		ambiguous bool
	}{
		"creation comes first":          {story{in("created", "trialing", ""), in("updated", "active", "")}, "active", false},
		"then incomplete":               {story{in("updated", "incomplete", ""), in("updated", "active", "")}, "active", false},
		"old values make a chain":       {story{in("updated", "active", `{"status":"trialing"}`), in("updated", "past_due", `{"status":"active"}`), in("updated", "unpaid", `{"status":"past_due"}`)}, "unpaid", false},
		"a change that is undone":       {story{in("updated", "past_due", `{"status":"active"}`), in("updated", "active", `{"status":"past_due"}`)}, "past_due", true},
		"equal snapshots are not a tie": {story{in("updated", "active", ""), in("trial_will_end", "active", `{"description":"x"}`)}, "active", false},
	} {
		t.Run(name, func(t *testing.T) {
			if got := gather(t, test.story.events()...).derive(rules.DefaultPolicy()); got.Status != test.status || got.Ambiguous != test.ambiguous {
				t.Errorf("got %s, ambiguous %t; want %s, %t", got.Status, got.Ambiguous, test.status, test.ambiguous)
			}
		})
	}
}
