package checkout

import (
	"net/url"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/platform/httpjson"
)

const (
	maxParams     = 500
	maxParamDepth = 8
)

// reserved are the parameters that Pawl sets, and those that would get round it:
// after_expiration lets a session that Pawl has closed be revived and paid.
var reserved = []string{
	"mode", "line_items", "customer", "customer_account", "customer_email", "success_url", "cancel_url", "return_url", "ui_mode",
	"expires_at", "after_expiration", "expand",
	"subscription_data[trial_period_days]", "subscription_data[trial_end]", "subscription_data[trial_from_plan]",
}

// flatten writes stripe_params as Stripe's API takes them. None may touch a reserved parameter or one of the labels.
func flatten(given jsontext.Value, labels []string) (url.Values, error) {
	params, own := url.Values{}, slices.Concat(reserved, labels)
	var add func(path []string, value gjson.Result) error
	add = func(path []string, value gjson.Result) (err error) {
		field := strings.Join(append([]string{"stripe_params"}, path...), ".")
		switch {
		case value.Type == gjson.Null:
			return nil
		case len(path) == 0 && !value.IsObject():
			return httpjson.Invalid(field, "must be an object")
		case len(path) > maxParamDepth:
			return httpjson.Invalid(field, "is nested over %d deep", maxParamDepth)
		case value.Type == gjson.JSON:
			value.ForEach(func(key, child gjson.Result) bool {
				if name := key.String(); name == "" || strings.ContainsAny(name, "[]") {
					err = httpjson.Invalid(field, `has a key that is empty or holds brackets; nest objects, as in {"automatic_tax": {"enabled": true}}`)
				} else {
					err = add(append(slices.Clip(path), name), child)
				}
				return err == nil
			})
			return err
		case len(params) == maxParams:
			return httpjson.Invalid("stripe_params", "has over %d values", maxParams)
		}
		name := path[0]
		for _, key := range path[1:] {
			name += "[" + key + "]"
		}
		if slices.ContainsFunc(own, func(own string) bool { return within(name, own) || within(own, name) }) {
			return httpjson.Invalid(field, "is Pawl's own to set")
		}
		params.Set(name, value.String())
		return nil
	}
	return params, add(nil, gjson.ParseBytes(given))
}

// within reports whether a parameter is another, or a part of it.
func within(name, whole string) bool { return name == whole || strings.HasPrefix(name, whole+"[") }
