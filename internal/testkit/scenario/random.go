package scenario

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/pawl/pawl/schema"
)

// RandomEvents draws events about sub_A that need not make sense together. They
// come from so few values that they collide in their seconds, invoices and users.
func RandomEvents(t *rapid.T) [][]byte {
	oneOf := func(values ...string) string { return rapid.SampledFrom(values).Draw(t, "value") }
	day := func(days ...int) schema.Time { return Day(rapid.SampledFrom(days).Draw(t, "day")) }
	events := make([][]byte, rapid.IntRange(1, 10).Draw(t, "events"))
	for i := range events {
		at, user, n := day(0, 1, 30), oneOf("", "user_1", "user_2"), oneOf("1", "2")
		var event interface{ Event(id string) []byte }
		switch oneOf("snapshot", "snapshot", "snapshot", "invoice", "invoice", "payment", "refund", "one refund", "retry", "dispute", "checkout", "customer") {
		case "snapshot":
			event = Snapshot{
				Type: oneOf("updated", "updated", "created"), User: user, At: at, End: day(30, 60), Price: oneOf("price_pro", "price_basic"),
				Status: oneOf("active", "active", "trialing", "past_due", "past_due", "incomplete", "unpaid", "canceled"),
				Was:    oneOf("", `{"status":"active"}`, `{"status":"past_due"}`, `{"metadata":{"user_id":null}}`, `{"items":{"data":[{"price":{"id":"price_basic"}}]}}`),
			}
		case "invoice":
			event = Invoice{
				Type: oneOf("paid", "paid", "payment_failed", "payment_failed", "voided"), ID: "in_" + n, Charge: oneOf("", "ch_"+n),
				At: at, Created: day(0, 30), End: day(30, 60), NextAttempt: rapid.SampledFrom([]schema.Time{0, Day(35)}).Draw(t, "next"),
			}
		case "payment":
			event = Payment{Invoice: "in_" + n, Intent: "pi_" + n, At: at}
		case "refund":
			event = Refund{Charge: "ch_" + n, Intent: oneOf("", "pi_"+n), Total: rapid.SampledFrom([]int{1000, 400}).Draw(t, "total"), At: at}
		case "one refund":
			event = object{"refund.updated", at, fmt.Sprintf(`{"id":"re_%s","charge":"ch_%s","status":%q,"amount":%s,"created":%d}`,
				oneOf("1", "2"), n, oneOf("succeeded", "canceled", "failed"), oneOf("1000", "600"), day(0, 1))}
		case "retry":
			event = object{"invoice.updated", at, fmt.Sprintf(`{"id":"in_%s","subscription":"sub_A","status":"open","attempt_count":1,"next_payment_attempt":%d}`, n, day(33, 40))}
		case "dispute":
			event = Dispute{Charge: "ch_" + n, Intent: oneOf("", "pi_"+n), Status: oneOf("lost", "won", "under_review"), At: at}
		case "checkout":
			event = Checkout{Type: oneOf("completed", "async_payment_succeeded", "async_payment_failed"), Payment: oneOf("paid", "unpaid"), User: user, At: at}
		case "customer":
			event = Customer{User: user, At: at}
		}
		events[i] = event.Event(fmt.Sprintf("evt_%d", i))
	}
	return events
}

type object struct {
	eventType string
	at        schema.Time
	json      string
}

func (o object) Event(id string) []byte { return Event(id, o.eventType, o.at, o.json) }

// Disorder draws another order of the events, with some of them repeated.
func Disorder(t *rapid.T, events [][]byte) [][]byte {
	repeats := rapid.SliceOfN(rapid.SampledFrom(events), 0, 4).Draw(t, "repeats")
	return rapid.Permutation(slices.Concat(events, repeats)).Draw(t, "order")
}

// Suffixed returns an event with a suffix on every id, as Scenario.Copy does.
func Suffixed(event []byte, suffix string) []byte {
	return ids.ReplaceAll(event, []byte(`${1}_`+suffix+`"`))
}
