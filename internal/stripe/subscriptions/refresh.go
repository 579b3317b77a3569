package subscriptions

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"time"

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
}

// mainItem returns the item of the subscription's plan or, if it has none, its first add-on.
func (s *subscription) mainItem() schema.Item {
	for _, item := range s.Items {
		if item.Price == s.stored.Price {
			return item
		}
	}
	return s.Items[0]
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
		case r.policy.Shows(s.stored.Snapshot, s.Subscription) || reads == maxReads:
			return s, nil
		}
		if err := periodic.Sleep(ctx, time.Second); err != nil {
			return nil, errBusy
		}
	}
}

func (r *request) readAndApply(ctx context.Context) (*subscription, error) {
	fetched, err := r.stripe.Get(ctx, stripeapi.Subscription, r.id, "latest_invoice")
	if err != nil {
		return nil, err
	}
	latest, err := r.stripe.Detach(ctx, &fetched, "latest_invoice")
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
	if len(news) == 0 {
		return s, nil
	}
	if err := r.checkout.Apply(ctx, news...); err != nil {
		return nil, err
	}
	s.stored, err = r.stored(ctx)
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

func (r *request) stored(ctx context.Context) (*store.Derived, error) {
	row, err := r.queries.GetSubscription(ctx, r.id)
	if err != nil {
		return nil, fmt.Errorf("read the subscription: %w", err)
	}
	return store.Derive(ctx, r.queries, r.policy, row)
}

// A call is a request to Stripe that charges nothing, and that does no harm if it is made twice.
type call func() error

// drive makes the call that next returns for the subscription as it stands, until next returns nil. A call's
// error counts only if nothing moved: its reply may have been lost, or a second click may have done its work.
func (r *request) drive(ctx context.Context, s *subscription, next func(*subscription) call) error {
	for range maxCalls {
		do := next(s)
		if do == nil {
			return nil
		}
		failure := do()
		after, err := r.refresh(ctx)
		if err != nil {
			return cmp.Or(failure, err)
		}
		if failure != nil && reflect.DeepEqual(s.Subscription, after.Subscription) {
			return failure
		}
		s = after
	}
	return errBusy
}

// release takes the schedule off a subscription. While one is attached, Stripe refuses a direct cancellation.
func (r *request) release(ctx context.Context, s *subscription, keepCancellation bool) call {
	return func() error { return r.stripe.ReleaseSchedule(ctx, s.Schedule, keepCancellation) }
}
