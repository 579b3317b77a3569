package policy

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
)

// checkEntries refuses plans and add-ons that contradict themselves or each other. They are in the file's order.
func checkEntries(entries []*entry) error {
	byName := map[string]*entry{}
	byPrice := map[string]*entry{}
	hidden := map[string]bool{}
	for _, e := range entries {
		if byName[e.Name] != nil {
			return fmt.Errorf("line %d: %q is both a plan and an add-on; rename one", e.line, e.Name)
		}
		byName[e.Name] = e

		for i, price := range e.AllPrices() {
			hides := i >= len(e.Prices)
			other := byPrice[price]
			switch {
			case other == nil:
			case other.AddOn != e.AddOn:
				return fmt.Errorf("line %d: both %s and %s list %s; a price buys a plan or an add-on, not both", e.line, other.Name, e.Name, price)
			case hidden[price] != hides:
				return fmt.Errorf("line %d: %s is in both prices and hidden_prices; keep it in one", cmp.Or(e.lines["hidden_prices"], e.line), price)
			}
			byPrice[price] = e
			hidden[price] = hides
		}
	}
	for _, e := range entries {
		if err := cmp.Or(e.checkSoldWith(byName), e.checkSeats(), e.checkOverage(byPrice)); err != nil {
			return err
		}
	}
	return nil
}

func (e *entry) checkSoldWith(byName map[string]*entry) error {
	for _, name := range e.SoldWith {
		if plan := byName[name]; plan == nil || plan.AddOn {
			return fmt.Errorf("line %d: %s is sold with %q, but there is no such plan", e.lines["plans"], e, name)
		}
	}
	return nil
}

func (e *entry) checkSeats() error {
	each := e.PerUnit["seats"]
	if e.SeatsFollowMembers && (each == 0 || each == rules.Unlimited) {
		return fmt.Errorf("line %d: seats_follow_members of %s needs seats that grow with the quantity; add `per_unit: {seats: 1}`",
			e.lines["seats_follow_members"], e)
	}
	return nil
}

func (e *entry) checkOverage(byPrice map[string]*entry) error {
	line := e.lines["overage"]
	limits := e.LimitsFor(1)
	for _, name := range slices.Sorted(maps.Keys(e.Overage)) {
		limit, listed := limits[name]
		if !listed {
			return fmt.Errorf("line %d: the overage of %s names %q, but it has no such limit; to bill every unit, give it a limit of 0", line, e, name)
		}
		if limit == rules.Unlimited {
			return fmt.Errorf("line %d: the overage of %s names %q, which is unlimited", line, e, name)
		}
		price := e.Overage[name].Price
		if other := byPrice[price]; other != nil {
			return fmt.Errorf("line %d: %s is the overage price of %s, so it cannot also buy %s", line, price, e, other)
		}
	}
	return nil
}
