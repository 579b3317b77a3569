package stripesync

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

const (
	fetchesAtOnce = 8
	fetchLease    = time.Minute
	// The wait after a failure doubles from the first to the longest.
	firstFetchWait   = 2 * time.Second
	longestFetchWait = time.Hour
	// fruitlessFetches is how often Stripe is asked for an object that it says is missing, or whose answer comes out stale.
	fruitlessFetches = 4
)

// errStale reports that a stored snapshot was newer than the fetched one. A fetch is stamped
// with the earliest time that it may be from, so it may really have been newer, and is tried again.
var errStale = errors.New("the answer was stale")

// FetchDue reads the objects that the writer has asked for, until none is due or
// one fails. A failed one is tried again later, by any instance.
func (s *Syncer) FetchDue(ctx context.Context) error {
	for {
		due, err := s.queries.ClaimFetches(ctx, fetchLease.Seconds(), fetchesAtOnce)
		if err != nil || len(due) == 0 {
			return err
		}
		var group errgroup.Group
		// Thin events come in bursts about one object, and Stripe rations reads.
		reads := map[target]func() error{}
		for _, request := range due {
			t := targetOf(request)
			if reads[t] == nil {
				reads[t] = sync.OnceValue(func() error {
					return periodic.Recover(ctx, func() error { return s.fetch(ctx, t) })
				})
			}
			read := reads[t]
			group.Go(func() error { return s.finishFetch(ctx, request, read()) })
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
}

// finishFetch drops a request or puts it off, by how its fetch ended.
func (s *Syncer) finishFetch(ctx context.Context, request db.PawlFetch, failure error) error {
	// At a shutdown, too, the lease is handed back.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	missing := stripeapi.NotFound(failure)
	fruitless := missing || errors.Is(failure, errStale)
	if failure == nil || fruitless && request.Attempts >= fruitlessFetches {
		if missing {
			zerolog.Ctx(ctx).Warn().Str("id", request.ObjectID).Str("reason", request.Reason).
				Msg("gave up on an object that Stripe does not have; is the API key of the account that sends the webhooks?")
		}
		return s.queries.SettleFetch(ctx, request.Subject, request.Scope, request.EventID)
	}
	wait := min(firstFetchWait<<min(request.Attempts-1, 20), longestFetchWait)
	if err := s.queries.PostponeFetch(ctx, wait.Seconds(), request.Subject, request.Scope); err != nil || fruitless {
		return err
	}
	return fmt.Errorf("%s: %w", request.ObjectID, failure)
}

// failedDebit is the one event whose news cannot be fetched: after a failed debit, a session looks as it did while the debit was pending.
const failedDebit = "checkout.session.async_payment_failed"

// A target is an object to read. Its reason is set only if that changes how it is read, so that equal reads can be joined.
type target struct {
	kind       stripeapi.Kind
	id, reason string
}

func targetOf(request db.PawlFetch) target {
	t := target{kind: stripeapi.Kind(request.ObjectKind), id: request.ObjectID}
	if reason := strings.TrimPrefix(request.Reason, "v1."); reason == failedDebit || reason == store.FetchNoInvoice {
		t.reason = reason
	}
	return t
}

func (s *Syncer) fetch(ctx context.Context, t target) error {
	ctx, cancel := context.WithTimeout(ctx, fetchLease*3/4)
	defer cancel()
	r, err := s.newReader(ctx, nil)
	if err != nil {
		return err
	}
	objects, err := r.readTarget(ctx, t)
	if err != nil {
		return err
	}
	receipts, err := s.writer.ApplyFetched(ctx, store.SourceFetch, objects)
	if err == nil && t.kind == stripeapi.Subscription && receipts[0].Outcome == schema.OutcomeStale {
		return errStale
	}
	return err
}

// readTarget returns the object first, and then whatever the writer needs to make sense of it.
func (r reader) readTarget(ctx context.Context, t target) ([]schema.Fetched, error) {
	if t.kind == stripeapi.Subscription {
		subscription, err := r.getSubscription(ctx, t.id)
		return subscription.Objects(), err
	}
	object, err := r.stripe.Get(ctx, t.kind, t.id)
	if err != nil {
		return nil, err
	}
	var related []schema.Fetched
	switch event, _ := object.Decode(); {
	case t.reason == failedDebit:
		object.Type = failedDebit
	case event.Charge != nil && event.Charge.Invoice == "" && event.Charge.PaymentIntent != "":
		related, err = r.paidWith(ctx, event.Charge.PaymentIntent)
	case event.Invoice != nil && t.reason == store.FetchNoInvoice:
		// Known alone, an old invoice would pass for the latest, and its refund would revoke.
		var others []fetchedInvoice
		others, err = r.listInvoices(ctx, event.Invoice.Subscription, nil, "")
		related = invoiceObjects(others)
	}
	return append([]schema.Fetched{object}, related...), err
}

// paidWith returns what ties a payment intent to what it bought: its invoice payments, else its Checkout session.
func (r reader) paidWith(ctx context.Context, intent string) ([]schema.Fetched, error) {
	payments, err := r.stripe.InvoicePayments(ctx, url.Values{"payment[type]": {"payment_intent"}, "payment[payment_intent]": {intent}})
	if err != nil || len(payments) > 0 || !r.policy.Catalog.SellsAnyOnce() {
		return payments, err
	}
	return r.stripe.FirstPage(ctx, stripeapi.CheckoutSession, url.Values{"payment_intent": {intent}})
}
