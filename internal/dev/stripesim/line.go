package stripesim

import (
	"slices"
	"time"
)

// Line charges or credits an item for a stretch of time, or charges for its usage in that time.
type Line struct {
	ID         string
	Item       Item  // On a line for usage, its Quantity is what was used.
	Amount     int64 // Before Discount and Tax. A proration has its coupon taken off already.
	Discount   int64
	Tax        int64
	Coupon     Coupon // With which it was priced.
	Start, End time.Time
	Proration  bool
	Credits    LineRef // Set on a credit for unused time: the line that charged for that time.

	// A tiered price has a line for each tier that it reaches, and one for each flat fee.
	Part  int   // Counts those lines from 1. It is zero on any other line.
	Units int64 // How many of the item's units this part charges for.
}

// LineRef names a line of an invoice.
type LineRef struct{ Invoice, Line string }

// Net is what the line costs after its discount, and before tax.
func (l Line) Net() int64 { return l.Amount - l.Discount }

// TaxRate adds a percentage to a line.
type TaxRate struct {
	ID      string
	Percent float64
}

// AddTaxRate stores a tax rate.
func (a *Account) AddTaxRate(percent float64) TaxRate {
	a.mu.Lock()
	defer a.mu.Unlock()
	id := a.newID("txr")
	return *a.taxRates.add(id, &TaxRate{ID: id, Percent: percent})
}

// listLines charges an item's list price for a stretch of time.
func (a *Account) listLines(item Item, start, end time.Time) []Line {
	var lines []Line
	for i, part := range item.Price.in(item.Currency).parts(item.Quantity) {
		line := Line{ID: a.newID("il"), Item: item, Amount: part.amount, Start: start, End: end}
		if item.Price.Tiers != nil {
			line.Part = i + 1
			line.Units = part.units
		}
		lines = append(lines, line)
	}
	return lines
}

// periodLines charges items in advance for their periods. Usage is billed afterwards, so a metered item has none.
func (a *Account) periodLines(s *Subscription, items []Item) []Line {
	var lines []Line
	for _, item := range items {
		switch {
		case s.Status == Trialing:
			lines = append(lines, a.freeLine(item, item.PeriodStart))
		case !item.Price.metered():
			lines = append(lines, a.listLines(item, item.PeriodStart, item.PeriodEnd)...)
		}
	}
	return lines
}

func (a *Account) freeLine(item Item, from time.Time) Line {
	return Line{ID: a.newID("il"), Item: item, Start: from, End: item.PeriodEnd}
}

// addUp gives each line its discount and tax, and sets the totals. Prorations are not discountable.
func (i *Invoice) addUp() {
	i.Lines = slices.Clone(i.Lines)
	discountable := make([]int64, len(i.Lines))
	for n, line := range i.Lines {
		discountable[n] = when(!line.Proration, line.Amount)
	}
	i.Total = 0
	for n, share := range i.Discount.Coupon.spread(discountable) {
		line := &i.Lines[n]
		if !line.Proration {
			line.Discount = share
			line.Coupon = i.Discount.Coupon
		}
		line.Tax = 0
		for _, rate := range i.taxRatesOf(*line) {
			line.Tax += percentOf(line.Net(), rate.Percent)
		}
		i.Total += line.Net() + line.Tax
	}
	i.AmountDue = max(i.Total, 0)
}

// taxRatesOf prefers an item's own rates to the subscription's.
func (i Invoice) taxRatesOf(line Line) []TaxRate {
	if len(line.Item.TaxRates) > 0 {
		return line.Item.TaxRates
	}
	return i.TaxRates
}

func sum(lines []Line, of func(Line) int64) (total int64) {
	for _, line := range lines {
		total += of(line)
	}
	return total
}

func (i Invoice) discounted() int64 { return sum(i.Lines, func(l Line) int64 { return l.Discount }) }
