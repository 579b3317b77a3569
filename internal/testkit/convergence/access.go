package convergence

import (
	"fmt"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

// Access is what a user has at one moment: a plan, and the limits that count their seats and add-ons.
type Access struct {
	At     time.Time
	Plan   string
	Limits map[string]int64
}

func (a Access) String() string { return fmt.Sprint(a.Plan, " ", a.Limits) }

// in returns what the user has in one slot.
func (a Access) in(slot string) holding {
	if slot == seats {
		return holding{a.Plan, a.Limits[seats]}
	}
	return holding{slot, a.Limits[slot]}
}

// A holding is so many units of a plan or an add-on.
type holding struct {
	product  string
	quantity int64
}

func holdingOf(item stripesim.Item) holding { return holding{productOf(item.Price), item.Quantity} }

func (h holding) String() string {
	if h.quantity == 0 {
		return "nothing"
	}
	return fmt.Sprintf("%d×%s", h.quantity, h.product)
}

// covers reports whether h is as good a product as other, in as many units.
func (h holding) covers(other holding) bool {
	return other.quantity == 0 || h.quantity >= other.quantity && rank(h.product) >= rank(other.product)
}

// with returns what a user has from two sources. Add-ons add up. Of plans, the better one and the more seats count.
func (h holding) with(other holding) holding {
	switch {
	case h.quantity == 0:
		return other
	case other.quantity == 0:
		return h
	case !isPlan(h.product):
		return holding{h.product, h.quantity + other.quantity}
	}
	return holding{plans[max(rank(h.product), rank(other.product))], max(h.quantity, other.quantity)}
}

// A choice lists the holdings that one source, such as a subscription, can account for. It accounts for only one at a time.
type choice []holding

// accountFor reports whether one holding from each source can come to all that a user has.
func accountFor(has, sofar holding, sources []choice) bool {
	if sofar.covers(has) {
		return true
	}
	if len(sources) == 0 {
		return false
	}
	if len(sources[0]) == 0 {
		return accountFor(has, sofar, sources[1:])
	}
	return slices.ContainsFunc(sources[0], func(h holding) bool { return accountFor(has, sofar.with(h), sources[1:]) })
}
