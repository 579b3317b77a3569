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

// A dossier is all that Stripe holds about a subscription's access: the
// subscription first, then its customer, its latest invoice, and any money that went back.
type dossier []store.Fetched

func (d dossier) id() string { return stripeapi.Text(d[0], "id") }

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

// dossiers lists subscriptions of every status, a page at a time.
func (k *Keeper) dossiers(ctx context.Context, filter url.Values) iter.Seq2[[]dossier, error] {
	return func(yield func([]dossier, error) bool) {
		filter.Set("status", "all")
		var index *returnIndex
		if !filter.Has("customer") {
			index = &returnIndex{}
		}
		_, err := expanding(func(expand []string) (struct{}, error) {
			filter["expand[]"] = expand
			for page, err := range k.stripe.Pages(ctx, stripeapi.Subscription, filter) {
				dossiers := make([]dossier, len(page))
				for i := 0; err == nil && i < len(page); i++ {
					dossiers[i], err = k.unpack(ctx, page[i], index)
				}
				if err != nil || !yield(dossiers, nil) {
					return struct{}{}, err
				}
				filter.Set("starting_after", dossiers[len(page)-1].id())
			}
			return struct{}{}, nil
		}, "data.latest_invoice", "data.customer", "data.latest_invoice")
		if err != nil {
			yield(nil, err)
		}
	}
}

func (k *Keeper) dossier(ctx context.Context, id string) (dossier, error) {
	subscription, err := expanding(func(expand []string) (store.Fetched, error) {
		return k.stripe.Get(ctx, stripeapi.Subscription, id, expand...)
	}, "latest_invoice", "customer", "latest_invoice")
	if err != nil {
		return nil, err
	}
	return k.unpack(ctx, subscription, nil)
}

func (k *Keeper) unpack(ctx context.Context, subscription store.Fetched, index *returnIndex) (dossier, error) {
	if err := k.checkMode(subscription); err != nil {
		return nil, err
	}
	d := dossier{collapse(subscription, "customer", "latest_invoice")}
	customer, err := k.stripe.Expanded(ctx, subscription, "customer")
	if err != nil {
		return nil, err
	}
	if customer.JSON != nil {
		d = append(d, customer)
	}
	invoice, err := k.stripe.Expanded(ctx, subscription, "latest_invoice")
	if err != nil || invoice.JSON == nil {
		return d, err
	}
	bills, err := k.unpackInvoice(ctx, invoice, index)
	// Known alone, the invoice for an upgrade would pass for the whole period's, and its refund would revoke.
	// That would cost even an ended subscription its protection.
	if err != nil || stripeapi.Text(invoice, "billing_reason") != "subscription_update" {
		return append(d, bills...), err
	}
	earlier, err := k.paidInvoices(ctx, d.id(), index)
	return slices.Concat(d, bills, earlier), err
}

// unpackInvoice returns an invoice and, if money went back on it, the charges and their disputes.
func (k *Keeper) unpackInvoice(ctx context.Context, invoice store.Fetched, index *returnIndex) ([]store.Fetched, error) {
	returns, err := k.returnsOf(ctx, invoice, index)
	return append([]store.Fetched{collapse(invoice, "charge")}, returns...), err
}

// paidInvoices returns a subscription's recent paid invoices, unpacked.
func (k *Keeper) paidInvoices(ctx context.Context, subscription string, index *returnIndex) (objects []store.Fetched, err error) {
	invoices, err := expanding(func(expand []string) ([]store.Fetched, error) {
		return k.stripe.FirstPage(ctx, stripeapi.Invoice, url.Values{
			"subscription": {subscription}, "status": {"paid"}, "limit": {strconv.Itoa(recentInvoices)}, "expand[]": expand,
		})
	}, "data")
	if err != nil && !notServed(err) {
		return nil, err
	}
	for _, invoice := range invoices {
		unpacked, err := k.unpackInvoice(ctx, invoice, index)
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
