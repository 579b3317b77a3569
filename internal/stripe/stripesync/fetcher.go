package stripesync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/billing/rules"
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
		// Thin events come in bursts about one object, and Stripe rations reads.
		byObject := map[string][]db.PawlFetch{}
		for _, request := range due {
			byObject[request.ObjectID] = append(byObject[request.ObjectID], request)
		}
		var group errgroup.Group
		for _, requests := range byObject {
			group.Go(func() (err error) {
				failure := periodic.Recover(ctx, func() error { return s.fetch(ctx, requests) })
				for _, request := range requests {
					err = cmp.Or(err, s.finishFetch(ctx, request, failure))
				}
				return err
			})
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
	givenUp := fruitless && request.Attempts >= fruitlessFetches
	if failure == nil || givenUp {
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

// fetch reads and applies the one object that all the requests are for.
func (s *Syncer) fetch(ctx context.Context, requests []db.PawlFetch) error {
	ctx, cancel := context.WithTimeout(ctx, fetchLease*3/4)
	defer cancel()
	r, err := s.newReader(ctx, nil)
	if err != nil {
		return err
	}
	objects, err := r.readRequested(ctx, requests)
	if err != nil {
		return err
	}
	receipts, err := s.writer.ApplyFetched(ctx, store.SourceFetch, objects)
	if err != nil {
		return err
	}
	if stripeapi.Kind(requests[0].ObjectKind) == stripeapi.Subscription && receipts[0].Outcome == schema.OutcomeStale {
		return errStale
	}
	return nil
}

// readRequested returns the object first, and then whatever the writer needs to make sense of it.
func (r reader) readRequested(ctx context.Context, requests []db.PawlFetch) ([]schema.Fetched, error) {
	kind := stripeapi.Kind(requests[0].ObjectKind)
	id := requests[0].ObjectID
	r.allInvoices = slices.ContainsFunc(requests, func(request db.PawlFetch) bool {
		return request.Reason == store.FetchNoInvoice || request.Reason == store.FetchEarlierInvoices
	})
	if kind == stripeapi.Subscription {
		subscription, err := r.getSubscription(ctx, id)
		return subscription.Objects(), err
	}
	object, err := r.stripe.Get(ctx, kind, id)
	if err != nil {
		return nil, err
	}
	var related []schema.Fetched
	switch event, _ := object.Decode(); {
	case event.Charge != nil && event.Charge.Invoice == "" && event.Charge.PaymentIntent != "":
		related, err = r.paidWith(ctx, event.Charge.PaymentIntent)
	case event.Invoice != nil && r.allInvoices:
		// Known alone, an old invoice would pass for the latest, and its refund would revoke.
		var others []fetchedInvoice
		others, err = r.listInvoices(ctx, event.Invoice.Subscription, 0, "")
		related = invoiceObjects(others)
	case event.Purchase != nil:
		object, err = r.withItems(ctx, object, &rules.Purchase{})
	}
	if err != nil {
		return nil, err
	}
	events, err := r.asRequested(ctx, object, requests)
	return append(events, related...), err
}

// toldByEvents are the kinds whose objects do not show what happened to them, or when. After a
// failed debit, for example, an invoice and a session look as they did while the debit was on its way.
var toldByEvents = []stripeapi.Kind{stripeapi.Invoice, stripeapi.CheckoutSession, stripeapi.Dispute}

// asRequested returns the object as the snapshot events that the thin ones among the requests stand for, the oldest first.
// For any other request, and any other kind, it is returned as it was read.
func (r reader) asRequested(ctx context.Context, object schema.Fetched, requests []db.PawlFetch) (events []schema.Fetched, _ error) {
	if !slices.Contains(toldByEvents, stripeapi.Kind(requests[0].ObjectKind)) {
		return []schema.Fetched{object}, nil
	}
	for _, request := range requests {
		event := object
		if request.Scope == store.ThinEventScope {
			created, err := r.queries.GetStripeEventTime(ctx, request.Subject, object.At)
			if err != nil {
				return nil, fmt.Errorf("read the time of %s: %w", request.Subject, err)
			}
			event.At = created
			event.Type = strings.TrimPrefix(request.Reason, schema.ThinPrefix)
		}
		events = append(events, event)
	}
	slices.SortFunc(events, func(a, b schema.Fetched) int { return a.At.Compare(b.At) })
	return events, nil
}

// paidWith returns what ties a payment intent to what it bought: its invoice payments, else its Checkout session.
func (r reader) paidWith(ctx context.Context, intent string) ([]schema.Fetched, error) {
	payments, err := r.stripe.InvoicePayments(ctx, url.Values{"payment[type]": {"payment_intent"}, "payment[payment_intent]": {intent}})
	mayBePurchase := len(payments) == 0 && r.policy.Catalog.SellsAnyOnce()
	if err != nil || !mayBePurchase {
		return payments, err
	}
	return r.stripe.FirstPage(ctx, stripeapi.CheckoutSession, url.Values{"payment_intent": {intent}})
}
