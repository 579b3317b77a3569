package main

import (
	"fmt"
	"strings"
	"time"
)

// A step is a call to a route or, without one, a Stripe event.
type step struct{ route, body string }

// A history writes one user's steps. Its times are days from the start of 2090, so no deadline passes while the recording is in use.
type history struct {
	user, named, subscriptionID string
	// ids counts the events and requests, and invoices the invoices.
	ids, invoices int
	steps         []step
}

// An item is a subscription's item with its period.
type item struct {
	name, price string
	from, to    int
}

// A line bills an item.
type line struct {
	item
	amount    int
	proration bool
}

func charge(i item, amount int) line  { return line{i, amount, false} }
func prorate(i item, amount int) line { return line{i, amount, true} }

func day(n int) int64 { return time.Date(2090, time.January, 1+n, 0, 0, 0, 0, time.UTC).Unix() }

func tell(user string) *history {
	return &history{user: user, named: user, subscriptionID: "sub_" + user}
}

func join(histories ...*history) (steps []step) {
	for _, h := range histories {
		steps = append(steps, h.steps...)
	}
	return steps
}

// unnamed leaves the user's id out of the metadata.
func (h *history) unnamed() *history { h.named = ""; return h }

// another goes on with a second subscription.
func (h *history) another() *history { h.subscriptionID += "_2"; return h }

// again makes the next invoice event one about the last invoice.
func (h *history) again() *history { h.invoices--; return h }

// resume continues an earlier history of the user, whose ids must not come again.
func (h *history) resume() *history {
	h.ids = 100
	h.invoices = 100
	return h
}

func (h *history) nextID(kind string) string {
	h.ids++
	return fmt.Sprintf("%s_%s_%d", kind, h.user, h.ids)
}

func (h *history) call(route, body string) *history {
	h.steps = append(h.steps, step{route, body})
	return h
}

func (h *history) event(on int, eventType, fields string) *history {
	return h.call("", fmt.Sprintf(`{"id":%q,"object":"event","api_version":"2025-07-30.basil","type":%q,"created":%d,"livemode":false,`+
		`"data":{"object":{"customer":"cus_%s",%s}}}`, h.nextID("evt"), eventType, day(on), h.user, fields))
}

func (h *history) checkout() *history {
	return h.event(0, "checkout.session.completed", fmt.Sprintf(`"id":"cs_%s","object":"checkout.session","mode":"subscription",`+
		`"status":"complete","payment_status":"paid","subscription":%q,"client_reference_id":%q`, h.user, h.subscriptionID, h.named))
}

func (h *history) snapshot(on int, status string, items ...item) *history {
	return h.event(on, "customer.subscription.updated", h.subscription(status, items...))
}

func (h *history) subscription(status string, items ...item) string {
	var data []string
	for _, i := range items {
		interval := "month"
		if i.to-i.from > 31 {
			interval = "year"
		}
		data = append(data, fmt.Sprintf(`{"id":"si_%s_%s","quantity":1,"current_period_start":%d,"current_period_end":%d,`+
			`"price":{"id":%q,"recurring":{"interval":%q,"interval_count":1}}}`, h.subscriptionID, i.name, day(i.from), day(i.to), i.price, interval))
	}
	return fmt.Sprintf(`"id":%q,"object":"subscription","status":%q,"created":%d,"metadata":{"user_id":%q},"items":{"data":[%s]}`,
		h.subscriptionID, status, day(items[0].from), h.named, strings.Join(data, ","))
}

// invoice writes an event about a new invoice. A retryOn of 0 is no further attempt.
func (h *history) invoice(on int, eventType, status, reason string, retryOn int, lines ...line) *history {
	h.invoices++
	var data []string
	var total, paid int
	for _, l := range lines {
		total += l.amount
		data = append(data, fmt.Sprintf(`{"amount":%d,"quantity":1,"period":{"start":%d,"end":%d},"pricing":{"price_details":{"price":%q}},`+
			`"parent":{"type":"subscription_item_details","subscription_item_details":{"subscription":%q,"subscription_item":"si_%[5]s_%s","proration":%t}}}`,
			l.amount, day(l.from), day(l.to), l.price, h.subscriptionID, l.name, l.proration))
	}
	if status == "paid" {
		paid = total
	}
	retry := "null"
	if retryOn != 0 {
		retry = fmt.Sprint(day(retryOn))
	}
	return h.event(on, "invoice."+eventType, fmt.Sprintf(`"id":"in_%s_%d","object":"invoice","status":%q,"billing_reason":%q,"created":%d,"currency":"usd",`+
		`"total":%d,"amount_due":%[6]d,"amount_paid":%d,"attempted":true,"attempt_count":1,"next_payment_attempt":%s,`+
		`"parent":{"type":"subscription_details","subscription_details":{"subscription":%q}},"lines":{"data":[%s]}`,
		h.user, h.invoices, status, reason, day(lines[0].from), total, paid, retry, h.subscriptionID, strings.Join(data, ",")))
}

// pay writes a paid invoice and its payment. Its lines must add up to 1000.
func (h *history) pay(on int, reason string, lines ...line) *history {
	h.invoice(on, "paid", "paid", reason, 0, lines...)
	return h.event(on, "invoice_payment.paid", fmt.Sprintf(`"id":"inpay_%s_%d","object":"invoice_payment","invoice":"in_%[1]s_%[2]d",`+
		`"status":"paid","amount_paid":1000,"payment":{"type":"payment_intent","payment_intent":"pi_%[1]s_%[2]d"}`, h.user, h.invoices))
}

// refund gives back all of the last payment.
func (h *history) refund(on int) *history {
	return h.event(on, "charge.refunded", fmt.Sprintf(`"id":"ch_%s_%d","object":"charge","payment_intent":"pi_%[1]s_%[2]d",`+
		`"amount":1000,"amount_refunded":1000,"refunded":true`, h.user, h.invoices))
}

// loseDispute charges all of the last payment back.
func (h *history) loseDispute(on int) *history {
	return h.event(on, "charge.dispute.closed", fmt.Sprintf(`"id":"dp_%s_%d","object":"dispute","charge":"ch_%[1]s_%[2]d",`+
		`"payment_intent":"pi_%[1]s_%[2]d","amount":1000,"status":"lost"`, h.user, h.invoices))
}

// sendBackOutsideStripe writes a credit note for all of the last invoice.
func (h *history) sendBackOutsideStripe(on int) *history {
	return h.event(on, "credit_note.created", fmt.Sprintf(`"id":"cn_%s_%d","object":"credit_note","invoice":"in_%[1]s_%[2]d",`+
		`"type":"post_payment","status":"issued","amount":1000,"out_of_band_amount":1000,"created":%d`, h.user, h.invoices, day(on)))
}
