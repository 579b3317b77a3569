package stripesim

import (
	"cmp"
	"reflect"
	"slices"
	"time"
)

// Interval is how often a price is billed.
type Interval string

const (
	Monthly Interval = "month"
	Yearly  Interval = "year"
	OneTime Interval = "one_time" // Sold by Checkout in payment mode, and never on a subscription.
)

// periodAt returns the billing period that holds t, counting whole intervals forwards or backwards from the anchor.
func (i Interval) periodAt(anchor, t time.Time) (start, end time.Time) {
	months := i.months()
	n := (12*(t.Year()-anchor.Year()) + int(t.Month()-anchor.Month())) / months * months
	if addMonths(anchor, n).After(t) {
		n -= months
	}
	return addMonths(anchor, n), addMonths(anchor, n+months)
}

func (i Interval) months() int {
	if i == Yearly {
		return 12
	}
	return 1
}

// addMonths counts as Stripe does: a month from the 31st ends on a shorter month's last day.
func addMonths(t time.Time, months int) time.Time {
	later := t.AddDate(0, months, 0)
	if later.Day() != t.Day() {
		return later.AddDate(0, 0, -later.Day())
	}
	return later
}

// Product is what a price sells. Only those that are made through the API are stored.
type Product struct {
	ID       string
	Name     string
	Archived bool
}

// Price is a price in US cents.
type Price struct {
	ID        string
	Product   string // An id, which also serves as the product's name.
	Name      string // What the hosted pages call it, if not by its lookup key or id.
	LookupKey string
	Amount    int64
	Interval  Interval
	Archived  bool
	Created   time.Time

	Tiers      []Tier           // In place of Amount. Each prices the units that fall in it.
	Volume     bool             // The tier that the quantity reaches prices all the units instead.
	Meter      string           // The id of a [Meter], if the price bills usage at the period's end.
	Currencies map[string]int64 // Amount in other currencies.
}

// Tier prices a range of units.
type Tier struct {
	UpTo   int64 // Zero on the last tier, which has no end.
	Amount int64 // For each unit.
	Flat   int64 // Once, if the tier applies.
}

// Cost is the list price of a quantity, for one interval.
func (p Price) Cost(quantity int64) (cents int64) {
	for _, part := range p.parts(quantity) {
		cents += part.amount
	}
	return cents
}

// pricePart is what one line of an invoice charges for. A flat fee has no units.
type pricePart struct{ units, amount int64 }

func (p Price) parts(quantity int64) []pricePart {
	if p.Tiers == nil {
		return []pricePart{{quantity, quantity * p.Amount}}
	}
	var parts []pricePart
	var priced int64
	for _, tier := range p.Tiers {
		reached := tier.UpTo == 0 || quantity <= tier.UpTo
		if p.Volume && !reached {
			continue
		}
		units := min(quantity, cmp.Or(tier.UpTo, quantity)) - priced
		priced += units
		parts = append(parts, pricePart{units, units * tier.Amount})
		if tier.Flat > 0 {
			parts = append(parts, pricePart{0, tier.Flat})
		}
		if reached {
			break
		}
	}
	return parts
}

func (p Price) metered() bool { return p.Meter != "" }

// in returns the price with its amount in a currency.
func (p Price) in(code string) Price {
	if amount, ok := p.Currencies[code]; ok {
		p.Amount = amount
	}
	return p
}

func (p Price) checkCurrency(code string) error {
	if _, ok := p.Currencies[code]; !ok && currencyOf(code) != currency {
		return refuse("The price %s has no amount in %s.", p.ID, code).about("currency")
	}
	return nil
}

func currencyOf(code string) string { return cmp.Or(code, currency) }

// AddPrice stores a price. An empty ID or Product is generated, and an empty Interval is monthly.
// A Meter that does not exist is made.
func (a *Account) AddPrice(price Price) Price {
	a.mu.Lock()
	defer a.mu.Unlock()
	return *a.addPrice(price)
}

// SetPrice is like AddPrice, but replaces a price of the same ID, which Stripe cannot do. Subscribers keep the terms
// that they have. An open Checkout that shows the old terms expires.
func (a *Account) SetPrice(price Price) {
	a.mu.Lock()
	defer a.mu.Unlock()
	stored := a.prices.get(price.ID)
	if stored == nil {
		a.addPrice(price)
		return
	}
	price = a.completePrice(price)
	price.Created = stored.Created
	if reflect.DeepEqual(price, *stored) {
		return
	}
	*stored = price
	for _, c := range a.checkouts.rows {
		sellsIt := slices.ContainsFunc(c.Items, func(item Item) bool { return item.Price.ID == price.ID })
		if sellsIt && c.Status == CheckoutOpen {
			a.expire(c)
		}
	}
}

func (a *Account) addPrice(price Price) *Price {
	price = a.completePrice(price)
	return a.prices.add(price.ID, &price)
}

func (a *Account) completePrice(price Price) Price {
	if price.metered() && a.meters.get(price.Meter) == nil {
		a.addMeter(Meter{ID: price.Meter})
	}
	price.ID = cmp.Or(price.ID, a.newID("price"))
	price.Product = cmp.Or(price.Product, a.newID("prod"))
	price.Interval = cmp.Or(price.Interval, Monthly)
	price.Created = a.now()
	return price
}

// Price returns the price with that id, or the zero value.
func (a *Account) Price(id string) Price { return snapshot(a, &a.prices, id) }

// Prices returns every price, oldest first.
func (a *Account) Prices() []Price { return snapshots(a, &a.prices) }

func (a *Account) priceOnSale(param, id string) (Price, error) {
	price := a.prices.get(id)
	switch {
	case price == nil:
		return Price{}, badReference(param, "price", id)
	case price.Archived:
		return Price{}, refuse("The price %s is inactive. Only active prices are accepted.", id).about(param)
	}
	return *price, nil
}
