package stripesync

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

const (
	// invoicesPerCall covers, in one call, a yearly plan with a monthly add-on.
	invoicesPerCall = 25
	// maxInvoices bounds how far back a subscription's invoices are read: over a year of daily ones.
	maxInvoices = 1000
	// These mark the invoices that do not buy a period: those for a change, and for usage, within one.
	billingReasonUpdate    = "subscription_update"
	billingReasonThreshold = "subscription_threshold"
)

// A fetchedInvoice is an invoice with the money that went back on it.
type fetchedInvoice struct {
	object schema.Fetched
	event  *schema.StripeEvent
	// returns holds those of its payments on which money went back.
	returns     []fetchedReturns
	creditNotes []schema.Fetched
	// stored is nil if Pawl does not know the invoice.
	stored *rules.Invoice
}

func invoiceObjects(invoices []fetchedInvoice) (objects []schema.Fetched) {
	for _, invoice := range invoices {
		objects = append(objects, invoice.object)
		for _, returns := range invoice.returns {
			objects = append(objects, returns.objects...)
		}
		objects = append(objects, invoice.creditNotes...)
	}
	return objects
}

// facts returns all that was read of an invoice that could be decoded.
func (f fetchedInvoice) facts() rules.Invoice {
	facts := rules.InvoiceFacts(f.event)
	for _, returns := range f.returns {
		facts.Merge(returns.facts().InvoiceFacts(f.event.Invoice.ID))
	}
	for _, note := range f.creditNotes {
		if event, _ := note.Decode(); event.CreditNote != nil {
			facts.Merge(rules.CreditNoteFacts(event))
		}
	}
	return facts
}

// fillsGaps reports whether the stored facts lack something that matters even if access is the same.
func (f fetchedInvoice) fillsGaps() bool {
	if f.event.Invoice == nil {
		return false
	}
	if slices.ContainsFunc(f.returns, func(r fetchedReturns) bool { return r.undone }) {
		return true
	}
	stored := cmp.Or(f.stored, &rules.Invoice{Bill: rules.Bill{Version: rules.FactsVersion}})
	fetched := f.facts()
	return stored.Version < rules.FactsVersion || concernsOf(stored) != concernsOf(&fetched)
}

// concerns holds what someone is told of an invoice, and what may yet add up to a refund.
type concerns struct {
	payable, notFinalized bool
	disputedCharge        string
	creditNotes           int
}

func concernsOf(i *rules.Invoice) concerns {
	c := concerns{payable: i.Payable(), notFinalized: i.NotFinalized, disputedCharge: i.Returns.OpenDispute()}
	for _, note := range i.CreditNotes {
		if !note.Void {
			c.creditNotes++
		}
	}
	return c
}

// needsEarlierInvoices reports whether access, or what someone is told, may depend on more than the latest invoice.
// For most subscriptions it does not, which keeps an import to one call for a hundred of them.
func (r reader) needsEarlierInvoices(s *schema.Subscription, latest *schema.Invoice, stored invoicesByID) bool {
	// Known alone, the invoice for an upgrade would pass for the whole period's, and its refund would revoke.
	if r.allInvoices || latest.BillingReason == billingReasonUpdate {
		return true
	}
	for id, invoice := range stored {
		unsettled := invoice.Payable() || invoice.NotFinalized || invoice.Returns.OpenDispute() != ""
		if id != latest.ID && unsettled {
			return true
		}
	}
	if rules.Final(s.Status) {
		// It gets no more invoices, so its paid time need be read only once.
		known := stored[latest.ID]
		unread := known == nil || known.Version < rules.FactsVersion
		return unread && (s.CancelReason == "payment_failed" || s.CancelReason == "payment_disputed")
	}
	// A debt, or an item that the latest invoice does not bill, is judged by what earlier invoices paid for.
	unbilled := slices.ContainsFunc(s.Items, func(item schema.Item) bool {
		return !slices.ContainsFunc(latest.Lines, func(l schema.Line) bool { return l.Price == item.Price && !l.Proration })
	})
	paysAPeriod := latest.State == schema.InvoicePaid && latest.BillingReason != billingReasonThreshold
	if unbilled || !paysAPeriod {
		return rules.Billing(s.Status) || s.PausedForFailedPayment()
	}
	for id, invoice := range stored {
		running := slices.ContainsFunc(invoice.Lines, func(l schema.Line) bool { return l.PeriodEnd > s.PeriodStart })
		mayDiffer := running && (invoice.Version < rules.FactsVersion || invoice.Reversal(r.policy).At != 0)
		if id != latest.ID && mayDiffer {
			return true
		}
	}
	return false
}

// listInvoices returns a subscription's recent invoices, and more until they reach back to since, if that is set.
// It leaves out one that the caller has.
func (r reader) listInvoices(ctx context.Context, subscription string, since schema.Time, except string) (invoices []fetchedInvoice, _ error) {
	filter := url.Values{"subscription": {subscription}, "limit": {strconv.Itoa(invoicesPerCall)}}
	for len(invoices) < maxInvoices {
		page, err := expanding(func(expand []string) ([]schema.Fetched, error) {
			filter["expand[]"] = expand
			return r.stripe.FirstPage(ctx, stripeapi.Invoice, filter)
		}, "data")
		if err != nil && !stripeapi.NotServed(err) {
			return nil, err
		}
		stored, err := r.recentInvoices(ctx, []string{subscription}, idsOf(page))
		if err != nil {
			return nil, err
		}
		for _, object := range page {
			if object.ID() == except {
				continue
			}
			invoice, err := r.readInvoice(ctx, object, stored[subscription])
			if err != nil {
				return nil, err
			}
			invoices = append(invoices, invoice)
		}
		if since == 0 || len(page) < invoicesPerCall {
			break
		}
		oldest := invoices[len(invoices)-1].event.Invoice
		if oldest == nil || oldest.Created < since {
			break
		}
		filter.Set("starting_after", page[len(page)-1].ID())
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
	invoice.stored = stored[event.Invoice.ID]
	known := cmp.Or(invoice.stored, &rules.Invoice{})
	back := known.Reversal(r.policy)
	for _, payment := range event.Invoice.Payments {
		returns, err := r.readReturns(ctx, payment, charge, back.Refunded() && len(known.CreditNotes) == 0)
		if err != nil {
			return invoice, err
		}
		if len(returns.objects) > 0 {
			invoice.returns = append(invoice.returns, returns)
		}
	}
	// An invoice does not show that a note of its was voided.
	if event.Invoice.Credited || concernsOf(known).creditNotes > 0 {
		invoice.creditNotes, err = r.stripe.FirstPage(ctx, stripeapi.CreditNote, url.Values{"invoice": {event.Invoice.ID}})
	}
	if stripeapi.NotServed(err) {
		return invoice, nil
	}
	return invoice, err
}

type invoicesByID map[string]*rules.Invoice

// storedInvoices returns the facts of all of each subscription's invoices. Every subscription gets a map.
func (s *Syncer) storedInvoices(ctx context.Context, subscriptions []string) (map[string]invoicesByID, error) {
	rows, err := s.queries.ListInvoicesOfSubscriptions(ctx, storable(subscriptions))
	if err != nil {
		return nil, fmt.Errorf("read invoices: %w", err)
	}
	return bySubscription(subscriptions, rows)
}

// recentInvoices is storedInvoices for those that are unsettled or bear on the running period, and those with the given ids.
func (s *Syncer) recentInvoices(ctx context.Context, subscriptions, ids []string) (map[string]invoicesByID, error) {
	rows, err := s.queries.ListRecentInvoices(ctx, storable(subscriptions), storable(ids))
	if err != nil {
		return nil, fmt.Errorf("read invoices: %w", err)
	}
	return bySubscription(subscriptions, rows)
}

func bySubscription[Row db.ListInvoicesOfSubscriptionsRow | db.ListRecentInvoicesRow](subscriptions []string, rows []Row) (map[string]invoicesByID, error) {
	invoices := make(map[string]invoicesByID, len(subscriptions))
	for _, id := range subscriptions {
		invoices[id] = invoicesByID{}
	}
	for _, either := range rows {
		row := db.ListRecentInvoicesRow(either)
		invoice, err := store.Facts[rules.Invoice](row.ID, row.Facts)
		if err != nil {
			return nil, err
		}
		if own := invoices[invoice.Subscription]; own != nil {
			own[row.ID] = invoice
		}
	}
	return invoices, nil
}

func idsOf(objects []schema.Fetched) []string {
	ids := make([]string, len(objects))
	for i, object := range objects {
		ids[i] = object.ID()
	}
	return ids
}
