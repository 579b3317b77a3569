package stripesim

import (
	"cmp"
	"time"
)

// Interval is how often a price is billed.
type Interval string

const (
	Monthly Interval = "month"
	Yearly  Interval = "year"
	OneTime Interval = "one_time" // Sold by Checkout in payment mode, and never on a subscription.
)

// periodAt returns the billing period that holds t, counting whole intervals from the anchor.
func (i Interval) periodAt(anchor, t time.Time) (start, end time.Time) {
	months := 1
	if i == Yearly {
		months = 12
	}
	for n := 0; !end.After(t); n += months {
		start, end = addMonths(anchor, n), addMonths(anchor, n+months)
	}
	return start, end
}

// addMonths counts as Stripe does: a month from the 31st ends on a shorter month's last day.
func addMonths(t time.Time, months int) time.Time {
	later := t.AddDate(0, months, 0)
	if later.Day() != t.Day() {
		return later.AddDate(0, 0, -later.Day())
	}
	return later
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
}

// AddPrice stores a price. An empty ID or Product is generated, and an empty Interval is monthly.
func (a *Account) AddPrice(price Price) Price {
	a.mu.Lock()
	defer a.mu.Unlock()
	price.ID = cmp.Or(price.ID, a.newID("price"))
	price.Product = cmp.Or(price.Product, a.newID("prod"))
	price.Interval = cmp.Or(price.Interval, Monthly)
	price.Created = a.now()
	return *a.prices.add(price.ID, &price)
}

// Price returns the price with that id, or the zero value.
func (a *Account) Price(id string) Price { return snapshot(a, &a.prices, id) }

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
