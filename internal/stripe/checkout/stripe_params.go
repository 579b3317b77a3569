package checkout

import (
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/httpjson"
)

const (
	maxParams     = 500
	maxParamDepth = 8
)

// quantityLabel tells events and fetches how many of a credit pack were sold.
const quantityLabel = "metadata[" + rules.QuantityKey + "]"

// reserved are the parameters that Pawl sets, and those that would get round it:
// after_expiration lets a session that Pawl has closed be revived and paid.
var reserved = []string{
	"mode", "customer", "customer_account", "customer_email", "success_url", "cancel_url", "return_url", "ui_mode",
	"expires_at", "after_expiration", "expand", quantityLabel,
	"subscription_data[trial_period_days]", "subscription_data[trial_end]", "subscription_data[trial_from_plan]",
}

// flatten writes stripe_params as Stripe's API takes them. None may touch a reserved parameter or one of the labels.
func flatten(given jsontext.Value, labels []string) (url.Values, error) {
	f := form{params: url.Values{}, own: slices.Concat(reserved, labels)}
	if err := f.add(nil, gjson.ParseBytes(given)); err != nil {
		return nil, err
	}
	return f.params, nil
}

// A form collects parameters: {"a": {"b": 1}} becomes a[b]=1.
type form struct {
	params url.Values
	// own are the parameters that only Pawl may set.
	own []string
}

func (f form) add(path []string, value gjson.Result) error {
	switch {
	case value.Type == gjson.Null:
		return nil
	case len(path) == 0 && !value.IsObject():
		return httpjson.Invalid(fieldAt(path), "must be an object")
	case len(path) > maxParamDepth:
		return httpjson.Invalid(fieldAt(path), "is nested over %d deep", maxParamDepth)
	case namesItems(path):
		return httpjson.Invalid(fieldAt(path), "would sell something besides the order, which the buyer may be paying for already; sell it with a request of its own")
	case value.Type == gjson.JSON:
		return f.addChildren(path, value)
	case len(f.params) == maxParams:
		return httpjson.Invalid("stripe_params", "has over %d values", maxParams)
	}
	name := path[0]
	for _, key := range path[1:] {
		name += "[" + key + "]"
	}
	for _, own := range f.own {
		if within(name, own) || within(own, name) {
			return httpjson.Invalid(fieldAt(path), "is Pawl's own to set")
		}
	}
	f.params.Set(name, value.String())
	return nil
}

func (f form) addChildren(path []string, parent gjson.Result) error {
	for key, child := range parent.ForEach {
		name := key.String()
		if name == "" || strings.ContainsAny(name, "[]") {
			return httpjson.Invalid(fieldAt(path), `has a key that is empty or holds brackets; nest objects, as in {"automatic_tax": {"enabled": true}}`)
		}
		if err := f.add(append(slices.Clip(path), name), child); err != nil {
			return err
		}
	}
	return nil
}

// namesItems reports whether a parameter is a list of things to sell. Stripe names each such list
// alike: line_items, optional_items, add_invoice_items. The keys of metadata are the caller's own.
func namesItems(path []string) bool {
	if len(path) == 0 || slices.Contains(path, "metadata") {
		return false
	}
	name := path[len(path)-1]
	return name == "items" || strings.HasSuffix(name, "_items")
}

// fieldAt names a value for a problem document.
func fieldAt(path []string) string {
	return strings.Join(slices.Concat([]string{"stripe_params"}, path), ".")
}

// within reports whether a parameter is another, or a part of it.
func within(name, whole string) bool { return name == whole || strings.HasPrefix(name, whole+"[") }
