package stripesync

import (
	"context"
	"errors"
	"iter"
	"net/http"
	"net/url"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// A reader reads subscriptions and purchases from Stripe, each with the invoices and refunds that decide its access.
type reader struct {
	*Syncer
	policy *rules.Policy
	// index is nil unless the whole account is being read.
	index *refundIndex
	// allInvoices has a subscription's earlier invoices read, whatever its latest one shows.
	allInvoices bool
}

func (s *Syncer) newReader(ctx context.Context, index *refundIndex) (reader, error) {
	stored, err := policy.Load(ctx, s.pool)
	return reader{Syncer: s, policy: stored, index: index}, err
}

// A FetchedSubscription is what Stripe holds about one subscription's access.
type FetchedSubscription struct {
	ID string
	// LatestInvoice is nil if there is none.
	LatestInvoice *schema.Invoice

	object schema.Fetched
	// event is the object, decoded. It has no subscription if unreadable is set.
	event      *schema.StripeEvent
	unreadable error
	// customer has no JSON if Stripe did not expand it.
	customer schema.Fetched
	invoices []fetchedInvoice
	// fillsGaps says that it holds facts which the stored ones lack, even if those give the same answer.
	fillsGaps bool
}

func newFetchedSubscription(object schema.Fetched) FetchedSubscription {
	f := FetchedSubscription{ID: object.ID(), object: object}
	f.event, f.unreadable = object.Decode()
	if f.unreadable == nil && f.event.Subscription == nil {
		f.unreadable = errors.New("it is not a subscription")
	}
	return f
}

// Objects returns all that was read, the subscription first, ready to be applied.
func (f FetchedSubscription) Objects() []schema.Fetched {
	objects := []schema.Fetched{f.object}
	if f.customer.JSON != nil {
		objects = append(objects, f.customer)
	}
	return append(objects, invoiceObjects(f.invoices)...)
}

func objectsOf(subscriptions []FetchedSubscription) (objects []schema.Fetched) {
	for _, f := range subscriptions {
		objects = append(objects, f.Objects()...)
	}
	return objects
}

// expanding makes a call that expands some fields and, of the invoice at a path, what paid it. That is
// its charge, unless the server answers as basil whatever it is asked. A stand-in may know neither.
func expanding[T any](call func(expand []string) (T, error), invoice string, fields ...string) (T, error) {
	for _, payment := range []string{".charge", ".payments"} {
		if answer, err := call(append(slices.Clip(fields), invoice+payment)); stripeapi.Status(err) != http.StatusBadRequest {
			return answer, err
		}
	}
	return call(fields)
}

// listSubscriptions lists subscriptions of every status, a page at a time.
func (r reader) listSubscriptions(ctx context.Context, filter url.Values) iter.Seq2[[]FetchedSubscription, error] {
	return func(yield func([]FetchedSubscription, error) bool) {
		filter.Set("status", "all")
		_, err := expanding(func(expand []string) (struct{}, error) {
			filter["expand[]"] = expand
			for page, err := range r.stripe.Pages(ctx, stripeapi.Subscription, filter) {
				var subscriptions []FetchedSubscription
				if err == nil {
					subscriptions, err = r.readSubscriptions(ctx, page)
				}
				if err != nil || !yield(subscriptions, nil) {
					return struct{}{}, err
				}
				filter.Set("starting_after", page[len(page)-1].ID())
			}
			return struct{}{}, nil
		}, "data.latest_invoice", "data.customer", "data.latest_invoice")
		if err != nil {
			yield(nil, err)
		}
	}
}

func (r reader) getSubscription(ctx context.Context, id string) (FetchedSubscription, error) {
	object, err := expanding(func(expand []string) (schema.Fetched, error) {
		return r.stripe.Get(ctx, stripeapi.Subscription, id, expand...)
	}, "latest_invoice", "customer", "latest_invoice")
	if err != nil {
		return FetchedSubscription{}, err
	}
	// It may be newer than the index, or on a test clock.
	r.index = nil
	read, err := r.readSubscriptions(ctx, []schema.Fetched{object})
	if err != nil {
		return FetchedSubscription{}, err
	}
	return read[0], nil
}

// readSubscriptions takes apart subscriptions whose customer and latest invoice are expanded, and fetches what else they need.
func (r reader) readSubscriptions(ctx context.Context, page []schema.Fetched) ([]FetchedSubscription, error) {
	ids := idsOf(page)
	latest := make([]string, len(page))
	for i, object := range page {
		latest[i] = gjson.GetBytes(object.JSON, "latest_invoice.id").Str
	}
	stored, err := r.recentInvoices(ctx, ids, latest)
	read := make([]FetchedSubscription, len(page))
	for i := 0; err == nil && i < len(page); i++ {
		read[i], err = r.readSubscription(ctx, page[i], stored[ids[i]])
	}
	return read, err
}

func (r reader) readSubscription(ctx context.Context, object schema.Fetched, stored invoicesByID) (f FetchedSubscription, err error) {
	if err := r.stripe.CheckMode(object); err != nil {
		return f, err
	}
	customer, err := r.stripe.Detach(ctx, &object, "customer")
	if err != nil {
		return f, err
	}
	latest, err := r.stripe.Detach(ctx, &object, "latest_invoice")
	if err != nil {
		return f, err
	}
	f = newFetchedSubscription(object)
	f.customer = customer
	if latest.JSON == nil {
		return f, nil
	}
	invoice, err := r.readInvoice(ctx, latest, stored)
	if err != nil {
		return f, err
	}
	f.invoices = []fetchedInvoice{invoice}
	f.LatestInvoice = invoice.event.Invoice
	readable := f.unreadable == nil && f.LatestInvoice != nil
	if readable && r.needsEarlierInvoices(f.event.Subscription, f.LatestInvoice, stored) {
		earlier, err := r.listInvoices(ctx, f.ID, f.event.Subscription.EarliestPeriodStart(), latest.ID())
		if err != nil {
			return f, err
		}
		f.invoices = append(f.invoices, earlier...)
	}
	f.fillsGaps = slices.ContainsFunc(f.invoices, fetchedInvoice.fillsGaps)
	return f, nil
}
