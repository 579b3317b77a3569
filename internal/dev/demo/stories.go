package demo

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/dev/stripesim"
)

const day = 24 * time.Hour

// A Report says how the stories went.
type Report struct {
	Events, Deliveries int
	Endings            []Ending
	// CheckoutURL is a page with a Pay button, and ShopURL the page that it leads to.
	CheckoutURL, ShopURL string
}

// An Ending holds what a story should come to, worked out from Stripe's side, and what Pawl's API said.
type Ending struct {
	User, Story string
	Want, Got   Outcome
}

// Right reports whether Pawl came to the ending that the story calls for.
func (e Ending) Right() bool { return e.Got == e.Want }

// An Outcome is the part of an entitlement that a story is about.
type Outcome struct {
	Subscription, Plan string
	Reason             rules.Reason
	// Until is in UTC.
	Until time.Time
}

var stories = []struct {
	name, about string
	tell        func(*teller) Outcome
}{
	{"paid", "has a card declined, then pays", func(t *teller) Outcome {
		t.at(3 * day)
		session := t.open(t.low, 0)
		stripesim.Must(t.DeclineCheckout(session))
		return t.active(t.pay(session), t.low)
	}},
	{"trial", "starts a 14-day trial", func(t *teller) Outcome {
		t.at(2 * day)
		s := t.pay(t.open(t.high, 14))
		return Outcome{s.ID, t.high.plan, rules.ReasonTrial, s.TrialEnd.Add(t.policy.Leeway)}
	}},
	{"changed", "subscribes, and changes plan and seats", func(t *teller) Outcome {
		s := t.subscribe(20*day, t.low)
		t.at(5 * day)
		return t.active(stripesim.Must(t.ChangePlan(s.ID, stripesim.Change{Price: t.high.price, Quantity: 3})), t.high)
	}},
	{"late", "has a renewal fail, with a retry to come", func(t *teller) Outcome {
		s := t.subscribe(31*day, t.high)
		t.at(time.Hour)
		stripesim.Must(t.SetDeclining(s.Customer, true))
		retry := t.Invoice(stripesim.Must(t.FailRenewal(s.ID)).LatestInvoice).NextAttempt
		return Outcome{s.ID, t.high.plan, rules.ReasonGrace, retry.Add(t.policy.Leeway)}
	}},
	{"back", "cancels, and comes back", func(t *teller) Outcome {
		old := t.subscribe(25*day, t.low)
		t.at(10 * day)
		stripesim.Must(t.Cancel(old.ID))
		return t.active(t.subscribe(4*day, t.high), t.high)
	}},
	{"protected", "cancels, but was promised 90 days", func(t *teller) Outcome {
		s := t.subscribe(15*day, t.high)
		t.protected = s
		t.at(6 * day)
		stripesim.Must(t.Cancel(s.ID))
		return Outcome{s.ID, t.high.plan, rules.ReasonProtected, s.Created.Add(90 * day)}
	}},
	{"refunded", "is refunded in full, then cancels", func(t *teller) Outcome {
		s := t.subscribe(9*day, t.high)
		refunded, invoice := t.at(8*day), t.Invoice(s.LatestInvoice)
		stripesim.Must(t.Refund(invoice.Charge, invoice.AmountDue))
		ended := t.at(7 * day)
		stripesim.Must(t.Cancel(s.ID))
		if t.policy.KeepOnRefund {
			return Outcome{s.ID, t.high.plan, rules.ReasonEnded, ended}
		}
		return Outcome{s.ID, t.high.plan, rules.ReasonRevoked, refunded}
	}},
}

// A teller acts out one user's past. Its steps are fixed and always allowed, hence Must.
type teller struct {
	*stripesim.Account
	policy    *rules.Policy
	now       time.Time
	low, high offer
	user      string
	metadata  stripesim.Metadata
	// protected is a subscription to protect from its start.
	protected stripesim.Subscription
}

// at sets Stripe's clock to so long ago.
func (t *teller) at(ago time.Duration) time.Time {
	t.SetTime(t.now.Add(-ago))
	return t.Now()
}

func (t *teller) open(offer offer, trialDays int) (session string) {
	return stripesim.Must(t.OpenCheckout(stripesim.CheckoutParams{
		ClientReferenceID: t.user, Email: emailOf(t.user), Order: stripesim.Order{Price: offer.price, TrialDays: trialDays, Metadata: t.metadata},
	})).ID
}

func (t *teller) pay(session string) stripesim.Subscription {
	return t.Subscription(stripesim.Must(t.PayCheckout(session)).Subscription)
}

func (t *teller) subscribe(ago time.Duration, offer offer) stripesim.Subscription {
	t.at(ago)
	return t.pay(t.open(offer, 0))
}

func (t *teller) active(s stripesim.Subscription, offer offer) Outcome {
	return Outcome{s.ID, offer.plan, rules.ReasonActive, s.PeriodEnd.Add(t.policy.Leeway)}
}

// tellStories delivers every story's events, shuffled and with repeats, and asks Pawl how each ended.
func (d *demo) tellStories(ctx context.Context) (report Report, _ error) {
	var protected []stripesim.Subscription
	tell := func() {
		now := d.Stripe.Now()
		for _, story := range stories {
			user := userPrefix + story.name + "-" + d.run
			t := &teller{Account: d.Stripe, policy: d.policy, now: now, high: d.offers[0], low: d.offers[len(d.offers)-1], user: user, metadata: d.naming(user)}
			report.Endings = append(report.Endings, Ending{User: user, Story: story.about, Want: story.tell(t)})
			if t.protected.ID != "" {
				protected = append(protected, t.protected)
			}
		}
		d.Stripe.SetTime(time.Time{}) // The clock runs again.
	}
	shuffle := func(events []stripesim.Event) []stripesim.Event {
		deliveries := slices.Repeat(events, 2)
		rand.Shuffle(len(deliveries), func(i, j int) { deliveries[i], deliveries[j] = deliveries[j], deliveries[i] })
		report.Events, report.Deliveries = len(events), len(deliveries)
		return deliveries
	}
	if err := d.Act(ctx, tell, shuffle); err != nil {
		return report, err
	}
	for _, s := range protected {
		if err := d.Pawl.Protect(ctx, s.ID, s.Created, 90); err != nil {
			return report, err
		}
	}
	for i, ending := range report.Endings {
		e, err := d.Pawl.Entitlement(ctx, ending.User)
		if err != nil {
			return report, err
		}
		report.Endings[i].Got = Outcome{orEmpty(e.SubscriptionID), orEmpty(e.SubscribedPlan), e.Reason, cmp.Or(e.AccessUntil, &time.Time{}).UTC()}
	}
	return report, nil
}
