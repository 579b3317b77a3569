package stripesim

import (
	"fmt"
	"slices"
	"strings"
)

const (
	maxQuantity  = 999_999
	maxTrialDays = 730
	maxAmount    = 99_999_999
)

func (a *Account) createCheckout(c *call) (any, error) {
	c.required("success_url")
	order, items := a.readOrder(c, "line_items", scope(a.checkMode(c)))
	c.checkIntervals(items, false, "line_items")
	for i, item := range items {
		if !item.Price.metered() {
			c.required(fmt.Sprintf("line_items[%d][quantity]", i))
		}
	}
	params := CheckoutParams{
		Order:             order,
		Email:             c.optional("customer_email", 800),
		ClientReferenceID: c.optional("client_reference_id", 200),
		Metadata:          c.metadata("metadata"),
		SuccessURL:        c.url("success_url"),
		CancelURL:         c.url("cancel_url"),
		ExpiresAt:         c.time("expires_at"),
		CreateCustomer:    c.form.Get("customer_creation") == "always",
	}
	c.email("customer_email")
	for _, item := range c.elements("optional_items") {
		price, err := a.priceOnSale(item.of("price"), c.required(item.of("price")))
		c.reject(err)
		c.required(item.of("quantity"))
		params.OptionalItems = append(params.OptionalItems, OptionalItem{price.ID, c.quantity(item, price, 1)})
	}
	if c.has("payment_method_types") && c.view.version >= endiveVersion {
		c.reject(unknown("payment_method_types"))
	}
	if params.Order.Customer == "" && (c.form.Has("customer_update[address]") || c.form.Has("customer_update[name]")) {
		c.reject(refuse("`customer_update` can only be used with `customer`.").about("customer_update"))
	}
	if c.form.Has("allow_promotion_codes") && c.has("discounts") {
		c.reject(refuse("You may only specify one of these parameters: allow_promotion_codes, discounts.").about("allow_promotion_codes"))
	}
	if c.err != nil {
		return nil, c.err
	}
	session, err := a.openCheckout(params)
	if err != nil {
		return nil, err
	}
	session.Form = c.form
	return session.wire(c.view), nil
}

// checkMode refuses a price or a parameter that the session's mode does not take.
// It returns the parameter that describes what the session creates.
func (a *Account) checkMode(c *call) string {
	mode := c.required("mode")
	kind, own, foreign := "recurring", "subscription_data", []string{"payment_intent_data", "customer_creation"}
	switch mode {
	case "subscription":
	case "payment":
		kind, own, foreign = "one_time", "payment_intent_data", []string{"subscription_data", "payment_method_collection"}
	default:
		c.reject(refuse("The only modes that are simulated are `subscription` and `payment`.").about("mode"))
	}
	if price := a.prices.get(c.form.Get("line_items[0][price]")); price != nil && price.kind() != kind {
		c.reject(refuse("`%s` mode needs a %s price.", mode, kind).about("mode"))
	}
	for key := range c.form {
		if name, _, _ := strings.Cut(key, "["); slices.Contains(foreign, name) {
			c.reject(refuse("You can not pass `%s` in `%s` mode.", name, mode).about(name))
		}
	}
	if c.form.Has("customer") && c.form.Has("customer_creation") {
		c.reject(refuse("You may only specify one of these parameters: customer, customer_creation.").about("customer"))
	}
	return own
}

func (a *Account) expireCheckout(c *call) (any, error) {
	session := a.checkouts.get(c.id)
	if session == nil {
		return nil, noSuch("checkout.session", c.id)
	}
	if err := a.expireOpen(session); err != nil {
		return nil, err
	}
	return session.wire(c.view), nil
}

func (a *Account) createPortalSession(c *call) (any, error) {
	p := PortalSession{Customer: c.required("customer"), ReturnURL: c.url("return_url")}
	if !c.allows("configuration", portalConfigurationID) {
		c.reject(badReference("configuration", "configuration", c.form.Get("configuration")))
	}
	if !c.allows("flow_data[type]", updateConfirmFlow) {
		c.reject(refuse("The only flow that is simulated is %s.", updateConfirmFlow).about("flow_data[type]"))
	}
	if c.form.Has("flow_data[type]") || c.form.Has(updateConfirmParam+"[subscription]") {
		const item = updateConfirmParam + "[items][0]"
		c.required("flow_data[type]")
		p.Subscription, p.Item = c.required(updateConfirmParam+"[subscription]"), c.required(item+"[id]")
		p.Change = Change{Price: c.optional(item+"[price]", 5000), Quantity: c.number(item+"[quantity]", 1, maxQuantity)}
		p.RedirectURL = c.url("flow_data[after_completion][redirect][return_url]")
		if c.form.Has(updateConfirmParam + "[items][1][id]") {
			c.reject(refuse("Only one item can be updated.").about(updateConfirmParam + "[items]"))
		}
	}
	if c.err != nil {
		return nil, c.err
	}
	session, err := a.openPortal(p)
	if err != nil {
		return nil, err
	}
	return session.wire(c.view), nil
}

func (a *Account) createRefund(c *call) (any, error) {
	request := Refund{Amount: c.number("amount", 1, maxAmount), Reason: c.form.Get("reason"), Metadata: c.metadata("metadata"), Status: RefundSucceeded}
	if !slices.Contains([]string{"", "duplicate", "fraudulent", "requested_by_customer"}, request.Reason) {
		c.reject(refuse("Invalid reason: must be one of duplicate, fraudulent, or requested_by_customer").about("reason"))
	}
	var charge *Charge
	if id := c.form.Get("payment_intent"); id != "" {
		payment := a.payments.get(id)
		if payment == nil {
			return nil, badReference("payment_intent", "payment_intent", id)
		}
		if charge = a.charges.get(payment.LatestCharge); charge == nil {
			return nil, refuse("The PaymentIntent %s has no successful charge to refund.", id)
		}
	} else if charge = a.charges.get(c.required("charge")); charge == nil {
		c.reject(badReference("charge", "charge", c.form.Get("charge")))
	}
	if c.err != nil {
		return nil, c.err
	}
	refund, err := a.refund(charge, request)
	if err != nil {
		return nil, err
	}
	return refund.wire(c.view), nil
}
