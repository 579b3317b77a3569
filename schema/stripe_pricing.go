package schema

import (
	"cmp"
	"slices"

	"github.com/tidwall/gjson"
)

// Pricing is what sets a subscription's bills apart from its list prices. It is only shown, and no access depends on it.
type Pricing struct {
	// Discounts holds the ids of its discounts, and of its items'.
	Discounts []string `json:"discounts,omitempty"`
	// Taxed reports that Stripe Tax or a tax rate applies.
	Taxed bool `json:"taxed,omitzero"`
	// Presentment is the currency that Adaptive Pricing converts each bill to.
	Presentment string `json:"presentment,omitzero"`
}

// Equal reports whether two pricings, either of which may be nil, are the same.
func (p *Pricing) Equal(other *Pricing) bool {
	if p == nil || other == nil {
		return p == other
	}
	return p.Taxed == other.Taxed && p.Presentment == other.Presentment && slices.Equal(p.Discounts, other.Discounts)
}

// A Discount is a coupon that was put on a subscription. Its JSON form is how Pawl stores it.
type Discount struct {
	PercentOff float64 `json:"percent_off,omitzero"`
	// AmountOff is in Currency.
	AmountOff int64  `json:"amount_off,omitzero"`
	Currency  string `json:"currency,omitzero"`
	// Once reports that one invoice uses it up.
	Once  bool `json:"once,omitzero"`
	Start Time `json:"start,omitzero"`
	End   Time `json:"end,omitzero"`
}

// wireDiscounts is a discount or a list of them. From basil on, an event has only their ids.
type wireDiscounts struct {
	ids   []string
	terms map[string]Discount
}

func (w *wireDiscounts) UnmarshalJSON(raw []byte) error {
	*w = wireDiscounts{}
	for _, discount := range gjson.ParseBytes(raw).Array() {
		id := cmp.Or(discount.Str, discount.Get("id").Str)
		if CheckID(id) != nil {
			// The oldest versions give a discount no id. It still keeps the list price from being promised.
			w.ids = append(w.ids, "unnamed")
			continue
		}
		w.ids = append(w.ids, id)
		w.readTerms(id, discount)
	}
	return nil
}

func (w *wireDiscounts) readTerms(id string, discount gjson.Result) {
	coupon := discount.Get("coupon")
	if !coupon.IsObject() {
		coupon = discount.Get("source.coupon")
	}
	terms := Discount{
		PercentOff: min(coupon.Get("percent_off").Num, 100),
		AmountOff:  coupon.Get("amount_off").Int(),
		Currency:   label(coupon.Get("currency").Str),
		Once:       coupon.Get("duration").Str == "once",
		Start:      Time(discount.Get("start").Int()),
		End:        Time(discount.Get("end").Int()),
	}
	takesOff := terms.PercentOff > 0 || terms.AmountOff > 0
	if !takesOff || terms.PercentOff < 0 {
		return
	}
	if w.terms == nil {
		w.terms = map[string]Discount{}
	}
	w.terms[id] = terms
}

// wirePresentment is the currency in presentment_details.
type wirePresentment string

func (p *wirePresentment) UnmarshalJSON(raw []byte) error {
	*p = wirePresentment(label(gjson.GetBytes(raw, "presentment_currency").Str))
	return nil
}

// taxApplies reads automatic_tax, a list of tax rates or a percentage.
type taxApplies bool

func (t *taxApplies) UnmarshalJSON(raw []byte) error {
	value := gjson.ParseBytes(raw)
	*t = taxApplies(value.Get("enabled").Bool() || value.Get("0").Exists() || value.Num > 0)
	return nil
}

// pricing returns the subscription's pricing, and the terms of those of its own discounts that it spells out.
func (w wireSubscription) pricing() (*Pricing, map[string]Discount) {
	p := &Pricing{
		Discounts:   slices.Concat(w.Discount.ids, w.Discounts.ids),
		Taxed:       bool(w.AutomaticTax || w.TaxRates || w.TaxPercent),
		Presentment: string(w.Presentment),
	}
	for _, item := range w.Items.Data {
		p.Discounts = append(p.Discounts, item.Discounts.ids...)
		p.Taxed = p.Taxed || bool(item.TaxRates)
	}
	p.Discounts = slices.Compact(slices.Sorted(slices.Values(p.Discounts)))
	if w.Discounts.terms != nil {
		return p, w.Discounts.terms
	}
	return p, w.Discount.terms
}
