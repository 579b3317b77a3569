package schema

import (
	"cmp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// wirePrice is a price or its forerunner, a plan, either whole or as an id.
type wirePrice struct {
	ID            ref    `json:"id"`
	LookupKey     string `json:"lookup_key"`
	Product       ref    `json:"product"`
	Interval      string `json:"interval"`
	IntervalCount int    `json:"interval_count"`
	Recurring     struct {
		Interval      string `json:"interval"`
		IntervalCount int    `json:"interval_count"`
	} `json:"recurring"`
}

func (p *wirePrice) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	type whole wirePrice
	if dec.PeekKind() == '"' {
		return json.UnmarshalDecode(dec, &p.ID)
	}
	return json.UnmarshalDecode(dec, (*whole)(p))
}

func priceOf(price, plan wirePrice) Item {
	return Item{
		Price:     string(cmp.Or(price.ID, plan.ID)),
		LookupKey: label(price.LookupKey),
		Product:   string(cmp.Or(price.Product, plan.Product)),
		Interval:  label(cmp.Or(price.Recurring.Interval, plan.Interval)),
	}
}
