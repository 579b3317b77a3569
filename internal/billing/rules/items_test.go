package rules_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

// The events in this file give times as days, and prices without their price_.

// An item is on a subscription or, with an amount, on an invoice. Its id is that of the plan's item unless given.
type item struct {
	id, price            string
	quantity, start, end int
	amount               int
	prorated             bool
}

func (i item) charged(amount int) item { i.amount = amount; return i }

func (i item) changed(at, amount int) item {
	i.start, i.amount, i.prorated = at, amount, true
	return i
}

func list(items []item, write func(item) string) string {
	var texts []string
	for _, i := range items {
		i.id = cmp.Or(i.id, "si_plan")
		texts = append(texts, write(i))
	}
	return `{"data":[` + strings.Join(texts, ",") + `]}`
}

type event func(id string) []byte

func (e event) Event(id string) []byte { return e(id) }

// is returns a snapshot. A status may be followed by a reason for canceling.
func is(at int, status string, items ...item) event {
	status, reason, _ := strings.Cut(status, " ")
	return func(id string) []byte {
		return scenario.Event(id, "customer.subscription.updated", day(at), fmt.Sprintf(`{"id":"sub_A","status":%q,"cancellation_details":{"reason":%q},"metadata":{"user_id":"u"},"items":%s}`,
			status, reason, list(items, func(i item) string {
				return fmt.Sprintf(`{"id":%q,"price":{"id":"price_%s"},"quantity":%d,"current_period_start":%d,"current_period_end":%d}`, i.id, i.price, i.quantity, day(i.start), day(i.end))
			})))
	}
}

// bill returns an event about invoice n, which was made when its first line starts. More fields may follow the event's type.
func bill(at int, eventType string, n int, lines ...item) event {
	eventType, more, _ := strings.Cut(eventType, " ")
	total := 0
	for _, l := range lines {
		total += l.amount
	}
	return func(id string) []byte {
		return scenario.Event(id, "invoice."+eventType, day(at), fmt.Sprintf(`{%s"id":"in_%d","subscription":"sub_A","created":%d,"amount_paid":%d,"lines":%s}`,
			more, n, day(lines[0].start), max(total, 0), list(lines, func(i item) string {
				return fmt.Sprintf(`{"type":"subscription","subscription_item":%q,"price":{"id":"price_%s"},"quantity":%d,"amount":%d,"proration":%t,"period":{"start":%d,"end":%d}}`,
					i.id, i.price, i.quantity, i.amount, i.prorated, day(i.start), day(i.end))
			})))
	}
}

func object(at int, eventType, format string, args ...any) event {
	return func(id string) []byte { return scenario.Event(id, eventType, day(at), fmt.Sprintf(format, args...)) }
}

func refundIs(at int, status, id string, made, amount int) event {
	return object(at, "refund.updated", `{"id":%q,"charge":"ch_1","status":%q,"created":%d,"amount":%d}`, id, status, day(made), amount)
}

func lost(at, amount int) event {
	return object(at, "charge.dispute.closed", `{"id":"dp_1","charge":"ch_1","status":"lost","amount":%d}`, amount)
}

func accessPolicy(t testing.TB, more string) rules.Policy {
	t.Helper()
	p := rules.DefaultPolicy()
	var err error
	if p.Catalog, err = policy.ParsePlans([]byte(scenario.AccessPlans + more)); err != nil {
		t.Fatal(err)
	}
	return p
}

func dayOf(t schema.Time) int { return int((t - day(0)) / (day(1) - day(0))) }

// outline writes a subscription's grants, the latest first, and then its findings.
func outline(d rules.Derivation) string {
	var parts []string
	for _, g := range slices.SortedStableFunc(slices.Values(d.Grants), func(a, b rules.Grant) int { return cmp.Compare(b.Until, a.Until) }) {
		from := ""
		if g.From != 0 {
			from = fmt.Sprintf(" from %d", dayOf(g.From))
		}
		parts = append(parts, fmt.Sprintf("%d %s%s to %d (%s)", g.Quantity, g.Plan, from, dayOf(g.Until), g.Reason))
	}
	for _, f := range d.Findings {
		parts = append(parts, f.Kind)
	}
	return strings.Join(parts, ", ")
}

// expectOutline tells a story forwards and backwards.
func expectOutline(t *testing.T, p rules.Policy, told story, want string) {
	t.Helper()
	events := told.events()
	for range 2 {
		if got := outline(gather(t, events...).derive(p)); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
		slices.Reverse(events)
	}
}

func TestWhatASubscriptionGrants(t *testing.T) {
	t.Parallel()
	var (
		basicYear, proYear = item{price: "basic", quantity: 1, end: 365}, item{price: "pro", quantity: 1, end: 365}
		five, ten          = item{price: "team", quantity: 5, end: 365}, item{price: "team", quantity: 10, end: 365}
		january, february  = item{price: "pro", quantity: 1, end: 30}, item{price: "pro", quantity: 1, start: 30, end: 60}
		march              = item{price: "pro", quantity: 1, start: 60, end: 90}
		boost              = item{id: "si_boost", price: "boost", quantity: 1, start: 30, end: 60}
		fee                = item{id: "si_fee", price: "fee", quantity: 1, start: 30, end: 60}

		paidYear   = story{is(0, "active", proYear), bill(0, "paid", 1, proYear.charged(1000))}
		paidBasic  = story{bill(0, "paid", 1, basicYear.charged(1000))}
		upgrade    = []item{basicYear.changed(10, -900), proYear.changed(10, 4000)}
		moreSeats  = []item{five.changed(10, -900), ten.changed(10, 1800)}
		writtenOff = story{bill(30, "payment_failed", 2, february.charged(1000)), bill(33, "marked_uncollectible", 2, february.charged(1000)), is(33, "active", february)}
	)
	for name, test := range map[string]struct {
		before, then story
		want         string
	}{
		"a fee beside a plan means nothing":           {nil, story{is(30, "active", fee, proYear)}, "1 pro to 366 (active)"},
		"a plan item with no quantity yields":         {nil, story{is(0, "active", item{id: "si_0", price: "team", end: 365}, basicYear)}, "1 basic to 366 (active)"},
		"each item runs to the end of its period":     {nil, story{is(30, "active", proYear, boost)}, "1 pro to 366 (active), 1 boost to 61 (active)"},
		"declined seats are not given":                {story{bill(0, "paid", 1, five.charged(1000))}, story{is(10, "past_due", ten), bill(10, "payment_failed", 2, moreSeats...)}, "5 team to 366 (grace)"},
		"credit lines show a year paid before Pawl":   {nil, story{is(10, "unpaid", proYear), bill(10, "payment_failed", 2, upgrade...)}, "1 basic to 366 (payment)"},
		"but not one that is known to be unpaid":      {story{bill(0, "payment_failed", 1, basicYear.charged(1000))}, story{is(10, "unpaid", proYear), bill(10, "payment_failed", 2, upgrade...)}, ""},
		"a paid upgrade is paid time":                 {paidBasic, story{bill(10, "paid", 2, upgrade...), is(20, "unpaid", proYear)}, "1 pro to 366 (payment)"},
		"paid time gives no more than the item":       {paidYear, story{is(20, "unpaid", basicYear)}, "1 basic to 366 (payment)"},
		"a trial buys no paid time":                   {nil, story{bill(0, "paid", 1, january), is(10, "unpaid", january)}, ""},
		"a declined add-on gets no grace":             {paidYear, story{is(35, "past_due", proYear, boost), bill(35, "payment_failed", 2, boost.changed(35, 80))}, "1 pro to 366 (grace)"},
		"paying after a cancellation for debt":        {nil, story{is(40, "canceled payment_failed", february), bill(45, "paid", 2, february.charged(1000))}, "1 pro to 61 (payment)"},
		"a newer payment speaks before grace":         {nil, story{is(30, "past_due", february), bill(32, "paid", 2, february.charged(1000))}, "1 pro to 61 (payment)"},
		"a payment breaks a run of past_due":          {nil, story{is(4, "past_due", january), bill(10, "paid", 1, january.charged(1000)), is(30, "past_due", february)}, "1 pro to 37 (grace)"},
		"so does a good status":                       {nil, story{is(4, "past_due", january), is(10, "active", january), is(30, "past_due", february)}, "1 pro to 37 (grace)"},
		"a renewal's first failure awaits past_due":   {nil, story{is(30, "active", february), bill(31, `payment_failed "billing_reason":"subscription_cycle",`, 2, february.charged(1000))}, "1 pro to 38 (grace)"},
		"a write-off does not shorten grace":          {nil, story{is(30, "past_due", february), bill(35, "payment_failed", 2, february.charged(1000)), bill(36, "voided", 2, february.charged(1000))}, "1 pro to 42 (grace)"},
		"a debt does not outlast its period":          {writtenOff, story{is(60, "active", march)}, "1 pro to 91 (active)"},
		"but the next one earns no grace":             {writtenOff, story{is(60, "active", march), bill(60, "payment_failed", 3, march.charged(1000))}, "1 pro to 37 (grace), active_but_unpaid"},
		"another invoice can pay for its time":        {writtenOff, story{bill(33, "paid", 3, february.charged(1000))}, "1 pro to 61 (active)"},
		"a written-off upgrade is a debt":             {paidBasic, story{bill(10, "payment_failed", 2, upgrade...), bill(12, "voided", 2, upgrade...), is(12, "active", proYear)}, "1 basic to 366 (payment), active_but_unpaid"},
		"an upgrade that never took effect is not":    {paidBasic, story{bill(10, "payment_failed", 2, upgrade...), bill(11, "voided", 2, upgrade...), is(11, "active", basicYear)}, "1 basic to 366 (active)"},
		"an emailed invoice written off when late":    {nil, story{bill(50, fmt.Sprintf(`marked_uncollectible "due_date":%d,`, day(44)), 2, february.charged(1000)), is(50, "active", february)}, "1 pro to 51 (grace), active_but_unpaid"},
		"or waived before it was due":                 {nil, story{bill(40, fmt.Sprintf(`voided "due_date":%d,`, day(44)), 2, february.charged(1000)), is(40, "active", february)}, "1 pro to 61 (active)"},
		"a removed add-on's refund leaves the plan":   {paidYear, story{bill(30, "paid", 2, boost.charged(1000)), refund{Charge: "ch_2", At: day(35)}, is(35, "active", proYear)}, "1 pro to 366 (active)"},
		"and so does a removed fee's":                 {paidYear, story{bill(30, "paid", 2, fee.charged(1000)), refund{Charge: "ch_2", At: day(35)}, is(35, "active", proYear)}, "1 pro to 366 (active)"},
		"a threshold invoice buys no period":          {paidYear, story{bill(30, `paid "billing_reason":"subscription_threshold",`, 2, february.charged(1000)), refund{Charge: "ch_2", At: day(35)}}, "1 pro to 366 (active)"},
		"a payment after a chargeback buys its worth": {paidBasic, story{lost(5, 1000), bill(10, "paid", 2, upgrade...), is(10, "active", proYear)}, "1 basic to 366 (payment), active_but_unpaid"},
		"a refund and a dispute add up":               {paidYear, story{refund{At: day(3), Total: 500}, lost(5, 400)}, "1 pro to 5 (revoked), revoked_but_billing"},
		"but not to under nine tenths":                {paidYear, story{refund{At: day(3), Total: 500}, lost(5, 399)}, "1 pro to 366 (active)"},
		"refunds known one by one add up":             {paidYear, story{refundIs(3, "succeeded", "re_1", 3, 600), refundIs(4, "pending", "re_2", 4, 400)}, "1 pro to 4 (revoked), revoked_but_billing"},
		"a canceled refund that is made again":        {paidYear, story{refund{At: day(3)}, refundIs(4, "canceled", "re_1", 3, 1000), refund{At: day(6)}}, "1 pro to 6 (revoked), revoked_but_billing"},
		"a canceled part leaves the rest partial":     {paidYear, story{refund{At: day(2), Total: 600}, refund{At: day(3)}, refundIs(4, "canceled", "re_2", 3, 400)}, "1 pro to 366 (active)"},
		"a failed refund revokes, and is owed":        {paidYear, story{refund{At: day(3)}, is(4, "canceled", proYear), refundIs(9, "failed", "re_1", 3, 1000)}, "1 pro to 3 (revoked), refund_failed"},
		"until it is made again":                      {paidYear, story{refund{At: day(3)}, is(4, "canceled", proYear), refundIs(9, "failed", "re_1", 3, 1000), refund{At: day(10)}}, "1 pro to 3 (revoked)"},
		"half that fails and is made again is half":   {paidYear, story{refundIs(9, "failed", "re_1", 3, 500), refundIs(10, "succeeded", "re_2", 10, 500)}, "1 pro to 366 (active)"},
		"a year changed to monthly has been spent": {
			paidYear, story{bill(30, "paid", 2, february.charged(100), proYear.changed(30, -900)), is(70, "unpaid", march)}, "1 pro to 61 (payment)",
		},
	} {
		t.Run(name, func(t *testing.T) {
			expectOutline(t, accessPolicy(t, ""), slices.Concat(test.before, test.then), test.want)
		})
	}
}

func TestAnotherProductGivesNothing(t *testing.T) {
	t.Parallel()
	ignoring, newsletter := accessPolicy(t, "other_prices: ignore\n"), item{price: "newsletter", quantity: 1, end: 30}
	if d := gather(t, story{is(0, "active", newsletter)}.events()...).derive(ignoring); d.Kind != rules.KindOtherProduct || d.Live || outline(d) != "" {
		t.Errorf("got a %s with %q", d.Kind, outline(d))
	}
	withAddOn := story{is(0, "active", newsletter, item{id: "si_boost", price: "boost", quantity: 2, end: 30})}
	if d := gather(t, withAddOn.events()...).derive(ignoring); d.Kind != rules.KindAddOns || outline(d) != "2 boost to 31 (active)" {
		t.Errorf("got a %s with %q", d.Kind, outline(d))
	}
}

func TestAPlansMeterDoesNotOutliveItsFee(t *testing.T) {
	t.Parallel()
	p := rules.DefaultPolicy()
	p.Catalog.Plans = []rules.Plan{{Name: "pro", Prices: []string{"price_pro", "price_meter"}}}
	fee := item{price: "pro", quantity: 1, end: 30, amount: 1000}
	active := object(0, "customer.subscription.updated", `{"id":"sub_A","status":"active","metadata":{"user_id":"u"},"current_period_start":%d,"current_period_end":%d,
		"items":{"data":[{"id":"si_meter","price":{"id":"price_meter"}},{"id":"si_plan","price":{"id":"price_pro"},"quantity":1}]}}`, day(0), day(30))
	for want, history := range map[string]story{
		"1 pro to 31 (active)":                      {active, bill(0, "paid", 1, fee)},
		"1 pro to 3 (revoked), revoked_but_billing": {active, bill(0, "paid", 1, fee), refund{At: day(3)}},
		"1 pro to 8 (grace), active_but_unpaid":     {active, bill(1, "payment_failed", 1, fee), bill(2, "voided", 1, fee)},
	} {
		if got := outline(gather(t, history.events()...).derive(p)); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAFloorGivesAccessThoughOnlyAnAddOnWasPaidFor(t *testing.T) {
	t.Parallel()
	boost, pro := item{price: "boost", quantity: 1, end: 30}, item{price: "pro", quantity: 1, end: 30}
	f := gather(t, story{
		bill(0, "paid", 1, boost.charged(100)), is(10, "past_due", pro),
		bill(10, "payment_failed", 2, boost.changed(10, -60), pro.changed(10, 600)),
	}.events()...)
	f.Subscription.Protection = &rules.Protection{Start: day(0), Days: 90}
	p := accessPolicy(t, "")
	s := f.derive(p).State
	got := rules.Entitle(&p, rules.Holdings{Current: s, Subscriptions: []rules.State{s}}, day(11))
	if want := (rules.Deadline{Until: day(90), Reason: rules.ReasonProtected}); got.Deadline != want || got.Floor != want.Until {
		t.Errorf("got %v with the floor %v, want %v", got.Deadline, got.Floor, want)
	}
}

func TestAFetchedBankDebitIsNoFailure(t *testing.T) {
	t.Parallel()
	month := item{price: "pro", quantity: 1, start: 30, end: 60}
	attempted := bill(32, `fetched "status":"open","attempt_count":1,`, 2, month.charged(100))
	behind := is(40, "past_due", month)
	for name, test := range map[string]struct {
		story story
		want  string
	}{
		"grace runs from when the debit failed": {story{attempted, is(32, "active", month), behind}, "1 pro to 47 (grace)"},
		"an imported debt earns no new grace":   {story{attempted, behind}, "1 pro to 37 (grace)"},
		"a fetch does not hide a known failure": {story{attempted, bill(30, "payment_failed", 2, month.charged(100)), is(32, "active", month), behind}, "1 pro to 37 (grace)"},
	} {
		if got := outline(gather(t, test.story.events()...).derive(accessPolicy(t, ""))); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}
