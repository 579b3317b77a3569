package usage_test

import (
	"crypto/rand"
	"fmt"

	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

// A subscription is a monthly one to pro, which a test changes and then sends.
type subscription struct {
	shop
	id, user, status       string
	created, anchor, start schema.Time
	metered                bool
}

func (s shop) subscription(user, created string) *subscription {
	t := at(created)
	return &subscription{shop: s, id: "sub_" + rand.Text(), user: user, status: "active", created: t, anchor: t, start: t}
}

func (s *subscription) end() schema.Time { return schema.Time(s.start.UTC().AddDate(0, 1, 0).Unix()) }

func (s *subscription) deliver(eventType, object string) {
	now := at(s.Ask(`SELECT to_char(pawl.now() AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS"Z"')`))
	s.Deliver(scenario.Event("evt_"+rand.Text(), eventType, now, object))
	s.Settle()
}

func (s *subscription) send() {
	items := `{"id":"si_1","price":{"id":"price_pro"},"quantity":1}`
	if s.metered {
		items += `,{"id":"si_2","price":{"id":"price_metered"}}`
	}
	s.deliver("customer.subscription.updated", fmt.Sprintf(
		`{"id":%q,"object":"subscription","customer":"cus_%s","metadata":{"user_id":%[2]q},"status":%q,"created":%d,"billing_cycle_anchor":%d,`+
			`"current_period_start":%d,"current_period_end":%d,"items":{"data":[%s]}}`,
		s.id, s.user, s.status, s.created, s.anchor, s.start, s.end(), items))
}

// bill sends the period's paid invoice, which is for 1000 less a credit for the period before.
func (s *subscription) bill(paid, credit int) {
	const line = `{"type":"subscription","subscription_item":"si_1","price":{"id":"price_pro"},"quantity":1,"amount":%d,"proration":%t,"period":{"start":%d,"end":%d}}`
	lines := fmt.Sprintf(line, 1000, false, s.start, s.end())
	if credit > 0 {
		lines += "," + fmt.Sprintf(line, -credit, true, s.start, s.created.UTC().AddDate(0, 1, 0).Unix())
	}
	s.deliver("invoice.paid", fmt.Sprintf(
		`{"id":"in_%s","object":"invoice","customer":"cus_%s","subscription":%q,"created":%d,"total":%d,"amount_paid":%d,"lines":{"data":[%s]}}`,
		rand.Text(), s.user, s.id, s.start, 1000-credit, paid, lines))
}
