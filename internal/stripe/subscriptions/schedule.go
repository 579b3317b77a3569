package subscriptions

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/schema"
)

// madeByPawl is a key in the metadata of a schedule whose changes of items were asked for through Pawl.
const madeByPawl = "pawl_changes"

// A schedule is a subscription's schedule as it would be if the subscription had not been canceled through Pawl.
type schedule struct {
	id string
	// phases begins with the running one, which holds what the subscription has now.
	phases []phase
	// ends says that the subscription ends with the last phase.
	ends bool
	// pauses says that a pause is planned beside the phases.
	pauses  bool
	isPawls bool
	// priced says that readPrices has filled in the items.
	priced bool
	// cutAt, if set, is when a cancellation ends the subscription. Stripe's schedule is shortened to it.
	cutAt schema.Time
	// cutKeys are the keys of Stripe's metadata that hold what was cut off.
	cutKeys []string
}

// A phase is all that a subscription has for a stretch of time. Its JSON form is kept in Stripe: see cut.go.
type phase struct {
	Start schema.Time `json:"start"`
	// End is zero for a last phase that Pawl has just added.
	End   schema.Time `json:"end"`
	Items []phaseItem `json:"items"`
	Terms terms       `json:"terms"`
}

// A phaseItem has no id in Stripe, so its price stands in for one.
type phaseItem struct {
	schema.Item
	Terms terms `json:"terms"`
}

// readSchedule returns nil if the subscription has none.
func readSchedule(s *subscription, wire gjson.Result, reader termsReader) (*schedule, error) {
	if s.Schedule == "" {
		return nil, nil
	}
	c := &schedule{
		id:      s.Schedule,
		ends:    wire.Get("end_behavior").Str == "cancel",
		pauses:  len(wire.Get("pause_schedules").Array()) > 0,
		isPawls: wire.Get("metadata").Get(madeByPawl).Exists(),
	}
	phases := wire.Get("phases").Array()
	running := slices.IndexFunc(phases, func(p gjson.Result) bool {
		return p.Get("start_date").Int() == wire.Get("current_phase.start_date").Int()
	})
	if running < 0 {
		return nil, fmt.Errorf("the schedule %s has no running phase", s.Schedule)
	}
	reader.note(phases[running], phases[running].Get("items"), false)
	for _, p := range phases[running:] {
		c.phases = append(c.phases, readPhase(p, reader))
	}
	c.phases[0] = s.asPhase(c.phases[0])
	c.restoreCut(wire.Get("metadata"))
	return c, nil
}

func readPhase(wire gjson.Result, reader termsReader) phase {
	p := phase{
		Start: schema.Time(wire.Get("start_date").Int()),
		End:   schema.Time(wire.Get("end_date").Int()),
		Terms: reader.read(wire, phaseFields...),
	}
	for _, item := range wire.Get("items").Array() {
		price := idOf(item.Get("price"))
		quantity := item.Get("quantity")
		zero := quantity.Type == gjson.Number && quantity.Int() == 0
		p.Items = append(p.Items, phaseItem{
			Item:  schema.Item{ID: price, Price: price, Quantity: quantity.Int(), ZeroQuantity: zero},
			Terms: reader.read(item, itemFields...),
		})
	}
	return p
}

// asPhase gives the running phase what the subscription has now, so that sending it back changes nothing.
// What took effect when the phase began must not do so again.
func (s *subscription) asPhase(running phase) phase {
	running.Terms = running.Terms.without("add_invoice_items", "billing_cycle_anchor").with("discounts", s.terms)
	if !s.trialing() {
		running.Terms = running.Terms.without("trial_end")
	}
	running.Items = nil
	for _, item := range s.Items {
		held := phaseItem{Item: item, Terms: s.itemTerms[item.ID]}
		held.ID = item.Price
		running.Items = append(running.Items, held)
	}
	return running
}

func (c *schedule) clone() *schedule {
	next := *c
	next.phases = slices.Clone(c.phases)
	return &next
}

// idle reports whether the schedule has nothing left to do, as after its downgrade has taken effect.
func (c *schedule) idle() bool {
	return len(c.phases) == 1 && c.endsAt() == 0 && !c.pauses
}

// endsAt returns when the schedule ends the subscription, or zero.
func (c *schedule) endsAt() schema.Time {
	if c.cutAt == 0 && c.ends {
		return c.phases[len(c.phases)-1].End
	}
	return c.cutAt
}

// changesOnlyItems reports whether the schedule holds nothing else, such as an end date, a discount that ends or a pause.
func (c *schedule) changesOnlyItems() bool {
	if c.ends || c.pauses {
		return false
	}
	return !slices.ContainsFunc(c.phases[1:], func(p phase) bool { return !p.hasTermsOf(c.phases[0]) })
}

// hasTermsOf takes a setting that a later phase leaves out to go on, but not a discount or a tax rate.
func (p phase) hasTermsOf(running phase) bool {
	for key, value := range p.Terms.without("proration_behavior", "billing_cycle_anchor") {
		if running.Terms[key] != value {
			return false
		}
	}
	sameMoney := func(a, b terms) bool {
		money := []string{"discounts", "default_tax_rates", "tax_rates", "pause_collection"}
		return maps.Equal(a.only(money...), b.only(money...))
	}
	for _, item := range p.Items {
		i := running.indexOf(item.Price)
		if i >= 0 && !sameMoney(item.Terms, running.Items[i].Terms) {
			return false
		}
	}
	return sameMoney(p.Terms, running.Terms)
}

func (p phase) indexOf(price string) int {
	return slices.IndexFunc(p.Items, func(item phaseItem) bool { return item.Price == price })
}

// params returns the update that makes Stripe's schedule this one. It bills nothing.
func (c *schedule) params() url.Values {
	params := url.Values{"proration_behavior": {prorations[BillNone]}, "end_behavior": {"release"}}
	if c.endsAt() != 0 {
		params.Set("end_behavior", "cancel")
	}
	if c.isPawls {
		params.Set("metadata["+madeByPawl+"]", "true")
	}
	phases := c.cut(params)
	params.Set("phases[0][start_date]", unix(phases[0].Start))
	for i, p := range phases {
		p.encode(params, fmt.Sprintf("phases[%d]", i))
	}
	return params
}

func (p phase) encode(into url.Values, prefix string) {
	p.Terms.encode(into, prefix)
	if p.End == 0 {
		// The subscription goes on as it is once the schedule is over.
		into.Set(prefix+"[duration][interval]", "month")
	} else {
		into.Set(prefix+"[end_date]", unix(p.End))
	}
	for i, item := range p.Items {
		element := fmt.Sprintf("%s[items][%d]", prefix, i)
		item.Terms.encode(into, element)
		encodeItem(into, element, item.Item)
	}
}

func unix(t schema.Time) string { return strconv.FormatInt(int64(t), 10) }

// storeSchedule returns the call that makes Stripe's schedule this one. An idle one is
// released, because the portal can neither change nor cancel a subscription that has a schedule.
func (r *request) storeSchedule(ctx context.Context, c *schedule) call {
	if c.idle() {
		return func() error { return r.stripe.ReleaseSchedule(ctx, c.id, false) }
	}
	return func() error { return r.stripe.UpdateSchedule(ctx, c.id, c.params()) }
}

// rewriteSchedule stores a schedule, and applies what that did.
func (r *request) rewriteSchedule(ctx context.Context, c *schedule) error {
	failure := r.storeSchedule(ctx, c)()
	s, err := r.refresh(ctx)
	// A second click may have released it first.
	released := err == nil && c.idle() && s.schedule == nil
	if released {
		return nil
	}
	return cmp.Or(failure, err)
}

// releaseIdle gets an idle schedule out of the way of a change.
func (r *request) releaseIdle(ctx context.Context, s *subscription) (*subscription, error) {
	return r.drive(ctx, s, func(s *subscription) call {
		if s.schedule == nil || !s.schedule.idle() {
			return nil
		}
		return func() error { return r.stripe.ReleaseSchedule(ctx, s.Schedule, true) }
	})
}
