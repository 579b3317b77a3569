package client

import (
	"context"
	"time"
)

// Billing is what a billing page shows.
type Billing struct {
	UserID      string     `json:"user_id"`
	Plan        string     `json:"plan"`
	Title       string     `json:"title"`
	HasAccess   bool       `json:"has_access"`
	AccessUntil *time.Time `json:"access_until"`
	Reason      string     `json:"reason"`
	// Subscription is the current one, even if it has ended. It is nil if there has been none.
	Subscription       *BilledSubscription  `json:"subscription"`
	OtherSubscriptions []BilledSubscription `json:"other_subscriptions"`
	// UnpaidInvoices are those of all the subscriptions, even ended ones, the newest first.
	UnpaidInvoices []UnpaidInvoice `json:"unpaid_invoices"`
}

// A BilledSubscription is a subscription with what it costs.
type BilledSubscription struct {
	ID     string `json:"id"`
	Status string `json:"status"`
	// OwnsCustomer is false if somebody else pays for it. Every PayURL is then empty.
	OwnsCustomer bool         `json:"owns_customer"`
	Items        []BilledItem `json:"items"`
	Currency     string       `json:"currency"`
	// PresentmentCurrency is set if Stripe converts each bill to the buyer's own currency.
	PresentmentCurrency string `json:"presentment_currency"`
	// NextPayment is nil if no invoice will be collected.
	NextPayment *NextPayment `json:"next_payment"`
	// Amount is what the items that renew next cost, before discounts, tax and usage.
	Amount          *int64           `json:"amount"`
	Interval        string           `json:"interval"`
	IntervalCount   *int64           `json:"interval_count"`
	TrialEnd        *time.Time       `json:"trial_end"`
	RenewsAt        *time.Time       `json:"renews_at"`
	EndsAt          *time.Time       `json:"ends_at"`
	ScheduledChange *ScheduledChange `json:"scheduled_change"`
	PendingChange   *PendingChange   `json:"pending_change"`
	FailedPayment   *FailedPayment   `json:"failed_payment"`
	LastPayment     *LastPayment     `json:"last_payment"`
}

// A NextPayment is the next invoice that Stripe will collect.
type NextPayment struct {
	At time.Time `json:"at"`
	// Amount is after discounts and credit. It is nil if Pawl cannot know it.
	Amount *int64 `json:"amount"`
}

// A Holding is a quantity of a plan or an add-on.
type Holding struct {
	Plan    string `json:"plan"`
	Title   string `json:"title"`
	AddOn   bool   `json:"add_on"`
	PriceID string `json:"price_id"`
	// Quantity is nil for a metered price.
	Quantity *int64 `json:"quantity"`
}

// A BilledItem is a Holding with what it costs.
type BilledItem struct {
	Holding
	UnitAmount *int64 `json:"unit_amount"`
	// UnitAmounts holds that amount in each currency that the price is known to have.
	UnitAmounts   map[string]int64 `json:"unit_amounts"`
	Amount        *int64           `json:"amount"`
	Interval      string           `json:"interval"`
	IntervalCount *int64           `json:"interval_count"`
	PeriodEnd     *time.Time       `json:"period_end"`
}

// A ScheduledChange is the next phase of a subscription schedule.
type ScheduledChange struct {
	At    time.Time `json:"at"`
	Items []Holding `json:"items"`
}

// A PendingChange takes effect if its invoice is paid in time.
type PendingChange struct {
	Items     []Holding `json:"items"`
	ExpiresAt time.Time `json:"expires_at"`
	AmountDue *int64    `json:"amount_due"`
	Currency  string    `json:"currency"`
	PayURL    string    `json:"pay_url"`
}

// An UnpaidInvoice has failed or fallen due, and can still be paid.
type UnpaidInvoice struct {
	ID             string `json:"id"`
	SubscriptionID string `json:"subscription_id"`
	FailedPayment
	// DueAt is nil unless the invoice was sent by email.
	DueAt *time.Time `json:"due_at"`
}

// A FailedPayment is what an unpaid invoice asks for, and when Stripe will try again.
type FailedPayment struct {
	AmountDue   *int64     `json:"amount_due"`
	Currency    string     `json:"currency"`
	PayURL      string     `json:"pay_url"`
	NextAttempt *time.Time `json:"next_attempt"`
	// RestoresAccess says whether paying now brings something back, or keeps what would be lost.
	RestoresAccess bool `json:"restores_access"`
}

// A LastPayment is what was last paid, with discounts and tax.
type LastPayment struct {
	Amount   int64     `json:"amount"`
	Currency string    `json:"currency"`
	PaidAt   time.Time `json:"paid_at"`
}

// Billing returns what a user's billing page shows. Pawl does not call Stripe for it.
func (c *Client) Billing(ctx context.Context, user string) (Billing, error) {
	return call[Billing](ctx, c, request{route: "GET /v1/users/{id}/billing", ids: []string{user}})
}
