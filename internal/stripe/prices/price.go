package prices

import (
	"cmp"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// A Price is a Stripe price as a pricing page needs it.
type Price struct {
	ID        string  `json:"id"`
	LookupKey *string `json:"lookup_key"`
	Product   string  `json:"product"`
	Currency  string  `json:"currency"`
	// UnitAmount is in the currency's smallest unit, and null for a tiered price.
	UnitAmount *int64 `json:"unit_amount"`
	// UnitAmounts holds that amount in each currency that the price has.
	UnitAmounts map[string]*int64 `json:"unit_amounts"`
	// Interval is empty for a one-time price.
	Interval      string `json:"interval"`
	IntervalCount int64  `json:"interval_count"`
	Metered       bool   `json:"metered"`
	OneTime       bool   `json:"one_time"`

	archived bool
	// packaged says that its amounts are those of a package of units.
	packaged bool
}

// Sells reports whether the price can be used to buy a plan: it is active and, unless the plan has one_time, recurring.
func (p Price) Sells(plan rules.Plan) bool {
	fits := !p.OneTime || plan.OneTime != 0
	return fits && !p.archived
}

// In returns the price as a buyer who pays in a currency is charged it. If it lacks that currency, it stays in its own.
func (p Price) In(currency string) Price {
	if amount, ok := p.UnitAmounts[currency]; ok {
		p.Currency = currency
		p.UnitAmount = amount
	}
	return p
}

// HasName reports whether a name is the price's id or its lookup key.
func (p Price) HasName(name string) bool {
	if p.LookupKey != nil && *p.LookupKey == name {
		return true
	}
	return p.ID == name
}

// Item returns the names by which the plans file can list the price.
func (p Price) Item() schema.Item {
	return schema.Item{Price: p.ID, LookupKey: *cmp.Or(p.LookupKey, new(string)), Product: p.Product}
}

func readPrice(fetched schema.Fetched) (Price, error) {
	wire, err := stripeapi.Read[struct {
		ID         string    `json:"id"`
		LookupKey  string    `json:"lookup_key"`
		Product    string    `json:"product"`
		Currency   string    `json:"currency"`
		UnitAmount *int64    `json:"unit_amount"`
		Active     *bool     `json:"active"`
		Type       string    `json:"type"`
		Package    *struct{} `json:"transform_quantity"`
		Recurring  struct {
			Interval      string `json:"interval"`
			IntervalCount int64  `json:"interval_count"`
			UsageType     string `json:"usage_type"`
		} `json:"recurring"`
		CurrencyOptions map[string]struct {
			UnitAmount *int64 `json:"unit_amount"`
		} `json:"currency_options"`
	}](fetched)
	if err != nil {
		return Price{}, err
	}
	amounts := map[string]*int64{wire.Currency: wire.UnitAmount}
	for currency, option := range wire.CurrencyOptions {
		amounts[currency] = option.UnitAmount
	}
	return Price{
		ID:            wire.ID,
		LookupKey:     rules.OrNil(wire.LookupKey),
		Product:       wire.Product,
		Currency:      wire.Currency,
		UnitAmount:    wire.UnitAmount,
		UnitAmounts:   amounts,
		Interval:      wire.Recurring.Interval,
		IntervalCount: max(wire.Recurring.IntervalCount, 1),
		Metered:       wire.Recurring.UsageType == "metered",
		OneTime:       wire.Type == "one_time",
		archived:      wire.Active != nil && !*wire.Active,
		packaged:      wire.Package != nil,
	}, nil
}
