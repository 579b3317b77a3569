package scenario

import (
	"cmp"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/schema"
)

// The types in this file write the small events that a test's own story needs.
// An id left out is the first of its kind: sub_A, cus_1, in_1, ch_1.

// Day returns midnight so many days into 2040, which is far enough ahead for no deadline to pass during a test.
func Day(n int) schema.Time {
	return schema.Time(time.Date(2040, time.January, 1+n, 0, 0, 0, 0, time.UTC).Unix())
}

// Event wraps an object. The extra members go beside it in data.
func Event(id, eventType string, at schema.Time, object string, extra ...string) []byte {
	for _, member := range extra {
		object += "," + member
	}
	return fmt.Appendf(nil, `{"id":%s,"object":"event","type":%q,"created":%d,"livemode":false,"data":{"object":%s}}`, quote(id), eventType, at, object)
}

// quote writes a JSON string, or null for none.
func quote(text string) []byte {
	if text == "" {
		return []byte("null")
	}
	quoted, _ := json.Marshal(text) // Tests give valid UTF-8.
	return quoted
}

// A Snapshot is a customer.subscription event: by default updated, active, and for price_pro.
type Snapshot struct {
	Type, ID, Customer, User, Status, Price string
	At, Start, End, CancelAt                schema.Time
	// Meter is the price of a second item, which is metered.
	Meter string
	// Was is previous_attributes, as JSON.
	Was string
}

// Event returns the event under the given id.
func (s Snapshot) Event(id string) []byte {
	start := cmp.Or(s.Start, s.At)
	var meter string
	if s.Meter != "" {
		meter = fmt.Sprintf(`,{"price":{"id":%q},"current_period_start":%d,"current_period_end":%d}`, s.Meter, start, s.End)
	}
	object := fmt.Sprintf(`{"id":%s,"object":"subscription","customer":%s,"status":%q,"created":%d,"cancel_at":%d,"metadata":{"user_id":%s},`+
		`"items":{"data":[{"price":{"id":%q},"quantity":1,"current_period_start":%d,"current_period_end":%d}%s]}}`,
		quote(cmp.Or(s.ID, "sub_A")), quote(cmp.Or(s.Customer, "cus_1")), cmp.Or(s.Status, "active"), start, s.CancelAt, quote(s.User),
		cmp.Or(s.Price, "price_pro"), start, s.End, meter)
	return Event(id, "customer.subscription."+cmp.Or(s.Type, "updated"), s.At, object, `"previous_attributes":`+cmp.Or(s.Was, "null"))
}

// An Invoice is an invoice event, by default paid, for 1000. With a Charge it has the shape from before basil.
type Invoice struct {
	Type, ID, Subscription, Customer, Charge string
	At, Created, End, NextAttempt            schema.Time
}

// Event returns the event under the given id.
func (i Invoice) Event(id string) []byte {
	subscription := quote(cmp.Or(i.Subscription, "sub_A"))
	link, line := fmt.Sprintf(`"parent":{"subscription_details":{"subscription":%s}}`, subscription),
		`"parent":{"subscription_item_details":{}},"pricing":{"price_details":{"price":"price_pro"}}`
	if i.Charge != "" {
		link, line = fmt.Sprintf(`"subscription":%s,"charge":%s`, subscription, quote(i.Charge)), `"type":"subscription","price":{"id":"price_pro"}`
	}
	return Event(id, "invoice."+cmp.Or(i.Type, "paid"), i.At, fmt.Sprintf(
		`{"id":%s,"object":"invoice","customer":%s,"created":%d,"amount_paid":1000,"next_payment_attempt":%d,%s,"lines":{"data":[{"amount":1000,"period":{"end":%d},%s}]}}`,
		quote(cmp.Or(i.ID, "in_1")), quote(cmp.Or(i.Customer, "cus_1")), cmp.Or(i.Created, i.At), i.NextAttempt, link, i.End, line))
}

// A Payment is invoice_payment.paid.
type Payment struct {
	Invoice, Intent string
	At              schema.Time
}

// Event returns the event under the given id.
func (p Payment) Event(id string) []byte {
	return Event(id, "invoice_payment.paid", p.At, fmt.Sprintf(`{"invoice":%s,"status":"paid","amount_paid":1000,"payment":{"payment_intent":%s}}`,
		quote(cmp.Or(p.Invoice, "in_1")), quote(p.Intent)))
}

// A Refund is charge.refunded, for a charge of 1000: by default all of it.
type Refund struct {
	Charge, Intent string
	Total          int
	At             schema.Time
}

// Event returns the event under the given id.
func (r Refund) Event(id string) []byte {
	return Event(id, "charge.refunded", r.At, fmt.Sprintf(`{"id":%s,"payment_intent":%s,"amount":1000,"amount_refunded":%d}`,
		quote(cmp.Or(r.Charge, "ch_1")), quote(r.Intent), cmp.Or(r.Total, 1000)))
}

// A Dispute is charge.dispute.closed.
type Dispute struct {
	Charge, Intent, Status string
	At                     schema.Time
}

// Event returns the event under the given id.
func (d Dispute) Event(id string) []byte {
	return Event(id, "charge.dispute.closed", d.At, fmt.Sprintf(`{"id":"dp_1","charge":%s,"payment_intent":%s,"status":%q}`,
		quote(cmp.Or(d.Charge, "ch_1")), quote(d.Intent), d.Status))
}

// A Checkout is a checkout.session event, by default completed and paid, for the plan pro.
type Checkout struct {
	Type, Subscription, Customer, User, Payment string
	At                                          schema.Time
}

// Event returns the event under the given id.
func (c Checkout) Event(id string) []byte {
	subscription := cmp.Or(c.Subscription, "sub_A")
	return Event(id, "checkout.session."+cmp.Or(c.Type, "completed"), c.At, fmt.Sprintf(
		`{"id":%s,"mode":"subscription","payment_status":%q,"subscription":%s,"customer":%s,"client_reference_id":%s,"metadata":{"plan":"pro"}}`,
		quote("cs_"+subscription), cmp.Or(c.Payment, "paid"), quote(subscription), quote(cmp.Or(c.Customer, "cus_1")), quote(c.User)))
}

// A Customer is customer.updated.
type Customer struct {
	ID, User string
	At       schema.Time
}

// Event returns the event under the given id.
func (c Customer) Event(id string) []byte {
	return Event(id, "customer.updated", c.At, fmt.Sprintf(`{"id":%s,"metadata":{"user_id":%s}}`, quote(cmp.Or(c.ID, "cus_1")), quote(c.User)))
}
