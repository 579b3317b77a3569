// Package billingpage answers GET /v1/users/{id}/billing and /invoices: what an
// application's billing page shows. It reads the stored facts, and asks Stripe only for prices.
package billingpage

import (
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/schema"
)

// A Page is a user's billing. All of its amounts are in the currency's smallest unit.
type Page struct {
	UserID      string       `json:"user_id"`
	Plan        *string      `json:"plan"`
	Title       *string      `json:"title"`
	HasAccess   bool         `json:"has_access"`
	AccessUntil *time.Time   `json:"access_until"`
	Reason      rules.Reason `json:"reason"`
	// Subscription is the current one, even if it has ended. OtherSubscriptions are the rest that have not.
	Subscription       *Subscription   `json:"subscription"`
	OtherSubscriptions []*Subscription `json:"other_subscriptions"`
	// UnpaidInvoices are those of all the subscriptions, the newest first.
	UnpaidInvoices []UnpaidInvoice `json:"unpaid_invoices"`
}

// A Subscription is one of the user's.
type Subscription struct {
	ID     string  `json:"id"`
	Status *string `json:"status"`
	// OwnsCustomer is false if it is billed to somebody else's Stripe customer. No PayURL is shown then.
	OwnsCustomer bool    `json:"owns_customer"`
	Items        []Item  `json:"items"`
	Currency     *string `json:"currency"`
	// PresentmentCurrency is set if Stripe converts each bill to the buyer's own currency.
	PresentmentCurrency *string `json:"presentment_currency"`
	// Amount and Interval are those of the items that renew next, at list prices.
	Amount *int64 `json:"amount"`
	Interval
	TrialEnd *time.Time `json:"trial_end"`
	RenewsAt *time.Time `json:"renews_at"`
	EndsAt   *time.Time `json:"ends_at"`

	NextPayment     *NextPayment     `json:"next_payment"`
	ScheduledChange *ScheduledChange `json:"scheduled_change"`
	PendingChange   *PendingChange   `json:"pending_change"`
	FailedPayment   *FailedPayment   `json:"failed_payment"`
	LastPayment     *Payment         `json:"last_payment"`
}

// An Interval is the length of a billing period, such as 3 months.
type Interval struct {
	Unit  *string `json:"interval"`
	Count *int64  `json:"interval_count"`
}

// A Holding is a quantity of a price. Plan is null if the plans file does not list the price.
type Holding struct {
	Plan    *string `json:"plan"`
	Title   *string `json:"title"`
	AddOn   bool    `json:"add_on"`
	PriceID string  `json:"price_id"`
	// Quantity is null for a metered price.
	Quantity *int64 `json:"quantity"`
}

// An Item is a price that a subscription bills. Its amounts are before discounts and tax.
type Item struct {
	Holding
	UnitAmount *int64 `json:"unit_amount"`
	// UnitAmounts holds that amount in each currency that the price is known to have.
	UnitAmounts map[string]int64 `json:"unit_amounts"`
	Amount      *int64           `json:"amount"`
	Interval
	PeriodEnd *time.Time `json:"period_end"`
}

// A NextPayment is the next invoice that Stripe will collect.
type NextPayment struct {
	At time.Time `json:"at"`
	// Amount is after discounts and the customer's credit. It is null if Pawl cannot know it.
	Amount *int64 `json:"amount"`
}

// A ScheduledChange is the next phase of a subscription schedule that changes the items.
type ScheduledChange struct {
	At    time.Time `json:"at"`
	Items []Holding `json:"items"`
}

// A PendingChange takes effect if its invoice is paid before it expires.
type PendingChange struct {
	Items     []Holding `json:"items"`
	ExpiresAt time.Time `json:"expires_at"`
	Debt
}

// An UnpaidInvoice has failed or fallen due, and can still be paid.
type UnpaidInvoice struct {
	ID             string `json:"id"`
	SubscriptionID string `json:"subscription_id"`
	FailedPayment
	// DueAt is null unless the invoice was sent by email.
	DueAt *time.Time `json:"due_at"`

	created schema.Time
}

// A FailedPayment is what an unpaid invoice asks for, and when Stripe will try again.
type FailedPayment struct {
	Debt
	NextAttempt *time.Time `json:"next_attempt"`
	// RestoresAccess says whether paying now brings something back, or keeps what would be lost.
	RestoresAccess bool `json:"restores_access"`
}

// A Debt is what an open invoice asks for, and where to pay it.
type Debt struct {
	AmountDue *int64  `json:"amount_due"`
	Currency  *string `json:"currency"`
	PayURL    *string `json:"pay_url"`
}

// A Payment is what was really paid for an invoice, with discounts and tax.
type Payment struct {
	Amount   int64     `json:"amount"`
	Currency *string   `json:"currency"`
	PaidAt   time.Time `json:"paid_at"`
}
