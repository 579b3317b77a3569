package subscriptions

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

const (
	// maxReads bounds how often one refresh reads a subscription. After that the fetcher settles the tie.
	maxReads = 3
	// maxCalls is more calls than any request needs, unless another request keeps undoing them.
	maxCalls = 5
)

// A subscription is as Stripe has just shown it, together with what is stored of it.
type subscription struct {
	*schema.Subscription
	stored *store.Derived
	// schedule is nil if it has none.
	schedule *schedule
	readAt   schema.Time
	// behind says that an older report of the schedule has won a tie.
	behind bool

	// The rest decides no access, and so is not in a snapshot.
	flexible  bool
	testClock bool
	// canceledAt is when its cancel_at was set.
	canceledAt schema.Time
	discounts  []gjson.Result
	terms      terms
	// These two are by the id of the item.
	itemTerms    map[string]terms
	taxBehaviors map[string]string
}

// readRest fills in what a snapshot lacks.
func (s *subscription) readRest(fetched, schedule schema.Fetched) (err error) {
	wire := gjson.ParseBytes(fetched.JSON)
	items := wire.Get("items.data")
	reader := termsReader{begun: map[string]bool{}}
	reader.note(wire, items, true)

	s.readAt = schema.Time(fetched.At.Unix())
	s.flexible = wire.Get("billing_mode.type").Str == "flexible"
	s.testClock = idOf(wire.Get("test_clock")) != ""
	s.canceledAt = schema.Time(wire.Get("canceled_at").Int())
	s.discounts = wire.Get("discounts").Array()
	s.terms = reader.read(wire, "discounts")
	s.itemTerms = map[string]terms{}
	s.taxBehaviors = map[string]string{}
	for _, item := range items.Array() {
		s.itemTerms[idOf(item)] = reader.read(item, itemFields...)
		s.taxBehaviors[idOf(item)] = item.Get("price.tax_behavior").Str
	}
	if !rules.Final(s.Status) {
		s.schedule, err = readSchedule(s, gjson.ParseBytes(schedule.JSON), reader)
	}
	return err
}

func (s *subscription) trialing() bool { return s.Status == rules.StatusTrialing }
func (s *subscription) paused() bool   { return s.Status == rules.StatusPaused }

// planEnd returns when the period of the subscription's plan ends or, if it has none, that of its first add-on.
func (s *subscription) planEnd() schema.Time {
	i := slices.IndexFunc(s.Items, func(item schema.Item) bool { return item.Price == s.stored.Price })
	return s.PeriodEndOf(s.Items[max(i, 0)])
}

// firstPeriodEnd returns when the next of the items' periods ends.
func (s *subscription) firstPeriodEnd() schema.Time {
	end := s.PeriodEnd
	for _, item := range s.Items {
		end = min(end, s.PeriodEndOf(item))
	}
	return end
}

// refresh reads the subscription from Stripe, and returns once the stored state agrees with it.
//
// Stripe's times are whole seconds, so a reading ties with an event of the same second, and may lose
// to it although it is newer. A cancellation followed at once by a resumption does that. The
// subscription is then read again a second later, when no earlier event can tie with it.
func (r *request) refresh(ctx context.Context) (*subscription, error) {
	for reads := 1; ; reads++ {
		s, err := r.readAndApply(ctx)
		switch {
		case err != nil:
			return nil, err
		case s.stored.User != r.user:
			return nil, errNoSubscription
		case r.policy.Shows(s.stored.Snapshot, s.Subscription) && !s.behind, reads == maxReads:
			return s, nil
		}
		if err := periodic.Sleep(ctx, time.Second); err != nil {
			return nil, errBusy
		}
	}
}

func (r *request) readAndApply(ctx context.Context) (*subscription, error) {
	fetched, err := r.stripe.Get(ctx, stripeapi.Subscription, r.id, append([]string{"latest_invoice", "schedule"}, r.expand...)...)
	if err != nil {
		return nil, err
	}
	latest, err := r.stripe.Detach(ctx, &fetched, "latest_invoice")
	if err != nil {
		return nil, err
	}
	schedule, err := r.stripe.Detach(ctx, &fetched, "schedule")
	if err != nil {
		return nil, err
	}
	event, err := fetched.Decode()
	if err != nil {
		return nil, err
	}
	if err := r.stripe.CheckMode(fetched); err != nil {
		return nil, err
	}
	if event.Subscription == nil || len(event.Subscription.Items) == 0 {
		return nil, fmt.Errorf("the answer from Stripe for %s is not a subscription with items", r.id)
	}
	s := &subscription{Subscription: event.Subscription}
	if err := s.readRest(fetched, schedule); err != nil {
		return nil, err
	}
	s.stored, err = r.stored(ctx)
	if err != nil {
		return nil, err
	}

	var news []schema.Fetched
	if !r.policy.Shows(s.stored.Snapshot, s.Subscription) {
		news = append(news, fetched)
	}
	if s.isNews(latest) {
		news = append(news, latest)
	}
	if !s.storesSchedule(schedule) {
		news = append(news, schedule)
	}
	if len(news) == 0 {
		return s, nil
	}
	if err := r.checkout.Apply(ctx, news...); err != nil {
		return nil, err
	}
	s.stored, err = r.stored(ctx)
	s.behind = err == nil && !s.storesSchedule(schedule)
	return s, err
}

// isNews reports whether the subscription's latest invoice is worth applying.
func (s *subscription) isNews(latest schema.Fetched) bool {
	event, _ := latest.Decode()
	invoice := event.Invoice
	if invoice == nil {
		return false
	}
	known := s.stored.Invoices[invoice.ID]
	return known == nil || known.State != invoice.State
}

// storesSchedule reports whether the billing page shows the schedule as Stripe does. One that
// was just created is not worth storing: it shows nothing, and could win a tie with its first update.
func (s *subscription) storesSchedule(fetched schema.Fetched) bool {
	event, _ := fetched.Decode()
	if s.schedule == nil || event.Schedule == nil {
		return true
	}
	known := s.stored.Facts.Schedule
	if known == nil || known.ID != s.Schedule {
		return s.schedule.idle()
	}
	return known.CancelAt == event.Schedule.CancelAt && reflect.DeepEqual(known.Phases, event.Schedule.Phases)
}

func (r *request) stored(ctx context.Context) (*store.Derived, error) {
	row, err := r.queries.GetSubscription(ctx, r.id)
	if err != nil {
		return nil, fmt.Errorf("read the subscription: %w", err)
	}
	return store.DeriveRecent(ctx, r.queries, r.policy, row)
}

// A call is a request to Stripe that charges nothing, and that does no harm if it is made twice.
type call func() error

// drive makes the call that next returns for the subscription as it stands, until next returns nil. A call's
// error counts only if nothing moved: its reply may have been lost, or a second click may have done its work.
func (r *request) drive(ctx context.Context, s *subscription, next func(*subscription) call) (*subscription, error) {
	for range maxCalls {
		do := next(s)
		if do == nil {
			return s, nil
		}
		failure := do()
		after, err := r.refresh(ctx)
		if err != nil {
			return nil, cmp.Or(failure, err)
		}
		unmoved := reflect.DeepEqual(s.Subscription, after.Subscription) && s.endsAt() == after.endsAt()
		if failure != nil && unmoved {
			return nil, failure
		}
		s = after
	}
	return nil, errBusy
}
