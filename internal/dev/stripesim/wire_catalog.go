package stripesim

import (
	"cmp"

	"github.com/go-json-experiment/json/jsontext"
)

type wireProduct struct {
	ID       string `json:"id"`
	Object   string `json:"object"`
	Name     string `json:"name"`
	Active   bool   `json:"active"`
	Livemode bool   `json:"livemode"`
}

func (p Product) wire(v view) any {
	return wireProduct{ID: p.ID, Object: "product", Name: p.Name, Active: !p.Archived, Livemode: v.live}
}

type wireRecurring struct {
	Interval      Interval `json:"interval"`
	IntervalCount int      `json:"interval_count"`
	Meter         text     `json:"meter"`
	UsageType     string   `json:"usage_type"`
}

type wireTier struct {
	Flat   *int64 `json:"flat_amount"`
	Amount int64  `json:"unit_amount"`
	UpTo   *int64 `json:"up_to"`
}

type wireCurrencyOption struct {
	Amount int64 `json:"unit_amount"`
}

type wirePrice struct {
	ID         string                        `json:"id"`
	Object     string                        `json:"object"`
	Active     bool                          `json:"active"`
	Created    stamp                         `json:"created"`
	Currency   string                        `json:"currency"`
	Livemode   bool                          `json:"livemode"`
	LookupKey  text                          `json:"lookup_key"`
	Product    any                           `json:"product"`
	Recurring  *wireRecurring                `json:"recurring"`
	Type       string                        `json:"type"`
	UnitAmount *int64                        `json:"unit_amount"`
	Scheme     string                        `json:"billing_scheme"`
	TiersMode  text                          `json:"tiers_mode"`
	Tiers      []wireTier                    `json:"tiers,omitzero"`
	Currencies map[string]wireCurrencyOption `json:"currency_options,omitzero"`
	Rest       jsontext.Value                `json:",embed"`
}

func (p Price) wire(v view) any {
	w := wirePrice{
		ID: p.ID, Object: "price", Active: !p.Archived, Created: stampOf(p.Created), Currency: currency, Livemode: v.live,
		LookupKey: text(p.LookupKey), Product: v.link("product", p.Product),
		Type: p.kind(), UnitAmount: &p.Amount, Scheme: "per_unit", Rest: v.rest(restOfPrice),
	}
	if p.Interval != OneTime {
		w.Recurring = &wireRecurring{p.Interval, 1, text(p.Meter), p.usageType()}
	}
	if p.Tiers != nil {
		w.UnitAmount = nil
		w.Scheme = "tiered"
		w.TiersMode = cmp.Or(when[text](p.Volume, "volume"), "graduated")
	}
	if _, asked := v.into("tiers"); asked {
		for _, tier := range p.Tiers {
			w.Tiers = append(w.Tiers, wireTier{orNull(tier.Flat), tier.Amount, orNull(tier.UpTo)})
		}
	}
	if _, asked := v.into("currency_options"); asked {
		w.Currencies = map[string]wireCurrencyOption{currency: {p.Amount}}
		for code, amount := range p.Currencies {
			w.Currencies[code] = wireCurrencyOption{amount}
		}
	}
	return w
}

func (p Price) usageType() string { return cmp.Or(when(p.metered(), "metered"), "licensed") }

func (p Price) kind() string {
	if p.Interval == OneTime {
		return "one_time"
	}
	return "recurring"
}

// wirePlan is the older view of a price, which Stripe still sends beside it.
type wirePlan struct {
	ID       string         `json:"id"`
	Object   string         `json:"object"`
	Amount   int64          `json:"amount"`
	Currency string         `json:"currency"`
	Interval Interval       `json:"interval"`
	Product  any            `json:"product"`
	Usage    string         `json:"usage_type"`
	Rest     jsontext.Value `json:",embed"`
}

func (v view) plan(p Price) *wirePlan {
	v, asked := v.into("plan")
	if !v.fullSize && !asked {
		return nil
	}
	return &wirePlan{
		ID: p.ID, Object: "plan", Amount: p.Amount, Currency: currency, Interval: p.Interval,
		Product: v.link("product", p.Product), Usage: p.usageType(), Rest: v.rest(restOfPlan),
	}
}

type wireCoupon struct {
	ID         string         `json:"id"`
	Object     string         `json:"object"`
	AmountOff  *int64         `json:"amount_off"`
	Currency   text           `json:"currency"`
	Duration   CouponDuration `json:"duration"`
	Months     *int           `json:"duration_in_months"`
	PercentOff *float64       `json:"percent_off"`
	Valid      bool           `json:"valid"`
}

func (c Coupon) wire(view) any {
	return wireCoupon{
		ID: c.ID, Object: "coupon", AmountOff: orNull(c.AmountOff), Currency: when[text](c.AmountOff > 0, currency),
		Duration: c.Duration, Months: orNull(c.Months), PercentOff: orNull(c.PercentOff), Valid: true,
	}
}

// wireCouponSource is where a coupon is named from clover on.
type wireCouponSource struct {
	Coupon any    `json:"coupon"`
	Type   string `json:"type"`
}

// wireIn writes a coupon that is part of another object. Before clover it is in that object's own field, and otherwise in a source.
func (c Coupon) wireIn(v view, field string) (whole any, source *wireCouponSource) {
	if v.version < cloverVersion {
		return c.wire(v), nil
	}
	v, _ = v.into(field)
	if _, asked := v.into("coupon"); asked {
		return nil, &wireCouponSource{c.wire(v), "coupon"}
	}
	return nil, &wireCouponSource{c.ID, "coupon"}
}

type wirePromotionCode struct {
	ID        string            `json:"id"`
	Object    string            `json:"object"`
	Active    bool              `json:"active"`
	Code      string            `json:"code"`
	Coupon    any               `json:"coupon,omitzero"`
	Promotion *wireCouponSource `json:"promotion,omitzero"`
}

func (p PromotionCode) wire(v view) any {
	w := wirePromotionCode{ID: p.ID, Object: "promotion_code", Active: !p.Inactive, Code: p.Code}
	w.Coupon, w.Promotion = p.Coupon.wireIn(v, "promotion")
	return w
}

type wireDiscount struct {
	ID            string            `json:"id"`
	Object        string            `json:"object"`
	Coupon        any               `json:"coupon,omitzero"`
	End           stamp             `json:"end"`
	PromotionCode text              `json:"promotion_code"`
	Source        *wireCouponSource `json:"source,omitzero"`
	Start         stamp             `json:"start"`
}

func (d Discount) wire(v view) any {
	w := wireDiscount{ID: d.ID, Object: "discount", End: stampOf(d.End), PromotionCode: text(d.PromotionCode), Start: stampOf(d.Start)}
	w.Coupon, w.Source = d.Coupon.wireIn(v, "source")
	return w
}

func (d Discount) ids() []string { return when(d.ID != "", []string{d.ID}) }

// wireList writes the discounts of an object: their ids, unless the reader expands them.
func (d Discount) wireList(v view) []any {
	v, asked := v.into("discounts")
	switch {
	case d.ID == "":
		return nil
	case asked:
		return []any{d.wire(v)}
	}
	return []any{d.ID}
}

type wireTaxRate struct {
	ID         string  `json:"id"`
	Object     string  `json:"object"`
	Inclusive  bool    `json:"inclusive"`
	Percentage float64 `json:"percentage"`
}

func (r TaxRate) wire(view) any {
	return wireTaxRate{ID: r.ID, Object: "tax_rate", Percentage: r.Percent}
}

func wireTaxRates(v view, rates []TaxRate) (all []any) {
	for _, rate := range rates {
		all = append(all, rate.wire(v))
	}
	return all
}
