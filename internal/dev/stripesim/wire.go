package stripesim

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
)

const currency = "usd"

// The API versions at which something changes. They sort as text.
const (
	basilVersion    = "2025-03-31"
	flexibleVersion = "2025-06-30" // Flexible billing mode can be asked for.
	cloverVersion   = "2025-09-30" // It is the default.
	endiveVersion   = "2026-09-30"
)

// view is how objects are written for one reader.
type view struct {
	shape    Shape
	fullSize bool
	live     bool
	cutAt    *int // How many entries an embedded list shows.

	invoiceSite string

	// The rest is set only for answers of the API.
	account *Account
	version string   // As the request names it.
	expand  []string // Dotted paths, relative to the object being written.
	baseURL string
}

// into returns the view of a field's object, and whether the reader asked to expand it.
func (v view) into(field string) (view, bool) {
	paths := v.expand
	v.expand = nil
	asked := false
	for _, path := range paths {
		if head, rest, _ := strings.Cut(path, "."); head == field {
			asked = true
			v.expand = append(v.expand, rest)
		}
	}
	return v, asked
}

// link writes a field that names another object: null, its id, or the object itself if the reader asked.
func (v view) link(field, id string) any {
	inner, asked := v.into(field)
	if !asked || id == "" {
		return text(id)
	}
	a := v.account
	switch field {
	case "customer":
		return a.customers.get(id).wire(inner)
	case "subscription":
		return a.subscriptions.get(id).wire(inner)
	case "invoice", "latest_invoice":
		return a.invoices.get(id).wire(inner)
	case "charge", "latest_charge":
		return a.charges.get(id).wire(inner)
	case "payment_intent":
		return a.payments.get(id).wire(inner)
	case "dispute":
		return a.disputes.get(id).wire(inner)
	case "schedule":
		return a.schedules.get(id).wire(inner)
	default:
		return cmp.Or(a.products.get(id), &Product{ID: id, Name: id}).wire(inner)
	}
}

// oldLink is a link that basil removed.
func (v view) oldLink(field, id string) any {
	if v.shape == Basil {
		return nil
	}
	return v.link(field, id)
}

func (v view) rest(fields jsontext.Value) jsontext.Value {
	if v.fullSize {
		return fields
	}
	return nil
}

// expandable maps an object's kind and field to the kind that the field expands to.
// Parts of an object that only lead to such a field are listed as kinds too.
var expandable = map[string]map[string]string{
	"subscription":        {"customer": "customer", "latest_invoice": "invoice", "items": "list of subscription_item", "plan": "price", "discounts": "discount", "schedule": "subscription_schedule"},
	"discount":            {"source": "source"},
	"promotion_code":      {"promotion": "source"},
	"source":              {"coupon": "coupon"},
	"subscription_item":   {"price": "price", "plan": "price"},
	"price":               {"product": "product", "tiers": "tiers", "currency_options": "currency_options"},
	"invoice":             {"customer": "customer", "subscription": "subscription", "charge": "charge", "payment_intent": "payment_intent", "payments": "list of invoice_payment", "lines": "list of line_item"},
	"line_item":           {"price": "price"},
	"invoice_payment":     {"invoice": "invoice", "payment": "payment"},
	"payment":             {"payment_intent": "payment_intent"},
	"payment_intent":      {"customer": "customer", "invoice": "invoice", "latest_charge": "charge"},
	"charge":              {"customer": "customer", "invoice": "invoice", "payment_intent": "payment_intent", "dispute": "dispute", "refunds": "list of refund"},
	"credit_note":         {"customer": "customer", "invoice": "invoice"},
	"refund":              {"charge": "charge", "payment_intent": "payment_intent"},
	"dispute":             {"charge": "charge", "payment_intent": "payment_intent"},
	"checkout.session":    {"customer": "customer", "subscription": "subscription", "invoice": "invoice", "payment_intent": "payment_intent", "line_items": "list of item"},
	"item":                {"price": "price"},
	"configuration":       {"features": "features"},
	"features":            {"subscription_update": "subscription_update"},
	"subscription_update": {"products": "products"},
}

var absentFrom = map[Shape][]string{
	Basil:       {"invoice.subscription", "invoice.charge", "invoice.payment_intent", "line_item.price", "charge.invoice", "payment_intent.invoice"},
	BeforeBasil: {"invoice.payments"},
}

func (v view) checkExpansions(root string) error {
	for _, path := range v.expand {
		fields := strings.Split(path, ".")
		if len(fields) > 4 {
			return refuse("You cannot expand more than 4 levels of a property. Property: %s", path).about("expand")
		}
		kind := root
		for _, field := range fields {
			next := expandable[kind][field]
			if element, isList := strings.CutPrefix(kind, "list of "); isList && field == "data" {
				next = element
			}
			if next == "" || slices.Contains(absentFrom[v.shape], kind+"."+field) {
				return refuse("This property cannot be expanded (%s).", path).about("expand")
			}
			kind = next
		}
	}
	return nil
}

type wireList struct {
	Object     string `json:"object"`
	Data       []any  `json:"data"`
	HasMore    bool   `json:"has_more"`
	TotalCount int    `json:"total_count,omitzero"`
	URL        string `json:"url"`
}

// embedded writes a list inside another object. Stripe shows the first ten entries.
func embedded[T any](v view, field, url string, entries []T, write func(view, T) any) *wireList {
	shown := min(len(entries), 10)
	if v.cutAt != nil {
		shown = min(shown, *v.cutAt)
	}
	v, _ = v.into(field)
	v, _ = v.into("data")
	list := &wireList{Object: "list", HasMore: shown < len(entries), TotalCount: len(entries), URL: url}
	for _, entry := range entries[:shown] {
		list.Data = append(list.Data, write(v, entry))
	}
	return list
}

// text is a string that is null when empty.
type text string

func (t text) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if t == "" {
		return encoder.WriteToken(jsontext.Null)
	}
	return encoder.WriteToken(jsontext.String(string(t)))
}

// stamp is a Unix time that is null when zero.
type stamp int64

func stampOf(t time.Time) stamp {
	if t.IsZero() {
		return 0
	}
	return stamp(t.Unix())
}

func (s stamp) MarshalJSONTo(encoder *jsontext.Encoder) error {
	if s == 0 {
		return encoder.WriteToken(jsontext.Null)
	}
	return encoder.WriteToken(jsontext.Int(int64(s)))
}

// when returns value if the condition holds, else the zero value.
func when[T any](condition bool, value T) T {
	if condition {
		return value
	}
	var zero T
	return zero
}

// orNull is for a number that Stripe leaves null where it does not apply.
func orNull[T int | int64 | float64](n T) *T { return when(n != 0, &n) }

// was returns the old value for previous_attributes, or nil if it did not change.
func was[T comparable](before, after T) *T { return when(before != after, &before) }

// metadataChanges holds only the keys that changed; a new key's old value is null.
func metadataChanges(before, after Metadata) *map[string]text {
	changes := map[string]text{}
	for _, side := range []Metadata{before, after} {
		for key := range side {
			if before[key] != after[key] {
				changes[key] = text(before[key])
			}
		}
	}
	return when(len(changes) > 0, &changes)
}
