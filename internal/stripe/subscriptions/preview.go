package subscriptions

import (
	"context"
)

// A Preview says what a change would cost now. The amounts include discounts and tax.
type Preview struct {
	// Total is negative for a credit. AmountDue is what is left to pay after the customer's balance.
	Total         int64  `json:"total"`
	AmountDue     int64  `json:"amount_due"`
	Currency      string `json:"currency"`
	DropsSchedule bool   `json:"drops_schedule"`
}

// PreviewItem returns what SetItem would cost, and changes nothing.
func (c *Changer) PreviewItem(ctx context.Context, target Target, item Item) (Preview, error) {
	r, err := c.newItemRequest(ctx, target.User, item)
	if err != nil {
		return Preview{}, err
	}
	if err := r.chooseSubscription(ctx, target.Subscription); err != nil {
		return Preview{}, err
	}
	s, edits, err := r.prepare(ctx)
	if err != nil {
		return Preview{}, err
	}
	return r.cost(ctx, s, edits)
}

func (r *itemRequest) cost(ctx context.Context, s *subscription, edits []edit) (Preview, error) {
	answer := Preview{Currency: s.Currency, DropsSchedule: r.dropsSchedule(s, edits)}
	if len(edits) == 0 {
		return answer, nil
	}
	params := encode("subscription_details[items]", edits)
	if r.removesAll(s, edits) {
		clear(params)
		params.Set("subscription_details[cancel_now]", "true")
	}
	params.Set("subscription", s.ID)
	params.Set("subscription_details[proration_behavior]", invoiceAtOnce)
	invoice, err := r.stripe.PreviewInvoice(ctx, params)
	if err != nil {
		return Preview{}, err
	}
	// For a change that brings no invoice of its own, as during a trial, Stripe shows the next renewal's.
	if invoice.Created < s.firstPeriodEnd() {
		answer.Total = invoice.Total
		answer.AmountDue = invoice.AmountDue
	}
	return answer, nil
}
