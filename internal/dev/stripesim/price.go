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
)

// after returns the end of a period. Like Stripe, it ends a month begun on the 31st on a shorter month's last day.
func (i Interval) after(start time.Time) time.Time {
	months := 1
	if i == Yearly {
		months = 12
	}
	end := start.AddDate(0, months, 0)
	if end.Day() != start.Day() {
		end = end.AddDate(0, 0, -end.Day())
	}
	return end
}

// Price is a recurring price in US cents.
type Price struct {
	ID        string
	Product   string // An id, which also serves as the product's name.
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
