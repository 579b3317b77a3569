package checkout

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/prices"
	"github.com/pawl/pawl/schema"
)

// Stripe's own limits, checked here so that the answer names the field.
const (
	maxUserLength = 200
	maxURLBytes   = 5000
	maxEmailBytes = 800
	maxQuantity   = 999_999
	maxTrialDays  = 730
)

// A Request asks for a Checkout. It is the body of POST /v1/checkout.
type Request struct {
	UserID       string         `json:"user_id"`
	Plan         string         `json:"plan"`
	Price        string         `json:"price"`
	SuccessURL   string         `json:"success_url"`
	CancelURL    string         `json:"cancel_url"`
	Email        string         `json:"email"`
	Quantity     *int64         `json:"quantity"`
	TrialDays    *int           `json:"trial_days"`
	StripeParams jsontext.Value `json:"stripe_params,omitzero"`
	Replace      bool           `json:"replace"`
}

func (r *Request) check() error {
	r.Email = strings.TrimSpace(r.Email)
	if err := cmp.Or(httpjson.CheckID("user_id", r.UserID), checkURL("success_url", r.SuccessURL), checkURL("cancel_url", r.CancelURL)); err != nil {
		return err
	}
	switch {
	case utf8.RuneCountInString(r.UserID) > maxUserLength:
		return httpjson.Invalid("user_id", "is over %d characters long, which Checkout does not take", maxUserLength)
	case r.Plan == "" && r.Price == "":
		return httpjson.Invalid("plan", "or price must be given")
	case r.SuccessURL == "":
		return httpjson.Invalid("success_url", "is missing")
	case r.Email != "" && (len(r.Email) > maxEmailBytes || !strings.Contains(r.Email, "@")):
		return httpjson.Invalid("email", "is not an email address")
	case r.Quantity != nil && (*r.Quantity < 1 || *r.Quantity > maxQuantity):
		return httpjson.Invalid("quantity", "must be from 1 to %d", maxQuantity)
	case r.TrialDays != nil && (*r.TrialDays < 0 || *r.TrialDays > maxTrialDays):
		return httpjson.Invalid("trial_days", "must be from 0 to %d", maxTrialDays)
	case r.Price != "":
		return httpjson.CheckID("price", r.Price)
	}
	return nil
}

// checkURL lets any scheme through, for a mobile app's own, and lets the URL be left out.
func checkURL(field, address string) error {
	if parsed, err := url.Parse(address); address != "" && (err != nil || parsed.Scheme == "" || parsed.Opaque != "" || len(address) > maxURLBytes) {
		return httpjson.Invalid(field, "must be a whole URL of at most %d bytes, such as https://app.example.com/billing", maxURLBytes)
	}
	return nil
}

// An order is a request that has been checked and priced.
type order struct {
	Request
	policy *rules.Policy
	plan   rules.Plan
	price  prices.Price
	extra  url.Values
	// purchase is the same for two orders that would cost the same.
	purchase string
}

func (g *Guard) newOrder(ctx context.Context, r Request) (o order, err error) {
	o.Request = r
	if o.policy, err = g.Policy(ctx); err != nil {
		return o, err
	}
	if o.extra, err = flatten(r.StripeParams, slices.Collect(maps.Keys(o.labels()))); err != nil {
		return o, err
	}
	if o.plan, o.price, err = g.Prices.Choose(ctx, o.policy.Catalog, r.Plan, r.Price); err != nil {
		return o, err
	}
	if o.price.OneTime && o.seats() != 1 {
		return o, httpjson.Invalid("quantity", "must be 1 for a one-time purchase")
	}
	terms := maps.Clone(o.extra)
	maps.DeleteFunc(terms, func(name string, _ []string) bool { return name == "locale" || strings.Contains(name, "metadata") })
	o.purchase = fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %d %d %s", o.price.ID, o.seats(), o.trialDays(), terms.Encode())))
	return o, nil
}

func (o *order) seats() int64 { return *cmp.Or(o.Quantity, new(int64(1))) }

func (o *order) trialDays() int { return *cmp.Or(o.TrialDays, &o.plan.TrialDays) }

func (o *order) notOnSale() error {
	if o.Price == "" {
		return httpjson.Invalid("plan", "has no price that is active in Stripe, and recurring unless the plan has one_time")
	}
	return httpjson.Invalid("price", "is archived in Stripe, or is a one-time price of a plan without one_time")
}

// labels name the user and the plan on the session and on the subscription, wherever the policy looks for them.
func (o *order) labels() url.Values {
	keys := slices.DeleteFunc(slices.Clone(o.policy.UserKeys), func(key string) bool { return key == schema.ClientReferenceID })
	if len(keys) == 0 {
		keys = []string{"user_id"}
	}
	labels := url.Values{"client_reference_id": {o.UserID}}
	for _, metadata := range []string{"metadata", "subscription_data[metadata]"} {
		labels.Set(metadata+"[plan]", o.plan.Name)
		for _, key := range keys {
			labels.Set(metadata+"["+key+"]", o.UserID)
		}
	}
	return labels
}

// sessionParams returns the call that opens a session, for a customer or, with "", for a new one.
func (o *order) sessionParams(customer string, mayTrial bool, expiry time.Time) url.Values {
	params := o.labels()
	maps.Copy(params, o.extra)
	set := func(name, value string, wanted bool) {
		if wanted && value != "" && !params.Has(name) {
			params.Set(name, value)
		}
	}
	set("mode", "payment", o.price.OneTime)
	set("mode", "subscription", true)
	set("success_url", o.SuccessURL, true)
	set("cancel_url", o.CancelURL, true)
	set("expires_at", strconv.FormatInt(expiry.Unix(), 10), true)
	set("line_items[0][price]", o.price.ID, true)
	set("line_items[0][quantity]", strconv.FormatInt(o.seats(), 10), !o.price.Metered)
	set("subscription_data[trial_period_days]", strconv.Itoa(o.trialDays()), mayTrial && o.trialDays() > 0)
	set("customer", customer, true)
	set("customer_email", o.Email, customer == "")
	// A payment makes no customer unless asked to, and the portal and later orders need one.
	set("customer_creation", "always", o.price.OneTime)

	// Stripe needs customer_update to tax an existing customer and refuses it for a new one. Only Pawl knows which this is.
	taxID := params.Get("tax_id_collection[enabled]") == "true"
	set("customer_update[name]", "auto", taxID)
	set("customer_update[address]", "auto", taxID || params.Get("automatic_tax[enabled]") == "true")

	// An application sends the same stripe_params with every order, so those that do not fit this one are dropped.
	drop := func(when bool, wholes ...string) {
		maps.DeleteFunc(params, func(name string, _ []string) bool {
			return when && slices.ContainsFunc(wholes, func(whole string) bool { return within(name, whole) })
		})
	}
	drop(customer == "", "customer_update")
	drop(customer != "", "customer_creation")
	drop(!params.Has("subscription_data[trial_period_days]"), "subscription_data[trial_settings]")
	drop(o.price.OneTime, "subscription_data", "payment_method_collection")
	drop(!o.price.OneTime, "payment_intent_data", "invoice_creation", "customer_creation")
	return params
}
