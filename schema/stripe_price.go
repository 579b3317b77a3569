package schema

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// wirePrice is a price or its forerunner, a plan, either whole or as an id.
type wirePrice struct {
	ID            ref         `json:"id"`
	LookupKey     string      `json:"lookup_key"`
	Product       ref         `json:"product"`
	Interval      string      `json:"interval"`
	IntervalCount int         `json:"interval_count"`
	Currency      shownText   `json:"currency"`
	UnitAmount    shownNumber `json:"unit_amount"`
	Packaged      present     `json:"transform_quantity"`
	UsageType     shownText   `json:"usage_type"`
	Recurring     struct {
		UsageType     shownText `json:"usage_type"`
		Interval      string    `json:"interval"`
		IntervalCount int       `json:"interval_count"`
	} `json:"recurring"`
}

func (p *wirePrice) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	type whole wirePrice
	if dec.PeekKind() == '"' {
		return json.UnmarshalDecode(dec, &p.ID)
	}
	return json.UnmarshalDecode(dec, (*whole)(p))
}

func (p wirePrice) metered() bool { return cmp.Or(p.Recurring.UsageType, p.UsageType) == "metered" }

func priceOf(price, plan wirePrice) Item {
	return Item{
		Price:     string(cmp.Or(price.ID, plan.ID)),
		LookupKey: label(price.LookupKey),
		Product:   string(cmp.Or(price.Product, plan.Product)),
		Interval:  label(cmp.Or(price.Recurring.Interval, plan.Interval)),
	}
}

// setCost notes what the item costs in a subscription that is billed in the given currency. A price
// shows only its default currency's amount, none if it is tiered, and a package's if it sells packages.
func (i *Item) setCost(price, plan wirePrice, currency shownText) {
	if count := cmp.Or(price.Recurring.IntervalCount, plan.IntervalCount); count > 1 {
		i.IntervalCount = int64(count)
	}
	soldByTheUnit := price.UnitAmount.known && !bool(price.Packaged)
	if soldByTheUnit && price.Currency == currency {
		i.UnitAmount = price.UnitAmount.value
		i.PerUnit = true
	}
}
