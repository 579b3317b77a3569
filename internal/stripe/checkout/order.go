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

	"github.com/pawl/pawl/internal/billing/members"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/prices"
	"github.com/pawl/pawl/schema"
)

// An order is a request that has been checked and priced.
type order struct {
	Request
	policy *rules.Policy
	plan   rules.Plan
	price  prices.Price
	extra  url.Values
	// meters are the overage prices that the session sells, and metersOf the value of rules.MetersKey.
	meters   []prices.Price
	metersOf string
	// purchase is the same for two orders that would cost the same.
	purchase string
}

func (g *Guard) newOrder(ctx context.Context, r Request) (order, error) {
	policy, err := g.Policy(ctx)
	if err != nil {
		return order{}, err
	}
	o := order{Request: r, policy: policy}
	o.extra, err = flatten(r.StripeParams, slices.Collect(maps.Keys(o.labels())))
	if err != nil {
		return order{}, err
	}
	o.plan, o.price, err = g.Prices.Choose(ctx, policy.Catalog, prices.Choice{Plan: r.Plan, Price: r.Price, AllowHidden: r.AllowHidden})
	if err != nil {
		return order{}, err
	}
	soldSingly := o.price.OneTime && !o.plan.IsPack()
	if soldSingly && o.seats() != 1 {
		return order{}, httpjson.Invalid("quantity", "must be 1 for a one-time purchase that is no credit pack")
	}
	if !o.price.OneTime {
		o.Quantity, err = members.QuantityFor(ctx, g.queries, policy, r.UserID, o.plan, r.Quantity)
	}
	if err != nil {
		return order{}, err
	}
	g.chooseMeters(ctx, &o)
	o.purchase = o.hashTerms()
	return o, nil
}

// hashTerms leaves out the parameters that cannot change the cost. Open sessions store the hash, so its form must stay.
func (o *order) hashTerms() string {
	terms := maps.Clone(o.extra)
	maps.DeleteFunc(terms, func(name string, _ []string) bool { return name == "locale" || strings.Contains(name, "metadata") })
	text := fmt.Appendf(nil, "%q %d %d %s", o.price.ID, o.seats(), o.trialDays(), terms.Encode())
	return fmt.Sprintf("%x", sha256.Sum256(text))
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
	labels := url.Values{"client_reference_id": {o.UserID}}
	for _, metadata := range []string{"metadata", "subscription_data[metadata]"} {
		labels.Set(metadata+"[plan]", o.plan.Name)
		for _, key := range userKeys(o.policy) {
			labels.Set(metadata+"["+key+"]", o.UserID)
		}
	}
	return labels
}

// userKeys returns the metadata keys under which Pawl names a user.
func userKeys(policy *rules.Policy) []string {
	keys := slices.DeleteFunc(slices.Clone(policy.UserKeys), func(key string) bool { return key == schema.ClientReferenceID })
	if len(keys) == 0 {
		return []string{"user_id"}
	}
	return keys
}

// A lineItem is one price of a session.
type lineItem struct {
	price prices.Price
	// quantity is not sent for a metered price.
	quantity int64
}

// lineItems returns all that the session sells, the ordered price first.
func (o *order) lineItems() []lineItem {
	items := []lineItem{{price: o.price, quantity: o.seats()}}
	for _, meter := range o.meters {
		items = append(items, lineItem{price: meter})
	}
	return items
}

// sessionParams returns the call that opens a session, for a customer or, with "", for a new one.
func (o *order) sessionParams(customer string, mayTrial bool, expiry time.Time) url.Values {
	params := o.labels()
	maps.Copy(params, o.extra)
	params.Set("success_url", o.SuccessURL)
	setDefault(params, "cancel_url", o.CancelURL)
	params.Set("expires_at", strconv.FormatInt(expiry.Unix(), 10))
	for i, item := range o.lineItems() {
		params.Set(fmt.Sprintf("line_items[%d][price]", i), item.price.ID)
		if !item.price.Metered {
			params.Set(fmt.Sprintf("line_items[%d][quantity]", i), strconv.FormatInt(item.quantity, 10))
		}
	}
	if o.price.OneTime {
		o.asPayment(params)
	} else {
		o.asSubscription(params, mayTrial)
	}
	if customer == "" {
		forNewCustomer(params, o.Email)
	} else {
		forCustomer(params, customer)
	}
	return params
}

func (o *order) asPayment(params url.Values) {
	params.Set("mode", "payment")
	if o.plan.IsPack() {
		params.Set(quantityLabel, strconv.FormatInt(o.seats(), 10))
	}
	// A payment makes no customer unless asked to, and the portal and later orders need one.
	setDefault(params, "customer_creation", "always")
	drop(params, "subscription_data", "payment_method_collection")
}

func (o *order) asSubscription(params url.Values, mayTrial bool) {
	params.Set("mode", "subscription")
	// Only in this mode can a monthly add-on later join a yearly plan.
	setDefault(params, "subscription_data[billing_mode][type]", "flexible")
	setDefault(params, "subscription_data[metadata]["+rules.MetersKey+"]", o.metersOf)
	if mayTrial && o.trialDays() > 0 {
		params.Set("subscription_data[trial_period_days]", strconv.Itoa(o.trialDays()))
	} else {
		drop(params, "subscription_data[trial_settings]")
	}
	drop(params, "payment_intent_data", "invoice_creation", "customer_creation")
}

func forNewCustomer(params url.Values, email string) {
	setDefault(params, "customer_email", email)
	drop(params, "customer_update")
}

func forCustomer(params url.Values, customer string) {
	params.Set("customer", customer)
	// Stripe needs customer_update to tax an existing customer and refuses it for a new one. Only Pawl knows which this is.
	collectsTaxID := params.Get("tax_id_collection[enabled]") == "true"
	if collectsTaxID {
		setDefault(params, "customer_update[name]", "auto")
	}
	if collectsTaxID || params.Get("automatic_tax[enabled]") == "true" {
		setDefault(params, "customer_update[address]", "auto")
	}
	drop(params, "customer_creation")
}

// setDefault sets a parameter, unless the value is empty or stripe_params has given one.
func setDefault(params url.Values, name, value string) {
	if value != "" && !params.Has(name) {
		params.Set(name, value)
	}
}

// drop removes parameters with all their parts. An application sends the same
// stripe_params with every order, so those that do not fit this one are no error.
func drop(params url.Values, wholes ...string) {
	for _, whole := range wholes {
		maps.DeleteFunc(params, func(name string, _ []string) bool { return within(name, whole) })
	}
}
