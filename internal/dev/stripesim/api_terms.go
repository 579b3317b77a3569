package stripesim

import (
	"cmp"
	"slices"
)

// This file reads the parameters that subscriptions, previews, schedules and Checkout have in common.

var prorationNames = []string{InvoiceNow: "always_invoice", InvoiceLater: "create_prorations", NoProration: "none"}

// String is the proration_behavior.
func (p Proration) String() string { return prorationNames[p] }

func (c *call) proration(name string) Proration {
	value := c.oneOf(name, prorationNames...)
	return Proration(slices.Index(prorationNames, cmp.Or(value, InvoiceLater.String())))
}

// flexible reads a billing mode, whose default depends on the request's API version.
func (c *call) flexible(in scope) bool {
	mode := scope(in.of("billing_mode"))
	if !c.has(string(mode)) {
		return c.view.version >= cloverVersion
	}
	if c.view.version < flexibleVersion {
		c.reject(unknown(string(mode)))
	}
	c.required(mode.of("type"))
	return c.oneOf(mode.of("type"), "classic", "flexible") == "flexible"
}

// restartsNow reads billing_cycle_anchor on an update, which is an object from endive on.
func (c *call) restartsNow(in scope) (now, unchanged bool) {
	anchor := in.of("billing_cycle_anchor")
	param := anchor
	if c.view.version >= endiveVersion {
		param = scope(anchor).of("type")
	}
	if c.has(anchor) && !c.form.Has(param) {
		c.reject(refuse("Invalid billing_cycle_anchor for API version %s.", c.view.version).about(anchor))
	}
	value := c.oneOf(param, "now", "unchanged")
	return value == "now", value == "unchanged"
}

// quantity reads an item's quantity. A metered price takes none.
func (c *call) quantity(item scope, price Price, otherwise int64) int64 {
	param := item.of("quantity")
	if price.metered() && c.form.Has(param) {
		c.reject(refuse("Quantity should not be specified where usage_type is `metered`.").about(param))
	}
	return when(!price.metered(), cmp.Or(c.number(param, 1, maxQuantity), otherwise))
}

func (c *call) checkIntervals(items []Item, flexible bool, param string) {
	mixed := slices.ContainsFunc(items, func(item Item) bool { return item.Price.Interval != items[0].Price.Interval })
	if mixed && (!flexible || c.view.shape == BeforeBasil) {
		c.reject(refuse("All prices must have the same interval, except on a subscription in flexible billing mode from basil on.").about(param))
	}
}

// readTaxRates returns otherwise if the parameter is left out, and none if it is empty.
func (a *Account) readTaxRates(c *call, name string, otherwise []TaxRate) []TaxRate {
	if !c.has(name) {
		return otherwise
	}
	var rates []TaxRate
	for _, id := range c.strings(name) {
		if rate := a.taxRates.get(id); rate != nil {
			rates = append(rates, *rate)
		} else {
			c.reject(badReference(name, "tax rate", id))
		}
	}
	return rates
}

// readDiscount reads an array of discounts. One that the subscription has goes on where it is named by its own id.
// Named by its coupon, it starts again.
func (a *Account) readDiscount(c *call, name string, s Subscription) Discount {
	if len(c.elements(name)) > 1 {
		c.reject(refuse("Only one discount is simulated.").about(name))
	}
	first := scope(name + "[0]")
	id := c.form.Get(first.of("discount"))
	if id == "" {
		discount, err := a.redeem(c.form.Get(first.of("coupon")), c.form.Get(first.of("promotion_code")))
		c.reject(err)
		return discount
	}
	for _, phase := range append([]Phase{{Discount: s.Discount}}, s.Schedule.Phases...) {
		if phase.Discount.ID == id {
			return phase.Discount
		}
	}
	c.reject(badReference(first.of("discount"), "discount", id))
	return Discount{}
}

// readItems returns the items that a subscription would have after the edits in the array of that name.
func (a *Account) readItems(c *call, name string, s Subscription) []Item {
	items := slices.Clone(s.Items)
	for _, edit := range c.elements(name) {
		id := c.form.Get(edit.of("id"))
		if id == "" {
			c.required(edit.of("price"))
			id = a.newID("si")
			items = append(items, Item{ID: id, Created: a.now()})
		}
		switch i := slices.IndexFunc(items, func(item Item) bool { return item.ID == id }); {
		case i < 0:
			c.reject(badReference(edit.of("id"), "subscription item", id))
		case c.form.Get(edit.of("deleted")) == "true":
			items = slices.Delete(items, i, i+1)
		default:
			a.editItem(c, edit, &items[i])
		}
	}
	c.checkIntervals(items, s.Flexible, name)
	return items
}

// editItem resets the quantity when the price changes, as Stripe does.
func (a *Account) editItem(c *call, edit scope, item *Item) {
	if id := c.form.Get(edit.of("price")); id != "" && id != item.Price.ID {
		price, err := a.priceOnSale(edit.of("price"), id)
		c.reject(err)
		item.Price = price
		item.Quantity = 1
	}
	item.Quantity = c.quantity(edit, item.Price, item.Quantity)
	item.TaxRates = a.readTaxRates(c, edit.of("tax_rates"), item.TaxRates)
}

// readOrder reads a new subscription or purchase: its items from the named array, and its other terms from a scope.
func (a *Account) readOrder(c *call, array string, in scope) (Order, []Item) {
	discount := a.readDiscount(c, "discounts", Subscription{})
	order := Order{
		Customer: c.optional("customer", 5000), Currency: c.optional("currency", 3), Flexible: c.flexible(in),
		Coupon: discount.Coupon.ID, PromotionCode: discount.PromotionCode, Metadata: c.metadata(in.of("metadata")),
		TrialDays: int(c.number(in.of("trial_period_days"), 1, maxTrialDays)), TaxRates: a.readTaxRates(c, in.of("default_tax_rates"), nil),
		Anchor: c.time(in.of("billing_cycle_anchor")), FreeToAnchor: c.proration(in.of("proration_behavior")) == NoProration,
		Quantities: map[string]int64{}, ItemTaxRates: map[string][]TaxRate{},
	}
	c.required(array + "[0][price]")
	var items []Item
	for i, element := range c.elements(array) {
		var item Item
		c.required(element.of("price"))
		a.editItem(c, element, &item)
		items = append(items, item)
		order.ItemTaxRates[item.Price.ID] = item.TaxRates
		if i == 0 {
			order.Price = item.Price.ID
			order.Quantity = item.Quantity
		} else {
			order.AddOns = append(order.AddOns, item.Price.ID)
			order.Quantities[item.Price.ID] = item.Quantity
		}
	}
	return order, items
}
