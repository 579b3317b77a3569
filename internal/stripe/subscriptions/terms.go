package subscriptions

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// terms are what a phase or an item holds that Pawl only hands back to Stripe, such as tax rates and discounts.
// A key is the end of a parameter's name: "[automatic_tax][enabled]".
type terms map[string]string

// The fields that Stripe both shows and takes.
var (
	itemFields  = []string{"billing_thresholds", "discounts", "metadata", "tax_rates"}
	phaseFields = []string{
		"add_invoice_items", "application_fee_percent", "automatic_tax", "billing_cycle_anchor", "billing_thresholds",
		"collection_method", "currency", "default_payment_method", "default_tax_rates", "description", "discounts",
		"invoice_settings", "metadata", "on_behalf_of", "pause_collection", "proration_behavior", "transfer_data", "trial_end",
	}
)

func (t terms) encode(into url.Values, prefix string) {
	for key, value := range t {
		into.Set(prefix+key, value)
	}
}

func (t terms) only(fields ...string) terms {
	return t.where(func(field string) bool { return slices.Contains(fields, field) })
}

func (t terms) without(fields ...string) terms {
	return t.where(func(field string) bool { return !slices.Contains(fields, field) })
}

func (t terms) where(wanted func(field string) bool) terms {
	kept := terms{}
	for key, value := range t {
		field, _, _ := strings.Cut(strings.TrimPrefix(key, "["), "]")
		if wanted(field) {
			kept[key] = value
		}
	}
	return kept
}

// with returns the terms with one field as the others have it.
func (t terms) with(field string, others terms) terms {
	merged := t.without(field)
	maps.Copy(merged, others.only(field))
	return merged
}

// A termsReader turns what Stripe shows into what it takes.
type termsReader struct {
	// begun says of each discount that has begun, by its id, whether the subscription still has it.
	begun map[string]bool
}

func (r termsReader) read(object gjson.Result, fields ...string) terms {
	t := terms{}
	for _, field := range fields {
		r.flatten(t, "["+field+"]", object.Get(field))
	}
	return t
}

func (r termsReader) flatten(into terms, key string, value gjson.Result) {
	expanded := value.Get("object").Exists() && !strings.HasSuffix(key, "[metadata]")
	switch {
	case value.Type == gjson.Null || key == "[automatic_tax][disabled_reason]":
	case value.IsArray() && strings.HasSuffix(key, "[discounts]"):
		r.flattenDiscounts(into, key, value.Array())
	case value.IsArray():
		for i, element := range value.Array() {
			r.flatten(into, fmt.Sprintf("%s[%d]", key, i), element)
		}
	case !value.IsObject():
		into[key] = value.String()
	case expanded:
		into[key] = idOf(value)
	default:
		for name, member := range value.Map() {
			r.flatten(into, key+"["+name+"]", member)
		}
	}
}

// flattenDiscounts names a running discount by its id, since its coupon would start it again. It leaves out one that is over.
func (r termsReader) flattenDiscounts(into terms, key string, discounts []gjson.Result) {
	n := 0
	for _, discount := range discounts {
		id := discountID(discount)
		running, begun := r.begun[id]
		if begun && !running {
			continue
		}
		element := fmt.Sprintf("%s[%d]", key, n)
		n++
		code := idOf(discount.Get("promotion_code"))
		coupon := idOf(discount.Get("coupon"))
		switch {
		case running || cmp.Or(code, coupon) == "":
			into[element+"[discount]"] = id
		case code != "":
			into[element+"[promotion_code]"] = code
		default:
			into[element+"[coupon]"] = coupon
		}
	}
}

// note records the discounts of a subscription or a phase, and those of its items.
func (r termsReader) note(object, items gjson.Result, running bool) {
	for _, holder := range append(items.Array(), object) {
		for _, discount := range holder.Get("discounts").Array() {
			id := discountID(discount)
			if id != "" {
				r.begun[id] = r.begun[id] || running
			}
		}
	}
}

// discountID reads a discount as a subscription shows it, or as a phase does.
func discountID(discount gjson.Result) string {
	return cmp.Or(idOf(discount), idOf(discount.Get("discount")))
}

// idOf reads a reference, expanded or not.
func idOf(reference gjson.Result) string { return cmp.Or(reference.Str, reference.Get("id").Str) }
