package explain

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// An Event is a Stripe event and what became of it.
type Event struct {
	ID    string `json:"id"`
	Type  string `json:"type"`
	About string `json:"about"`
	// Says is the gist of the payload, while that is kept.
	Says       string         `json:"says"`
	Outcome    schema.Outcome `json:"outcome"`
	Detail     string         `json:"detail"`
	Source     string         `json:"source"`
	CreatedAt  *time.Time     `json:"created_at"`
	ReceivedAt time.Time      `json:"received_at"`
	// Payload is set only for the event that was asked about, while it is kept.
	Payload string `json:"payload,omitempty"`

	// decoded is what the payload says, while that is kept.
	decoded schema.StripeEvent
}

// NewestEvents returns the events that were consumed last, the newest first.
func NewestEvents(ctx context.Context, q *db.Queries, count int32) (events []Event, err error) {
	rows, err := q.ListNewestStripeEvents(ctx, count)
	for _, row := range rows {
		event, _ := eventOf(row)
		events = append(events, event)
	}
	return events, err
}

func (in *inquiry) readEvents(ctx context.Context) error {
	rows, err := in.q.FindStripeEvents(ctx, in.Subjects, in.ID, maxEvents+1)
	if err != nil {
		return fmt.Errorf("read events: %w", err)
	}
	for _, row := range slices.Backward(cut(in, "events", rows, maxEvents)) {
		event, payload := eventOf(row)
		in.Events = append(in.Events, event)
		if row.ID == in.ID {
			event.Payload = string(payload)
			in.Event = &event
		}
	}
	slices.SortStableFunc(in.Events, func(a, b Event) int { return a.When().Compare(*b.When()) })
	return nil
}

// When returns when Stripe created the event or, if that is not known, when it came.
func (e Event) When() *time.Time { return cmp.Or(e.CreatedAt, &e.ReceivedAt) }

func eventOf(row db.PawlStripeEvent) (Event, []byte) {
	payload, _ := s2.Decode(nil, row.Payload)       // A pruned one gives nothing.
	decoded, _ := schema.DecodeStripeEvent(payload) // The event's detail has the error.
	return Event{
		ID: row.ID, Type: row.Type, About: row.About, Says: gist(decoded), Outcome: schema.Outcome(row.Outcome), Detail: row.Detail,
		Source: row.Source, CreatedAt: row.CreatedAt, ReceivedAt: row.ReceivedAt, decoded: decoded,
	}, payload
}

func gist(e schema.StripeEvent) string {
	switch {
	case e.Subscription != nil:
		text := fmt.Sprintf("%s, period ends %s", e.Subscription.Status, e.Subscription.PeriodEnd)
		if e.Subscription.CancelAt != 0 || e.Subscription.CancelAtPeriodEnd {
			text += ", set to cancel"
		}
		return text
	case e.Invoice != nil && e.Invoice.State == schema.InvoicePaid:
		return fmt.Sprintf("%s paid, %s, for the period to %s", e.Invoice.ID, Money(e.Invoice.AmountPaid, e.Invoice.Currency), e.Invoice.PeriodEnd)
	case e.Invoice != nil && e.Invoice.Failed:
		return fmt.Sprintf("%s failed, next attempt %s", e.Invoice.ID, e.Invoice.NextAttempt)
	case e.Invoice != nil && e.Invoice.NotFinalized:
		return e.Invoice.ID + " could not be finalized"
	case e.Invoice != nil:
		return fmt.Sprintf("%s %s", e.Invoice.ID, e.Invoice.State)
	case e.InvoicePayment != nil:
		return "a payment of " + e.InvoicePayment.Invoice
	case e.Checkout != nil:
		return fmt.Sprintf("%s %s", e.Checkout.ID, e.Checkout.State)
	case e.CreditNote != nil && e.CreditNote.Void:
		return fmt.Sprintf("credit note on %s: void", e.CreditNote.Invoice)
	case e.CreditNote != nil:
		return fmt.Sprintf("credit note on %s: money sent back outside Stripe", e.CreditNote.Invoice)
	case e.Purchase != nil && e.Purchase.Metadata["plan"] == "":
		return fmt.Sprintf("%s %s, through a Payment Link", e.Purchase.ID, e.Purchase.State)
	case e.Purchase != nil:
		return fmt.Sprintf("%s %s, a one-time purchase of %s", e.Purchase.ID, e.Purchase.State, e.Purchase.Metadata["plan"])
	case e.Refund != nil:
		return fmt.Sprintf("refund of %s: %s", e.Refund.Charge, e.Refund.Status)
	case e.Charge != nil && e.Charge.RefundedInFull:
		return e.Charge.ID + " refunded in full"
	case e.Charge != nil:
		return fmt.Sprintf("%s partly refunded, %s so far", e.Charge.ID, Money(e.Charge.AmountRefunded, e.Charge.Currency))
	case e.Dispute != nil:
		return fmt.Sprintf("dispute of %s: %s", e.Dispute.Charge, e.Dispute.Status)
	case e.Related != nil:
		return "a thin event about " + e.Related.ID
	}
	return ""
}
