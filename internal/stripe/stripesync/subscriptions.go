package stripesync

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

const (
	// recentInvoices is how far back a subscription's invoices are read. It covers a yearly plan with a monthly add-on.
	recentInvoices = 25
	// These mark the invoices that do not buy a period: those for a change, and for usage, within one.
	billingReasonUpdate    = "subscription_update"
	billingReasonThreshold = "subscription_threshold"
)

// A reader reads subscriptions and purchases from Stripe, each with the invoices and refunds that decide its access.
type reader struct {
	*Syncer
	policy *rules.Policy
	// index is nil unless the whole account is being read.
	index *refundIndex
}

func (s *Syncer) newReader(ctx context.Context, index *refundIndex) (reader, error) {
	stored, err := policy.Load(ctx, s.pool)
	return reader{s, stored, index}, err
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

type fetchedInvoice struct {
	object schema.Fetched
	event  *schema.StripeEvent
	// returns holds those of its payments on which money went back.
	returns []fetchedReturns
}

func newFetchedSubscription(object schema.Fetched) FetchedSubscription {
	f := FetchedSubscription{ID: object.ID(), object: object}
	if f.event, f.unreadable = object.Decode(); f.unreadable == nil && f.event.Subscription == nil {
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

func invoiceObjects(invoices []fetchedInvoice) (objects []schema.Fetched) {
	for _, invoice := range invoices {
		objects = append(objects, invoice.object)
		for _, returns := range invoice.returns {
			objects = append(objects, returns.objects...)
		}
	}
	return objects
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
	ids := make([]string, len(page))
	for i, object := range page {
		ids[i] = object.ID()
	}
	stored, err := r.storedInvoices(ctx, ids)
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
	if f.customer = customer; latest.JSON == nil {
		return f, nil
	}
	invoice, err := r.readInvoice(ctx, latest, stored)
	if err != nil {
		return f, err
	}
	f.invoices, f.LatestInvoice = []fetchedInvoice{invoice}, invoice.event.Invoice
	if f.unreadable == nil && f.LatestInvoice != nil && r.needsEarlierInvoices(f.event.Subscription, f.LatestInvoice, stored) {
		earlier, err := r.listInvoices(ctx, f.ID, stored, latest.ID())
		if err != nil {
			return f, err
		}
		f.invoices = append(f.invoices, earlier...)
	}
	f.fillsGaps = slices.ContainsFunc(f.invoices, func(i fetchedInvoice) bool {
		known := stored[i.object.ID()]
		return known != nil && known.Version < rules.FactsVersion || slices.ContainsFunc(i.returns, func(r fetchedReturns) bool { return r.undone })
	})
	return f, nil
}

// needsEarlierInvoices reports whether access may depend on more than the latest invoice.
// For most subscriptions it does not, which keeps an import to one call for a hundred of them.
func (r reader) needsEarlierInvoices(s *schema.Subscription, latest *schema.Invoice, stored invoicesByID) bool {
	// Known alone, the invoice for an upgrade would pass for the whole period's, and its refund would revoke.
	if latest.BillingReason == billingReasonUpdate {
		return true
	}
	if rules.Final(s.Status) {
		// It gets no more invoices, so its paid time need be read only once.
		known := stored[latest.ID]
		return s.CancelReason == "payment_failed" && (known == nil || known.Version < rules.FactsVersion)
	}
	// A debt, or an item that the latest invoice does not bill, is judged by what earlier invoices paid for.
	unbilled := slices.ContainsFunc(s.Items, func(item schema.Item) bool {
		return !slices.ContainsFunc(latest.Lines, func(l schema.Line) bool { return l.Price == item.Price && !l.Proration })
	})
	if unbilled || latest.State != schema.InvoicePaid || latest.BillingReason == billingReasonThreshold {
		return rules.Billing(s.Status)
	}
	for id, invoice := range stored {
		running := slices.ContainsFunc(invoice.Lines, func(l schema.Line) bool { return l.PeriodEnd > s.PeriodStart })
		if id != latest.ID && running && (invoice.Version < rules.FactsVersion || invoice.Reversal(r.policy).At != 0) {
			return true
		}
	}
	return false
}

// listInvoices returns a subscription's recent invoices, apart from one that the caller has.
func (r reader) listInvoices(ctx context.Context, subscription string, stored invoicesByID, except string) (invoices []fetchedInvoice, err error) {
	page, err := expanding(func(expand []string) ([]schema.Fetched, error) {
		return r.stripe.FirstPage(ctx, stripeapi.Invoice, url.Values{
			"subscription": {subscription}, "limit": {strconv.Itoa(recentInvoices)}, "expand[]": expand,
		})
	}, "data")
	if err != nil && !stripeapi.NotServed(err) {
		return nil, err
	}
	for _, object := range page {
		if object.ID() == except {
			continue
		}
		invoice, err := r.readInvoice(ctx, object, stored)
		if err != nil {
			return nil, err
		}
		invoices = append(invoices, invoice)
	}
	return invoices, nil
}

func (r reader) readInvoice(ctx context.Context, object schema.Fetched, stored invoicesByID) (fetchedInvoice, error) {
	charge, err := r.stripe.Detach(ctx, &object, "charge")
	// One that cannot be decoded is kept all the same, to become a dead letter when it is applied.
	event, _ := object.Decode()
	invoice := fetchedInvoice{object: object, event: event}
	if err != nil || event.Invoice == nil {
		return invoice, err
	}
	known := stored[event.Invoice.ID]
	for _, payment := range event.Invoice.Payments {
		returns, err := r.readReturns(ctx, payment, charge, known != nil && known.Reversal(r.policy).Refunded())
		if err != nil {
			return invoice, err
		}
		if len(returns.objects) > 0 {
			invoice.returns = append(invoice.returns, returns)
		}
	}
	return invoice, nil
}

type invoicesByID map[string]*rules.Invoice

// storedInvoices returns the facts of each subscription's invoices. Every subscription gets a map.
func (s *Syncer) storedInvoices(ctx context.Context, subscriptions []string) (map[string]invoicesByID, error) {
	rows, err := s.queries.ListInvoicesOfSubscriptions(ctx, storable(subscriptions))
	if err != nil {
		return nil, fmt.Errorf("read invoices: %w", err)
	}
	invoices := make(map[string]invoicesByID, len(subscriptions))
	for _, id := range subscriptions {
		invoices[id] = invoicesByID{}
	}
	for _, row := range rows {
		invoice, err := store.Facts[rules.Invoice](row.ID, row.Facts)
		if err != nil {
			return nil, err
		}
		invoices[invoice.Subscription][row.ID] = invoice
	}
	return invoices, nil
}
