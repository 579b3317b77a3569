package rules

import "github.com/pawl/pawl/schema"

// Terms are what Stripe says of a subscription. An entitlement shows those of the user's current one.
// The tags are the names of their columns.
type Terms struct {
	Status string `json:"status"`
	// Plan, Price, Interval, Quantity and the period are those of the main item.
	Plan     string `json:"plan"`
	Price    string `json:"price_id"`
	Interval string `json:"price_interval"`
	Quantity int64  `json:"quantity"`
	// ZeroQuantity tells a quantity of zero from none at all, as a metered price has.
	ZeroQuantity  bool        `json:"zero_quantity"`
	PeriodStart   schema.Time `json:"period_start"`
	PeriodEnd     schema.Time `json:"period_end"`
	TrialEnd      schema.Time `json:"trial_end"`
	CancelAt      schema.Time `json:"cancel_at"`
	PauseBehavior string      `json:"pause_behavior"`
}
