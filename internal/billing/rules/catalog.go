package rules

import (
	"maps"
	"slices"
	"time"

	"github.com/pawl/pawl/schema"
)

// A Catalog is the content of the plans file.
type Catalog struct {
	// Default names the plan in effect without access, if any.
	Default string
	// IgnoreOtherPrices says that a subscription with no listed price belongs to another product.
	IgnoreOtherPrices bool
	// Plans are in the file's order, the best first.
	Plans  []Plan
	AddOns []Plan
	// Resets says, by limit, how often its count starts again.
	Resets map[string]Reset
	// Alerts are the percentages of a limit at which a notice is sent, in rising order.
	Alerts []int32
	// OwnerTakesNoSeat is for teams whose owner is an organization, and not a person.
	OwnerTakesNoSeat bool
}

// A Plan is what a price buys. An add-on has the same fields, and adds to the plan in effect.
type Plan struct {
	Name  string
	Title string
	AddOn bool
	// Prices holds price ids, lookup keys and product ids.
	Prices []string
	// HiddenPrices give the plan too, but are not on offer.
	HiddenPrices []string
	Features     []string
	Limits       map[string]float64
	// PerUnit holds the limits that grow with the quantity.
	PerUnit map[string]float64
	// OneTime is how long a one-time purchase lasts, or Forever. It is zero if the plan is not sold that way.
	OneTime   time.Duration
	TrialDays int
	// SoldWith names the plans that an add-on is sold with. If it is empty, any will do.
	SoldWith []string
	// SeatsFollowMembers has Pawl set the quantity by the number of members.
	SeatsFollowMembers bool
	// Overage says, by limit, how use beyond it is billed.
	Overage map[string]Overage
}

// Overage lets use go past a limit, for a metered price.
type Overage struct {
	// Price is a price id or a lookup key.
	Price string `json:"price"`
	// Max is how many units past the limit use may go, or Unlimited.
	Max float64 `json:"max"`
}

// Forever is the length of a one-time purchase that never ends.
const Forever = -time.Second

// Unlimited stands for no limit. It is the greatest whole number that JavaScript holds exactly,
// so callers can go on comparing numbers.
const Unlimited = 1<<53 - 1

// A Reset says how often the count against a limit starts again.
type Reset string

// The resets.
const (
	ResetDay   Reset = "day"
	ResetMonth Reset = "month"
)

// Plan finds a plan by name.
func (c Catalog) Plan(name string) (Plan, bool) { return named(c.Plans, name) }

// PlanOrAddOn finds a plan or an add-on by name. No two of them share one.
func (c Catalog) PlanOrAddOn(name string) (Plan, bool) {
	if plan, ok := named(c.Plans, name); ok {
		return plan, true
	}
	return named(c.AddOns, name)
}

func named(plans []Plan, name string) (Plan, bool) {
	return find(plans, func(p Plan) bool { return p.Name == name })
}

// Sold returns the plan or add-on that lists an item's price, lookup key or product.
func (c Catalog) Sold(item schema.Item) (Plan, bool) {
	// An add-on may be one price of a product that a plan lists whole.
	if addOn, ok := listing(c.AddOns, item.Price, item.LookupKey); ok {
		return addOn, true
	}
	// So may a hidden price, which would otherwise be on offer with that product.
	names := []string{item.Price, item.LookupKey}
	if plan, ok := find(c.Plans, func(p Plan) bool { return overlap(p.HiddenPrices, names) }); ok {
		return plan, true
	}
	if plan, ok := listing(c.Plans, item.Price, item.LookupKey, item.Product); ok {
		return plan, true
	}
	return listing(c.AddOns, item.Product)
}

func listing(plans []Plan, names ...string) (Plan, bool) {
	return find(plans, func(p Plan) bool { return overlap(p.Prices, names) || overlap(p.HiddenPrices, names) })
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(name string) bool { return slices.Contains(b, name) })
}

// AllPrices returns every name that gives the plan: its prices, and then the hidden ones.
func (p Plan) AllPrices() []string { return slices.Concat(p.Prices, p.HiddenPrices) }

// Hides reports whether an item's price is one of the plan's hidden ones. The closest name decides,
// so one price of a listed product can be hidden, and one price of a hidden product can be offered.
func (p Plan) Hides(item schema.Item) bool {
	for _, name := range []string{item.Price, item.LookupKey, item.Product} {
		if slices.Contains(p.HiddenPrices, name) {
			return true
		}
		if slices.Contains(p.Prices, name) {
			return false
		}
	}
	return false
}

// IsPack reports whether this is a credit pack: an add-on that can be bought again and again, and whose purchases add up.
func (p Plan) IsPack() bool { return p.AddOn && p.OneTime == Forever && len(p.PerUnit) > 0 }

// rank orders plans by name, the best first. A name that the file lacks comes last.
func (c Catalog) rank(name string) int {
	if i := slices.IndexFunc(c.Plans, func(p Plan) bool { return p.Name == name }); i >= 0 {
		return i
	}
	return len(c.Plans)
}

// SellsOnce reports whether the plan or add-on with this name is sold as a one-time purchase.
func (c Catalog) SellsOnce(name string) bool {
	plan, _ := c.PlanOrAddOn(name)
	return plan.OneTime != 0
}

// SellsAnyOnce reports whether anything is sold as a one-time purchase.
func (c Catalog) SellsAnyOnce() bool {
	once := func(p Plan) bool { return p.OneTime != 0 }
	return slices.ContainsFunc(c.Plans, once) || slices.ContainsFunc(c.AddOns, once)
}

// LimitsFor returns the limits of so many units of the plan.
func (p Plan) LimitsFor(quantity int64) map[string]float64 {
	limits := make(map[string]float64, len(p.Limits)+len(p.PerUnit))
	maps.Copy(limits, p.Limits)
	for name, each := range p.PerUnit {
		limits[name] = addLimit(limits[name], each*float64(quantity))
	}
	return limits
}

func addLimit(a, b float64) float64 { return max(-Unlimited, min(a+b, Unlimited)) }

func find[T any](list []T, wanted func(T) bool) (found T, ok bool) {
	if i := slices.IndexFunc(list, wanted); i >= 0 {
		return list[i], true
	}
	return found, false
}
