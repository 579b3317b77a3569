package assumptions

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// Stripe's test payment methods.
const (
	goodCard      = "pm_card_visa"
	decliningCard = "pm_card_chargeCustomerFail"
	securedCard   = "pm_card_authenticationRequired"
	// slowAccount's debits stay on their way for ever.
	slowAccount = "pm_usBankAccount_processing"
)

// Lengths of time, in seconds.
const (
	hour = 3600
	day  = 24 * hour
)

// Parameters that many checks send.
const (
	flexible   = "billing_mode[type]=flexible"
	classic    = "billing_mode[type]=classic"
	invoiceNow = "proration_behavior=always_invoice"
	unbilled   = "proration_behavior=none"
	orWait     = "payment_behavior=pending_if_incomplete"
	orRefuse   = "payment_behavior=error_if_incomplete"
)

var bothModes = []string{classic, flexible}

func (t *trial) product() string { return t.stock("/v1/products", "name="+t.name) }

// price makes a price in dollars, of a product of its own.
func (t *trial) price(interval string, fields ...string) string {
	return t.stock("/v1/prices", append(fields, "product="+t.product(), "currency=usd", "recurring[interval]="+interval)...)
}

func (t *trial) monthly(cents int64) string { return t.price("month", field("unit_amount", cents)) }
func (t *trial) yearly(cents int64) string  { return t.price("year", field("unit_amount", cents)) }

// A meter comes with a monthly price of one cent a unit.
type meter struct {
	id    string
	event string
	price string
}

func (t *trial) meter() meter {
	m := meter{event: "pawl_check_" + rand.Text()[:10]}
	m.id = t.post("/v1/billing/meters", "display_name="+t.name, "event_name="+m.event, "default_aggregation[formula]=sum").Get("id").Str
	t.afterwards(http.MethodPost, "/v1/billing/meters/"+m.id+"/deactivate")
	m.price = t.price("month", "unit_amount=1", "recurring[usage_type]=metered", "recurring[meter]="+m.id)
	return m
}

type customer struct {
	t  *trial
	id string
	// clock is the path of their test clock, and now its time. They are zero for a customer on real time.
	clock string
	now   int64
}

// customer makes one with a card that works, on a test clock that shows the present.
// Deleting the clock deletes all that is theirs.
func (t *trial) customer() *customer {
	c := t.customerWithoutCard()
	c.use(goodCard)
	return c
}

func (t *trial) customerWithoutCard() *customer {
	t.get("/v1/customers", "limit=1") // For Stripe's time.
	c := &customer{t: t, now: t.date}
	clock := t.create("/v1/test_helpers/test_clocks", "name="+t.name, field("frozen_time", c.now))
	c.clock = "/v1/test_helpers/test_clocks/" + clock
	c.id = t.post("/v1/customers", "name="+t.name, "test_clock="+clock).Get("id").Str
	return c
}

func (t *trial) customerOnRealTime() *customer {
	c := &customer{t: t, id: t.create("/v1/customers", "name="+t.name)}
	c.use(goodCard)
	return c
}

func (c *customer) path() string { return "/v1/customers/" + c.id }

func (c *customer) use(card string) {
	c.payWith(c.t.post("/v1/payment_methods/"+card+"/attach", "customer="+c.id))
}

func (c *customer) payWith(method gjson.Result) {
	c.t.post(c.path(), "invoice_settings[default_payment_method]="+cmp.Or(method.Str, method.Get("id").Str))
}

func (c *customer) advanceTo(time int64) {
	c.t.post(c.clock+"/advance", field("frozen_time", time))
	c.now = time
	ready := c.t.await(func() bool { return c.t.get(c.clock).Get("status").Str == "ready" })
	c.t.given("the test clock's being ready", ready, true)
}

// A subscription reads itself from Stripe whenever it is asked something.
type subscription struct {
	*customer
	id string
	// item is the id that its first item had at the start.
	item string
}

// subscribe starts a subscription that is active or on trial. It is flexible unless the fields say classic.
func (c *customer) subscribe(price string, fields ...string) subscription {
	if !slices.Contains(fields, classic) && !slices.Contains(fields, flexible) {
		fields = append(fields, flexible)
	}
	made := c.t.post("/v1/subscriptions", append(fields, "customer="+c.id, "items[0][price]="+price)...)
	running := slices.Contains([]string{"active", "trialing"}, made.Get("status").Str)
	c.t.given("a new subscription's running", running, true)
	s := subscription{customer: c, id: made.Get("id").Str}
	s.item = s.itemOf(price)
	return s
}

func (s subscription) path() string { return "/v1/subscriptions/" + s.id }

func (s subscription) read(path string) gjson.Result { return s.t.get(s.path()).Get(path) }

func (s subscription) itemOf(price string) string {
	return s.read(`items.data.#(price.id=="` + price + `").id`).Str
}

func (s subscription) periodEnd() int64 { return s.read("items.data.0.current_period_end").Int() }

func (s subscription) waits() bool { return s.read("pending_update").IsObject() }

func (s subscription) invoice() gjson.Result { return s.t.invoice(s.read("latest_invoice")) }

func (t *trial) invoice(id gjson.Result) gjson.Result { return t.get(invoicePath(id)) }

// invoicePath takes an invoice or its id.
func invoicePath(invoice gjson.Result) string {
	return "/v1/invoices/" + cmp.Or(invoice.Str, invoice.Get("id").Str)
}

// change updates the first item, or anything else that the fields name.
func (s subscription) change(fields ...string) answer {
	return s.t.try(s.path(), append(fields, "items[0][id]="+s.item)...)
}

// preview takes the fields of a change.
func (s subscription) preview(fields ...string) answer {
	if len(fields) > 0 {
		fields = append(fields, "items[0][id]="+s.item)
	}
	params := []string{"subscription=" + s.id}
	for _, f := range fields {
		end := strings.IndexAny(f, "[=")
		params = append(params, "subscription_details["+f[:end]+"]"+f[end:])
	}
	return s.t.try("/v1/invoices/create_preview", params...)
}

// halfway moves the clock to the middle of the first period, where prorations are round.
func (s subscription) halfway() { s.advanceTo((s.now + s.periodEnd()) / 2) }

// renew moves the clock past the period's end, and the hour for which its invoice is a draft.
func (s subscription) renew() gjson.Result {
	s.advanceTo(s.periodEnd() + 2*hour)
	return s.invoice()
}

// amounts returns those of an invoice's lines that are not zero, the least first.
func amounts(invoice gjson.Result) []int64 {
	var all []int64
	for _, amount := range invoice.Get("lines.data.#(amount!=0)#.amount").Array() {
		all = append(all, amount.Int())
	}
	slices.Sort(all)
	return all
}

// wantEvent assumes that an event is sent about an object, with a value at a path.
func (t *trial) wantEvent(eventType, path, value string) {
	sent := t.await(func() bool {
		objects := t.get("/v1/events", "type="+eventType, "limit=100").Get("data.#.data.object").Array()
		return slices.ContainsFunc(objects, func(object gjson.Result) bool { return object.Get(path).String() == value })
	})
	if !sent {
		t.stop(Contradicted, "No %s came whose %s is %s.", eventType, path, value)
	}
}
