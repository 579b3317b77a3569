package stripesim

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const (
	eventLife     = 30 * day
	maxEventTypes = 20
	maxLookupKeys = 10
)

func (a *Account) getCheckout(c *call) (any, error) {
	session := a.checkouts.get(c.id)
	if session == nil {
		return nil, noSuch("checkout.session", c.id)
	}
	a.expireIfDue(session)
	return session.wire(c.view), nil
}

func (a *Account) listCheckouts(c *call) (any, error) {
	created := c.createdFilter()
	return page(c, &a.checkouts, func(s *Checkout) bool {
		a.expireIfDue(s)
		return created(s.Created) && c.allows("customer", s.Customer) && c.allows("subscription", s.Subscription) &&
			c.allows("payment_intent", s.PaymentIntent) && c.allows("status", string(s.Status))
	}, (*Checkout).wire)
}

func (a *Account) listCheckoutItems(c *call) (any, error) {
	session := a.checkouts.get(c.id)
	if session == nil {
		return nil, noSuch("checkout.session", c.id)
	}
	return pageOf(c, session.Items, checkoutItemID, session.wireItem)
}

func (a *Account) listPortalConfigurations(c *call) (any, error) {
	listed := !a.portal.Unconfigured && c.allows("active", "true") && c.allows("is_default", "true")
	return pageOf(c, when(listed, []Portal{a.portal}), func(Portal) string { return portalConfigurationID },
		func(v view, p Portal) any { return p.wire(v) })
}

func (a *Account) listCustomers(c *call) (any, error) {
	created := c.createdFilter()
	return page(c, &a.customers, func(customer *Customer) bool {
		listed := !customer.Deleted && customer.Clock == c.form.Get("test_clock")
		return listed && created(customer.Created) && c.allows("email", customer.Email)
	}, (*Customer).wire)
}

func (a *Account) listSubscriptions(c *call) (any, error) {
	created := c.createdFilter()
	customer := c.optional("customer", 5000)
	price := c.optional("price", 5000)
	if customer != "" && a.customers.get(customer) == nil {
		return nil, badReference("customer", "customer", customer)
	}
	var statuses []Status
	switch status := Status(c.form.Get("status")); {
	case status == "":
		statuses = notEnded
	case status == "all":
		statuses = slices.Concat(notEnded, ended)
	case status == "ended":
		statuses = ended
	case slices.Contains(notEnded, status) || slices.Contains(ended, status):
		statuses = []Status{status}
	default:
		return nil, refuse("Invalid status: %s", status).about("status")
	}
	return page(c, &a.subscriptions, func(s *Subscription) bool {
		onClock := c.form.Has("test_clock") && c.allows("test_clock", s.Clock)
		listed := s.Customer == customer || customer == "" && (onClock || !s.TestClock && !c.form.Has("test_clock"))
		return listed && slices.Contains(statuses, s.Status) && created(s.Created) &&
			(price == "" || slices.ContainsFunc(s.Items, func(item Item) bool { return item.Price.ID == price }))
	}, (*Subscription).wire)
}

func (a *Account) listItems(c *call) (any, error) {
	id := c.required("subscription")
	s := a.subscriptions.get(id)
	if s == nil {
		c.reject(badReference("subscription", "subscription", id))
		return nil, c.err
	}
	return pageOf(c, s.Items, func(item Item) string { return item.ID }, s.wireItem)
}

func (a *Account) listInvoices(c *call) (any, error) {
	created := c.createdFilter()
	return page(c, &a.invoices, func(i *Invoice) bool {
		return c.allows("subscription", i.Subscription) && c.allows("customer", i.Customer) && c.allows("status", string(i.Status)) && created(i.Created)
	}, (*Invoice).wire)
}

func (a *Account) listInvoiceLines(c *call) (any, error) {
	invoice := a.invoices.get(c.id)
	for _, preview := range a.previews {
		if preview.ID == c.id {
			invoice = &preview
		}
	}
	if invoice == nil {
		return nil, noSuch("invoice", c.id)
	}
	return pageOf(c, invoice.Lines, func(line Line) string { return line.ID }, invoice.wireLine)
}

func (a *Account) listCreditNotes(c *call) (any, error) {
	created := c.createdFilter()
	return page(c, &a.creditNotes, func(n *CreditNote) bool {
		return c.allows("invoice", n.Invoice) && c.allows("customer", n.Customer) && created(n.Created)
	}, (*CreditNote).wire)
}

func (a *Account) getInvoicePayment(c *call) (any, error) {
	payment := a.payments.get("pi" + strings.TrimPrefix(c.id, "inpay"))
	if payment == nil || payment.Invoice == "" {
		return nil, noSuch("invoice_payment", c.id)
	}
	return InvoicePayment(*payment).wire(c.view), nil
}

func (a *Account) listInvoicePayments(c *call) (any, error) {
	var payments []InvoicePayment
	for _, p := range slices.Backward(a.payments.rows) {
		if p.Invoice != "" && c.allows("invoice", p.Invoice) && c.allows("payment[payment_intent]", p.ID) {
			payments = append(payments, InvoicePayment(*p))
		}
	}
	return pageOf(c, payments, InvoicePayment.id, func(v view, p InvoicePayment) any { return p.wire(v) })
}

func (a *Account) listCharges(c *call) (any, error) {
	created := c.createdFilter()
	return page(c, &a.charges, func(charge *Charge) bool {
		return c.allows("customer", charge.Customer) && c.allows("payment_intent", charge.PaymentIntent) && created(charge.Created)
	}, (*Charge).wire)
}

func (a *Account) listRefunds(c *call) (any, error) {
	created := c.createdFilter()
	return page(c, &a.refunds, func(r *Refund) bool {
		return c.allows("charge", r.Charge) && c.allows("payment_intent", r.PaymentIntent) && created(r.Created)
	}, (*Refund).wire)
}

func (a *Account) listDisputes(c *call) (any, error) {
	created := c.createdFilter()
	return page(c, &a.disputes, func(d *Dispute) bool {
		return c.allows("charge", d.Charge) && c.allows("payment_intent", d.PaymentIntent) && created(d.Created)
	}, (*Dispute).wire)
}

func (a *Account) listPrices(c *call) (any, error) {
	keys := c.strings("lookup_keys")
	if len(keys) > maxLookupKeys {
		return nil, refuse("You can specify up to %d lookup_keys.", maxLookupKeys).about("lookup_keys")
	}
	return page(c, &a.prices, func(p *Price) bool {
		return (len(keys) == 0 || slices.Contains(keys, p.LookupKey)) && c.allows("product", p.Product) &&
			c.allows("active", strconv.FormatBool(!p.Archived)) && c.allows("type", p.kind()) && c.allows("currency", currency)
	}, (*Price).wire)
}

func (a *Account) listEvents(c *call) (any, error) {
	created := c.createdFilter()
	types := c.strings("types")
	oldest := a.now().Add(-eventLife)
	switch {
	case len(types) > maxEventTypes:
		return nil, refuse("You can specify up to %d types.", maxEventTypes).about("types")
	case len(types) > 0 && c.form.Has("type"):
		return nil, refuse("You may only specify one of these parameters: type, types.").about("type")
	}
	// Only type takes a wildcard; types are matched exactly.
	return page(c, &a.events, func(e *Event) bool {
		return created(e.Created) && !e.Created.Before(oldest) && (len(types) == 0 || slices.Contains(types, e.Type)) &&
			(!c.form.Has("type") || e.matchesType(c.form.Get("type")))
	}, asBorn)
}

func asBorn(e *Event, _ view) any { return e.wire() }

func (a *Account) listEndpoints(c *call) (any, error) {
	return page(c, &a.endpoints, func(e *Endpoint) bool { return !e.config.Thin }, (*Endpoint).wire)
}

// listDestinations pages as the v2 API does, by a URL for the next page.
func (a *Account) listDestinations(c *call) (any, error) {
	const defaultSize = 20
	size := int(cmp.Or(c.number("limit", 1, maxPageSize), defaultSize))
	first := int(c.number("page", 0, int64(len(a.endpoints.rows))))
	last := min(first+size, len(a.endpoints.rows))
	withURL := slices.Contains(append(c.strings("include"), c.form["include"]...), "webhook_endpoint.url")
	var list wireDestinations
	for _, e := range a.endpoints.rows[first:last] {
		list.Data = append(list.Data, e.wireDestination(c.view, withURL))
	}
	if last < len(a.endpoints.rows) {
		c.form.Set("page", strconv.Itoa(last))
		list.Next = text(c.path + "?" + c.form.Encode())
	}
	return list, c.err
}
