package stripesync

import (
	"context"
	"iter"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

// recentInvoices is how many paid invoices are read to find all of one period's.
const recentInvoices = 25

// A FetchedSubscription is all that Stripe holds about a subscription's access: the
// subscription first, then its customer, its latest invoice, and any money that went back.
type FetchedSubscription []store.Fetched

func (d FetchedSubscription) ID() string { return stripeapi.Text(d[0], "id") }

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
func (s *Syncer) listSubscriptions(ctx context.Context, filter url.Values) iter.Seq2[[]FetchedSubscription, error] {
	return func(yield func([]FetchedSubscription, error) bool) {
		filter.Set("status", "all")
		var index *refundIndex
		if !filter.Has("customer") {
			index = &refundIndex{}
		}
		_, err := expanding(func(expand []string) (struct{}, error) {
			filter["expand[]"] = expand
			for page, err := range s.stripe.Pages(ctx, stripeapi.Subscription, filter) {
				subscriptions := make([]FetchedSubscription, len(page))
				for i := 0; err == nil && i < len(page); i++ {
					subscriptions[i], err = s.unpack(ctx, page[i], index)
				}
				if err != nil || !yield(subscriptions, nil) {
					return struct{}{}, err
				}
				filter.Set("starting_after", subscriptions[len(page)-1].ID())
			}
			return struct{}{}, nil
		}, "data.latest_invoice", "data.customer", "data.latest_invoice")
		if err != nil {
			yield(nil, err)
		}
	}
}

func (s *Syncer) getSubscription(ctx context.Context, id string) (FetchedSubscription, error) {
	subscription, err := expanding(func(expand []string) (store.Fetched, error) {
		return s.stripe.Get(ctx, stripeapi.Subscription, id, expand...)
	}, "latest_invoice", "customer", "latest_invoice")
	if err != nil {
		return nil, err
	}
	return s.unpack(ctx, subscription, nil)
}

func (s *Syncer) unpack(ctx context.Context, subscription store.Fetched, index *refundIndex) (FetchedSubscription, error) {
	if err := s.checkMode(subscription); err != nil {
		return nil, err
	}
	d := FetchedSubscription{collapse(subscription, "customer", "latest_invoice")}
	customer, err := s.stripe.Expanded(ctx, subscription, "customer")
	if err != nil {
		return nil, err
	}
	if customer.JSON != nil {
		d = append(d, customer)
	}
	invoice, err := s.stripe.Expanded(ctx, subscription, "latest_invoice")
	if err != nil || invoice.JSON == nil {
		return d, err
	}
	bills, err := s.unpackInvoice(ctx, invoice, index)
	// Known alone, the invoice for an upgrade would pass for the whole period's, and its refund would revoke.
	// That would cost even an ended subscription its protection.
	if err != nil || stripeapi.Text(invoice, "billing_reason") != "subscription_update" {
		return append(d, bills...), err
	}
	earlier, err := s.paidInvoices(ctx, d.ID(), index)
	return slices.Concat(d, bills, earlier), err
}

// unpackInvoice returns an invoice and, if money went back on it, the charges and their disputes.
func (s *Syncer) unpackInvoice(ctx context.Context, invoice store.Fetched, index *refundIndex) ([]store.Fetched, error) {
	returns, err := s.refundsAndDisputes(ctx, invoice, index)
	return append([]store.Fetched{collapse(invoice, "charge")}, returns...), err
}

// paidInvoices returns a subscription's recent paid invoices, unpacked.
func (s *Syncer) paidInvoices(ctx context.Context, subscription string, index *refundIndex) (objects []store.Fetched, err error) {
	invoices, err := expanding(func(expand []string) ([]store.Fetched, error) {
		return s.stripe.FirstPage(ctx, stripeapi.Invoice, url.Values{
			"subscription": {subscription}, "status": {"paid"}, "limit": {strconv.Itoa(recentInvoices)}, "expand[]": expand,
		})
	}, "data")
	if err != nil && !stripeapi.NotServed(err) {
		return nil, err
	}
	for _, invoice := range invoices {
		unpacked, err := s.unpackInvoice(ctx, invoice, index)
		if err != nil {
			return nil, err
		}
		objects = append(objects, unpacked...)
	}
	return objects, nil
}

// collapse puts ids back in the place of expanded objects, so that each is stored once.
func collapse(object store.Fetched, fields ...string) store.Fetched {
	for _, field := range fields {
		child := gjson.GetBytes(object.JSON, field)
		if id := child.Get("id"); child.IsObject() && id.Exists() {
			object.JSON = slices.Concat(object.JSON[:child.Index], []byte(id.Raw), object.JSON[child.Index+len(child.Raw):])
		}
	}
	return object
}
