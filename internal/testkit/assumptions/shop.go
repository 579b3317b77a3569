package assumptions

import (
	"net/http"
	"slices"

	"github.com/tidwall/gjson"
)

var shopChecks = []Check{
	{"declined-checkout-is-not-payable", "A declined Checkout's invoice cannot be paid while the session is open.", declinedCheckoutIsNotPayable},
	{"checkout-sells-flexible", "Checkout sells flexible billing mode, and the subscription then takes an item of another interval.", checkoutSellsFlexible},
	{"new-customer-is-listed", "A new customer is in the list of customers at once.", newCustomerIsListed},
	{"deleted-customer-is-missing", "An empty update returns a customer as they are, and is a 404 resource_missing for a deleted one.", deletedCustomerIsMissing},
	{"price-shows-currencies", "Expanding currency_options gives a price's amount in each currency.", priceShowsCurrencies},
	{"portal-shows-proration", "A portal's configuration shows how it bills a change.", portalShowsProration},
}

func (t *trial) needPerson() {
	if t.Person == nil {
		t.stop(NeedsPerson, "A card must be typed into a Checkout page. Run the suite with -attended.")
	}
}

// sendToCheckout asks the person to try a card, and returns the subscription once it has the status that follows.
func (t *trial) sendToCheckout(price string, declined bool, status string) subscription {
	c := &customer{t: t, id: t.create("/v1/customers", "name="+t.name, "email=buyer@example.com")}
	session := t.wantAccepted(t.try("/v1/checkout/sessions", "mode=subscription", "customer="+c.id, "success_url=https://example.com",
		"line_items[0][price]="+price, "line_items[0][quantity]=1", "subscription_data[billing_mode][type]=flexible"))
	t.expireAfterwards(session.Get("id").Str)
	t.Person(Errand{URL: session.Get("url").Str, Declined: declined})
	s := subscription{customer: c}
	t.await(func() bool {
		s.id = t.get("/v1/subscriptions", "customer="+c.id, "status="+status).Get("data.0.id").Str
		return s.id != ""
	})
	if s.id == "" {
		t.stop(NeedsPerson, "No subscription became %s in time. Either nobody tried the card, or Checkout makes none for it.", status)
	}
	return s
}

func (t *trial) expireAfterwards(session string) {
	t.afterwards(http.MethodPost, "/v1/checkout/sessions/"+session+"/expire")
}

func declinedCheckoutIsNotPayable(t *trial) {
	t.needPerson()
	s := t.sendToCheckout(t.monthly(1000), true, "incomplete")
	s.use(goodCard)
	t.want("the status of the answer to paying it", t.try(invoicePath(s.read("latest_invoice"))+"/pay").status, http.StatusBadRequest)
}

func checkoutSellsFlexible(t *trial) {
	t.needPerson()
	s := t.sendToCheckout(t.yearly(12000), false, "active")
	t.want("the billing mode", s.read("billing_mode.type"), "flexible")
	t.wantAccepted(t.try(s.path(), "items[0][price]="+t.monthly(300), invoiceNow))
}

func newCustomerIsListed(t *trial) {
	id := t.create("/v1/customers", "name="+t.name)
	listed := t.get("/v1/customers", field("created[gte]", t.date-60), field("created[lte]", t.date+60), "limit=100")
	t.want("the customer's being listed", listed.Get(`data.#(id=="`+id+`")`).Exists(), true)
}

func deletedCustomerIsMissing(t *trial) {
	path := "/v1/customers/" + t.create("/v1/customers", "name="+t.name)
	t.want("the name", t.wantAccepted(t.try(path)).Get("name"), t.name)
	t.delete(path)
	refusal := t.try(path)
	t.want("the answer's status", refusal.status, http.StatusNotFound)
	t.want("the error's code", refusal.Get("error.code"), "resource_missing")
}

func priceShowsCurrencies(t *trial) {
	id := t.price("month", "unit_amount=1000", "currency_options[eur][unit_amount]=900")
	price := t.wantAccepted(t.getOld("/v1/prices/"+id, "expand[]=currency_options"))
	t.want("the amount in euros", price.Get("currency_options.eur.unit_amount"), 900)
	listed := t.wantAccepted(t.getOld("/v1/prices", field("product", price.Get("product")), "expand[]=data.currency_options"))
	t.want("that amount in a list", listed.Get("data.0.currency_options.eur.unit_amount"), 900)
}

func (t *trial) portal() gjson.Result {
	portal := t.must(t.getOld("/v1/billing_portal/configurations", "is_default=true")).Get("data.0")
	if !portal.Exists() {
		t.stop(NeedsPerson, "The sandbox has no portal. Save the customer portal's settings in the Dashboard.")
	}
	return portal
}

func portalShowsProration(t *trial) {
	behavior := t.portal().Get("features.subscription_update.proration_behavior").Str
	if !slices.Contains([]string{"always_invoice", "create_prorations", "none"}, behavior) {
		t.stop(Contradicted, "Its proration_behavior is %q.", behavior)
	}
}
