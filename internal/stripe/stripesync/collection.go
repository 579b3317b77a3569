package stripesync

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// When a subscription ends, Stripe stops collecting its open and draft invoices and, by its API reference, the customer's
// others too. Afterwards nothing tells that from a hold by the merchant, so reconciliation charges nobody, and only reports.

const (
	// oldestUnpaid is longer than Stripe retries an invoice. It keeps an adopted account's old debts out of the findings.
	oldestUnpaid = 90 * 24 * time.Hour
	// paymentPatience is how long a bank debit may take.
	paymentPatience = 14 * 24 * time.Hour
)

// An unpaidInvoice is open or a draft.
type unpaidInvoice struct {
	*schema.Invoice
	// held says that its automatic collection is off.
	held bool
	// idle says that Stripe has long planned nothing for it, as after a payment that needs 3-D Secure.
	idle bool
}

func (r *reconciliation) checkCollection(ctx context.Context) error {
	anyEnded, err := r.queries.HasCanceledSubscription(ctx)
	if err != nil || !anyEnded {
		return err
	}
	since := r.stripe.Now().Add(-oldestUnpaid).Unix()
	for _, status := range []string{"open", "draft"} {
		filter := url.Values{"status": {status}, "created[gte]": {strconv.FormatInt(since, 10)}}
		for page, err := range r.stripe.Pages(ctx, stripeapi.Invoice, filter) {
			if err != nil && !stripeapi.NotServed(err) {
				return fmt.Errorf("list the unpaid invoices: %w", err)
			}
			if err := r.noteUncollected(ctx, page); err != nil {
				return err
			}
			if len(r.uncollected) >= maxDrift {
				return nil
			}
		}
	}
	return nil
}

func (r *reconciliation) noteUncollected(ctx context.Context, page []schema.Fetched) error {
	var invoices []unpaidInvoice
	var customers []string
	for _, fetched := range page {
		event, _ := fetched.Decode()
		if event.Invoice == nil || event.Invoice.AmountDue <= 0 {
			continue
		}
		planned := max(event.Invoice.Created, event.Invoice.NextAttempt, event.Invoice.DueAt)
		invoices = append(invoices, unpaidInvoice{
			Invoice: event.Invoice,
			held:    !gjson.GetBytes(fetched.JSON, "auto_advance").Bool(),
			idle:    planned.Add(paymentPatience) < schema.TimeOf(&fetched.At),
		})
		customers = append(customers, event.Invoice.Customer)
	}
	subscriptions, err := r.queries.ListSubscriptionEnds(ctx, storable(customers))
	if err != nil {
		return fmt.Errorf("read the customers' subscriptions: %w", err)
	}
	for _, invoice := range invoices {
		i := slices.IndexFunc(subscriptions, func(s db.ListSubscriptionEndsRow) bool { return s.ID == invoice.Subscription })
		if i < 0 || rules.Kind(subscriptions[i].Kind) == rules.KindOtherProduct {
			continue
		}
		own := subscriptions[i]
		cause := invoice.stoppedBy(own, subscriptions)
		if cause == "" {
			continue
		}
		detail := fmt.Sprintf("%s has ended, and Stripe is not collecting the invoice %s of %s. Collect it in Stripe, or write it off.", cause, invoice.ID, own.ID)
		r.uncollected = append(r.uncollected, rules.Finding{Kind: rules.CollectionStopped, User: own.UserID, Subscription: own.ID, Detail: detail})
	}
	return nil
}

// stoppedBy returns the subscription whose end has left the invoice uncollected, or "" if there is nothing to report.
func (i unpaidInvoice) stoppedBy(own db.ListSubscriptionEndsRow, all []db.ListSubscriptionEndsRow) string {
	if own.EndedAt != 0 {
		stopped := i.held || i.idle
		if stopped && i.billsThePast(schema.Time(own.EndedAt)) {
			return own.ID
		}
		return ""
	}
	for _, other := range all {
		endedSince := other.CustomerID == i.Customer && schema.Time(other.EndedAt) >= i.Created
		// A draft is not among the finalized invoices that another subscription's end may stop.
		if endedSince && i.held && !i.Draft {
			return other.ID
		}
	}
	return ""
}

// billsThePast reports whether an ended subscription's invoice charges for what the customer has had: usage or, on
// its last invoice, an earlier change. An unpaid fee in advance is different, since it goes with the access that it was for.
func (i unpaidInvoice) billsThePast(endedAt schema.Time) bool {
	return slices.ContainsFunc(i.Lines, func(l schema.Line) bool {
		usage := !l.Proration && l.PeriodEnd <= i.Created
		earlierChange := l.Proration && i.Created >= endedAt
		return l.Amount > 0 && (usage || earlierChange)
	})
}
