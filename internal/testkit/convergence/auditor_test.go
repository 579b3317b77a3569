package convergence

import (
	"strings"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

// story is one user's history, told by hand. It begins with a month paid on 1 January.
type story struct {
	*stripesim.Account
	auditor *Auditor
	first   stripesim.Subscription
	events  []Delivery
}

func newStory() *story {
	w := NewWorkload(Config{Seed: 1})
	s := &story{Account: w.Stripe, auditor: w.Auditor}
	s.first = must(s.Subscribe(stripesim.Order{ID: "sub_A", Price: "price_pro_month", Metadata: stripesim.Metadata{"user_id": "user_1"}}))
	return s
}

// on tells the auditor what has happened, and moves to a day counted from 1 January.
func (s *story) on(days int) *story {
	step := Step{User: "user_1", At: s.Now(), Events: s.TakeEvents()}
	s.auditor.observe(step)
	s.events = append(s.events, step.Deliveries()...)
	s.SetTime(after(days))
	return s
}

func (s *story) protect() {
	s.on(1).auditor.observe(Step{Protection: &Protection{Subscription: "sub_A", StartedAt: &start, Days: 90}})
}

func (s *story) latestCharge() string { return s.Invoice(s.Subscription("sub_A").LatestInvoice).Charge }

func after(days int) time.Time { return start.AddDate(0, 0, days) }

func TestAuditorKnowsTheTruth(t *testing.T) {
	seats := func(n int64) stripesim.Change { return stripesim.Change{Quantity: n, Proration: stripesim.NoProration} }
	for name, test := range map[string]struct {
		tell        func(*story)
		reason      string
		until, owed int // Days; owed is zero for someone who is not paying.
		tied        bool
	}{
		"paid":                      {func(*story) {}, "active", 32, 31, false},
		"renewal fails":             {func(s *story) { must(s.on(31).FailRenewal("sub_A")) }, "grace", 35, 31, false},
		"cancellation scheduled":    {func(s *story) { must(s.on(3).CancelAt("sub_A", after(9))) }, "active", 9, 9, false},
		"canceled but protected":    {func(s *story) { s.protect(); must(s.on(3).Cancel("sub_A")) }, "protected", 90, 0, false},
		"refunded in part":          {func(s *story) { must(s.on(3).Refund(s.latestCharge(), 1)) }, "active", 32, 31, false},
		"refunded though protected": {func(s *story) { s.protect(); must(s.on(3).Refund(s.latestCharge(), 0)) }, "revoked", 3, 0, false},
		"only the upgrade refunded": {func(s *story) {
			must(s.on(3).ChangePlan("sub_A", stripesim.Change{Quantity: 2}))
			must(s.on(4).Refund(s.latestCharge(), 0))
		}, "active", 32, 31, false},
		"two changes in a second": {func(s *story) {
			must(s.on(3).ChangePlan("sub_A", seats(2)))
			must(s.ChangePlan("sub_A", seats(3)))
		}, "active", 32, 31, false},
		"a change undone in its second": {func(s *story) {
			must(s.on(3).ChangePlan("sub_A", seats(2)))
			must(s.ChangePlan("sub_A", seats(1)))
		}, "active", 32, 31, true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory()
			test.tell(s)
			truth := s.on(400).auditor.Truth("user_1")
			right := Entitlement{Terms: standing{Subscription: s.Subscription("sub_A")}.terms(), AccessUntil: after(test.until), Reason: test.reason}
			if exact, err := truth.Check(right); !exact || truth.Tied() != test.tied {
				t.Errorf("exact: %v, tied: %v, error: %v", exact, truth.Tied(), err)
			}
			if got := latest(truth.OwedUntil(), start); !got.Equal(after(test.owed)) {
				t.Errorf("access is owed until %v, want day %d", got, test.owed)
			}

			short, wrongSeats := right, right
			short.AccessUntil, wrongSeats.Quantity = right.AccessUntil.Add(-time.Second), 9
			for _, wrong := range []Entitlement{short, wrongSeats} {
				if _, err := truth.Check(wrong); err == nil {
					t.Errorf("accepted %+v", wrong)
				}
			}
			if _, err := truth.Check(right, Subscription{ID: "sub_A", User: "user_2"}); err == nil {
				t.Error("accepted a wrong subscription")
			}
		})
	}
}

func TestFeedAuditCatchesBrokenPromises(t *testing.T) {
	s := newStory()
	s.protect()
	must(s.on(3).Cancel("sub_A"))
	successor := standing{Subscription: must(s.on(4).Subscribe(stripesim.Order{ID: "sub_B", Price: "price_pro_year"}))}.terms()
	predecessor := standing{Subscription: s.first}.terms()
	s.on(5)
	var oldEvent string
	for _, d := range s.events {
		if d.Event.Type == "customer.subscription.deleted" {
			oldEvent = d.Event.ID
		}
	}

	before := Entitlement{Terms: successor, AccessUntil: after(371)}
	for want, next := range map[string]Change{
		"":                {Version: 2, After: before},
		"moved off":       {Version: 2, After: Entitlement{Terms: predecessor, AccessUntil: after(371)}},
		"below the floor": {Version: 2, After: Entitlement{Terms: successor, AccessUntil: after(89)}},
		"gap":             {Version: 3, After: before},
	} {
		audit := newFeedAudit(s.auditor, s.events, map[string]int64{"sub_A": 0})
		if err := audit.check(Change{User: "user_1", Version: 1, After: before}); err != nil {
			t.Fatal(err)
		}
		next.User, next.Before, next.Causes = "user_1", before, []string{oldEvent}
		if err := audit.check(next); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
