package convergence

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

// story is one user's history, told by hand. It begins with a month of basic, paid on 1 January.
type story struct {
	*stripesim.Account
	auditor *Auditor
	first   stripesim.Subscription
	events  []Delivery
}

func newStory() *story {
	w := NewWorkload(Config{Seed: 1})
	s := &story{Account: w.Stripe, auditor: w.Auditor}
	s.first = must(s.Subscribe(stripesim.Order{ID: "sub_A", Price: "price_basic_month", Metadata: stripesim.Metadata{"user_id": "user_1"}}))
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
	s.on(1).auditor.observe(Step{User: "user_1", Protection: &Protection{Subscription: "sub_A", StartedAt: &start, Days: 90}})
}

func (s *story) latestCharge() string { return s.Invoice(s.Subscription("sub_A").LatestInvoice).Charge }

func after(days int) time.Time { return start.AddDate(0, 0, days) }

func (s *story) buy(price string) stripesim.Checkout {
	return must(s.PayCheckout(must(s.OpenCheckout(stripesim.CheckoutParams{Order: stripesim.Order{Price: price}})).ID))
}

// has is a part of an answer: so many units of a product until a day.
func has(quantity int64, product string, days int) lastingHolding {
	return lastingHolding{holding: holding{product, quantity}, until: after(days)}
}

type answer = []lastingHolding

// answers returns what a Pawl would say that gives the holdings, and knows the first subscription's terms.
func (s *story) answers(truth Truth, holdings answer) Answers {
	got := Answers{Entitlement: Entitlement{Terms: termsOf(s.Subscription("sub_A"))}}
	for _, at := range truth.Moments() {
		access := Access{At: at, Plan: freePlan, Limits: map[string]int64{}}
		for _, h := range holdings {
			if !at.Before(h.until) {
				continue
			}
			slot := slotFor(h.product)
			sum := access.in(slot).with(h.holding)
			access.Limits[slot] = sum.quantity
			if slot == seats {
				access.Plan = sum.product
				got.Entitlement.AccessUntil = latest(got.Entitlement.AccessUntil, h.until)
			}
		}
		got.Future = append(got.Future, access)
	}
	return got
}

func TestAuditorAcceptsRightAnswersAndCatchesWrongOnes(t *testing.T) {
	month := has(1, "basic", 32)
	for name, test := range map[string]struct {
		tell               func(*story)
		right              answer
		tooLittle, tooMuch []answer
	}{
		"a month is paid": {
			tell: func(*story) {}, right: answer{month},
			tooLittle: []answer{nil, {has(1, "basic", 30)}},
			tooMuch:   []answer{{has(1, "basic", 33)}, {has(1, "pro", 32)}, {has(2, "basic", 32)}, {month, has(1, "storage", 1)}},
		},
		"the renewal is not collected yet": {
			tell:  func(s *story) { must(s.on(31).EndPeriod("sub_A")) },
			right: answer{has(1, "basic", 61)}, tooLittle: []answer{{month}},
		},
		"the renewal fails": {
			tell:  func(s *story) { must(s.on(31).FailRenewal("sub_A")) },
			right: answer{has(1, "basic", 35)}, tooMuch: []answer{{has(1, "basic", 61)}},
		},
		"a second month fails on top of the first": {
			tell:  func(s *story) { must(s.on(31).FailRenewal("sub_A")); must(s.on(60).FailRenewal("sub_A")) },
			right: nil, tooMuch: []answer{{has(1, "basic", 64)}},
		},
		"the renewal is written off, and Stripe says active": {
			tell: func(s *story) {
				invoice := must(s.on(31).FailRenewal("sub_A")).LatestInvoice
				must(s.on(32).MarkUncollectible(invoice))
			},
			right: answer{has(1, "basic", 38)}, tooMuch: []answer{{has(1, "basic", 61)}},
		},
		"an upgrade is declined": {
			tell: func(s *story) {
				must(s.on(3).ChangePlan("sub_A", stripesim.Change{Price: "price_pro_month", Declined: true}))
			},
			right: answer{month}, tooLittle: []answer{{has(1, "basic", 7)}}, tooMuch: []answer{{month, has(1, "pro", 11)}},
		},
		"a seat is paid for on top of a declined change": {
			tell: func(s *story) {
				must(s.on(3).ChangePlan("sub_A", stripesim.Change{Quantity: 50, Declined: true}))
				must(s.on(4).ChangePlan("sub_A", stripesim.Change{Quantity: 51}))
			},
			right: answer{has(2, "basic", 32)}, tooLittle: []answer{nil}, tooMuch: []answer{{has(3, "basic", 32)}, {has(1, "pro", 32)}},
		},
		"a second subscription buys a better plan": {
			tell:  func(s *story) { must(s.on(3).Subscribe(stripesim.Order{Price: "price_pro_month"})) },
			right: answer{has(1, "pro", 35)}, tooLittle: []answer{{has(1, "basic", 35)}},
		},
		"an add-on is bought twice": {
			tell: func(s *story) {
				must(s.on(3).AddItem("sub_A", stripesim.Change{Price: "price_storage_month", Quantity: 2}))
				must(s.Subscribe(stripesim.Order{Price: "price_storage_month"}))
			},
			right: answer{month, has(2, "storage", 32), has(1, "storage", 35)}, tooLittle: []answer{{month, has(2, "storage", 35)}},
		},
		"only an upgrade is refunded": {
			tell: func(s *story) {
				must(s.on(3).ChangePlan("sub_A", stripesim.Change{Quantity: 2}))
				must(s.on(4).Refund(s.latestCharge(), 0))
			},
			right: answer{has(2, "basic", 32)}, tooLittle: []answer{nil},
		},
		"Stripe cancels over a small debt": {
			tell: func(s *story) {
				must(s.on(3).AddItem("sub_A", stripesim.Change{Price: "price_storage_month", Declined: true}))
				must(s.on(9).CancelFor("sub_A", stripesim.PaymentFailed))
			},
			right: answer{month}, tooLittle: []answer{nil}, tooMuch: []answer{{month, has(1, "storage", 32)}},
		},
		"the customer cancels at a date": {
			tell:  func(s *story) { must(s.on(3).CancelAt("sub_A", after(9))) },
			right: answer{has(1, "basic", 9)}, tooLittle: []answer{{has(1, "basic", 8)}}, tooMuch: []answer{{month}},
		},
		"canceled but protected": {
			tell:  func(s *story) { s.protect(); must(s.on(3).Cancel("sub_A")) },
			right: answer{has(1, "basic", 90)}, tooLittle: []answer{{month}}, tooMuch: []answer{{has(1, "basic", 91)}},
		},
		"the month is refunded": {
			tell:  func(s *story) { must(s.on(3).Refund(s.latestCharge(), 0)) },
			right: nil, tooMuch: []answer{{has(1, "basic", 4)}},
		},
		"a refund is canceled": {
			tell:  func(s *story) { must(s.CancelRefund(must(s.on(3).StartRefund(s.latestCharge(), 0)).ID)) },
			right: answer{month}, tooLittle: []answer{nil},
		},
		"a dispute over a part is lost": {
			tell: func(s *story) {
				must(s.CloseDispute(must(s.on(3).DisputeAmount(s.latestCharge(), 100)).ID, stripesim.DisputeLost))
			},
			right: answer{month}, tooLittle: []answer{nil},
		},
		"three passes are bought, and one is refunded": {
			tell: func(s *story) {
				first := s.on(1).buy("price_pass")
				s.on(2).buy("price_pass")
				s.on(3).buy("price_pass")
				must(s.on(4).Refund(s.Payment(first.PaymentIntent).LatestCharge, 0))
			},
			right: answer{has(1, "pass", 62)}, tooLittle: []answer{{has(1, "pass", 33)}}, tooMuch: []answer{{has(1, "pass", 91)}},
		},
		"a plan is given by hand": {
			tell: func(s *story) {
				s.on(1).auditor.observe(Step{User: "user_1", Grant: &Grant{Key: "gift", Plan: "pro", Quantity: 1, Until: new(after(9))}})
			},
			right: answer{month, has(1, "pro", 9)}, tooLittle: []answer{{month}}, tooMuch: []answer{{has(1, "pro", 32)}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory()
			test.tell(s)
			truth := s.on(400).auditor.Truth("user_1")
			if exact, err := truth.Check(s.answers(truth, test.right)); !exact || truth.Tied() {
				t.Errorf("exact: %v, tied: %v, error: %v", exact, truth.Tied(), err)
			}
			for _, wrong := range slices.Concat(test.tooLittle, test.tooMuch) {
				if _, err := truth.Check(s.answers(truth, wrong)); !errors.Is(err, ErrFreeRide) && !errors.Is(err, ErrPaidNotKept) {
					t.Errorf("%v breaks neither law: %v", wrong, err)
				}
			}
		})
	}
}

func TestAuditorCatchesWrongDetails(t *testing.T) {
	s := newStory()
	truth := s.on(1).auditor.Truth("user_1")
	for want, spoil := range map[string]func(*Answers){
		"access_until is":           func(a *Answers) { a.Entitlement.AccessUntil = after(33) },
		"not the true terms":        func(a *Answers) { a.Entitlement.Quantity = 9 },
		"none of the user's":        func(a *Answers) { a.Entitlement.Subscription = "" },
		"not the true subscription": func(a *Answers) { a.Subscriptions = []Subscription{{ID: "sub_A", User: "user_2"}} },
	} {
		got := s.answers(truth, answer{has(1, "basic", 32)})
		spoil(&got)
		if _, err := truth.Check(got); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestAChangeUndoneInItsSecondIsATie(t *testing.T) {
	for last, tied := range map[int64]bool{3: false, 1: true} {
		s := newStory().on(3)
		for _, quantity := range []int64{2, last} {
			must(s.ChangePlan("sub_A", stripesim.Change{Quantity: quantity, Proration: stripesim.NoProration}))
		}
		truth := s.on(4).auditor.Truth("user_1")
		middle := s.answers(truth, answer{has(2, "basic", 32)})
		middle.Entitlement.Quantity = 2
		if exact, err := truth.Check(middle); exact || (err == nil) != tied || truth.Tied() != tied {
			t.Errorf("ending on %d seats: exact: %v, tied: %v, error: %v", last, exact, truth.Tied(), err)
		}
	}
}

func TestFeedAuditCatchesBrokenPromises(t *testing.T) {
	s := newStory()
	s.protect()
	must(s.on(3).Cancel("sub_A"))
	successor := termsOf(must(s.on(4).Subscribe(stripesim.Order{ID: "sub_B", Price: "price_pro_year"})))
	predecessor := termsOf(s.first)
	s.on(5)
	var oldEvent string
	for _, d := range s.events {
		if d.Event.Type == "customer.subscription.deleted" {
			oldEvent = d.Event.ID
		}
	}

	before := Entitlement{Terms: successor, AccessUntil: after(371), Version: 1}
	for want, next := range map[string]Change{
		"":                {Version: 2, After: before},
		"moved off":       {Version: 2, After: Entitlement{Terms: predecessor, AccessUntil: after(371)}},
		"below the floor": {Version: 2, After: Entitlement{Terms: successor, AccessUntil: after(89)}},
		"gap":             {Version: 1, After: before},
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

func TestAThirdSubscriptionCanShowThatTheCurrentOneRanOut(t *testing.T) {
	for day, allowed := range map[int]bool{20: false, 40: true} {
		s := newStory()
		second := termsOf(must(s.on(4).Subscribe(stripesim.Order{Price: "price_pro_year"})))
		must(s.on(day).Subscribe(stripesim.Order{Price: "price_pro_month"}))
		earlier := len(s.events)
		var causes []string
		for _, d := range s.on(day).events[earlier:] {
			causes = append(causes, d.Event.ID)
		}
		move := Change{Before: Entitlement{Terms: termsOf(s.first)}, After: Entitlement{Terms: second}, Causes: causes}
		if err := newFeedAudit(s.auditor, s.events, nil).checkMove(move); (err == nil) != allowed {
			t.Errorf("with a third subscription from day %d: %v", day, err)
		}
	}
}
