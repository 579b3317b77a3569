// Package revenue sums up the business: who pays, what recurs, what came in and what is failing.
// Amounts are in a currency's smallest unit, and those of different currencies are never added.
package revenue

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pawl/pawl/internal/db"
)

const (
	// RenewPause is how often Reader.Renew should be called.
	RenewPause = 5 * time.Minute
	// With manyRows subscriptions and payments, summing takes too long to do for every page, and the last sums are shown.
	manyRows = 20_000
	// months is a year and the present month, so that it can be compared with the same month a year ago.
	months = 13
)

// Figures describe the business at one moment.
type Figures struct {
	At     time.Time
	Payers int64
	Trials int64
	// Currencies has the one with the most payments first.
	Currencies []*Currency

	rows int64
}

// A Currency holds the sums in one currency.
type Currency struct {
	Code string
	// Plans has the one with the most revenue first.
	Plans []Plan
	// Failing is what FailingInvoices ask for.
	Failing         int64
	FailingInvoices int64
	// Months has the oldest first, and the present one last.
	Months []Month

	payments int64
}

// A Plan is the recurring revenue of a plan's subscriptions, with the add-ons that are on them.
type Plan struct {
	Name          string
	Subscriptions int64
	Monthly       int64
}

// A Month is what was paid in a calendar month, and how much of that has gone back since.
type Month struct {
	Start    time.Time
	Paid     int64
	Returned int64
}

// Kept returns what is left of the month's payments.
func (m Month) Kept() int64 { return m.Paid - m.Returned }

// ThisMonth returns the month so far.
func (c *Currency) ThisMonth() Month { return c.Months[months-1] }

// Monthly returns the recurring revenue of all plans.
func (c *Currency) Monthly() (sum int64) {
	for _, plan := range c.Plans {
		sum += plan.Monthly
	}
	return sum
}

// Monthly returns a twelfth of a yearly amount, rounded.
func Monthly(yearly int64) int64 { return (yearly + 6) / 12 }

// A Reader is safe for concurrent use.
type Reader struct {
	queries *db.Queries
	last    atomic.Pointer[Figures]
}

// NewReader returns a Reader.
func NewReader(queries *db.Queries) *Reader { return &Reader{queries: queries} }

// Read sums up now or, for a large business, returns the last sums.
func (r *Reader) Read(ctx context.Context) (*Figures, error) {
	if last := r.last.Load(); last != nil && last.rows >= manyRows {
		return last, nil
	}
	if err := r.Renew(ctx); err != nil {
		return nil, err
	}
	return r.last.Load(), nil
}

// Renew sums up now.
func (r *Reader) Renew(ctx context.Context) error {
	now, err := r.queries.GetAccessClock(ctx)
	if err != nil {
		return err
	}
	f := &Figures{At: now.UTC()}
	for _, add := range []func(context.Context, *db.Queries) error{f.addPayers, f.addPlans, f.addFailing, f.addMonths} {
		if err := add(ctx, r.queries); err != nil {
			return fmt.Errorf("sum up the revenue: %w", err)
		}
	}
	slices.SortFunc(f.Currencies, func(a, b *Currency) int {
		return cmp.Or(cmp.Compare(b.payments, a.payments), cmp.Compare(a.Code, b.Code))
	})
	r.last.Store(f)
	return nil
}

func (f *Figures) addPayers(ctx context.Context, q *db.Queries) error {
	counts, err := q.CountPayers(ctx)
	f.Payers = counts.Payers
	f.Trials = counts.Trials
	f.rows += counts.Subscriptions
	return err
}

func (f *Figures) addPlans(ctx context.Context, q *db.Queries) error {
	rows, err := q.SumRevenue(ctx)
	for _, row := range rows {
		c := f.currency(row.Currency)
		c.Plans = append(c.Plans, Plan{Name: row.Plan, Subscriptions: row.Subscriptions, Monthly: Monthly(row.Yearly)})
	}
	return err
}

func (f *Figures) addFailing(ctx context.Context, q *db.Queries) error {
	rows, err := q.SumFailingInvoices(ctx)
	for _, row := range rows {
		c := f.currency(row.Currency)
		c.Failing = row.Owed
		c.FailingInvoices = row.Invoices
	}
	return err
}

func (f *Figures) addMonths(ctx context.Context, q *db.Queries) error {
	var starts []int64
	for _, month := range f.emptyMonths() {
		starts = append(starts, month.Start.Unix())
	}
	rows, err := q.SumCashByPeriod(ctx, starts)
	for _, row := range rows {
		c := f.currency(row.Currency)
		c.Months[row.Period-1].Paid = row.Paid
		c.Months[row.Period-1].Returned = row.Returned
		c.payments += row.Payments
		f.rows += row.Payments
	}
	return err
}

// currency returns a currency's sums, and adds them if they are missing.
func (f *Figures) currency(code string) *Currency {
	if i := slices.IndexFunc(f.Currencies, func(c *Currency) bool { return c.Code == code }); i >= 0 {
		return f.Currencies[i]
	}
	c := &Currency{Code: code, Months: f.emptyMonths()}
	f.Currencies = append(f.Currencies, c)
	return c
}

func (f *Figures) emptyMonths() []Month {
	all := make([]Month, months)
	present := time.Date(f.At.Year(), f.At.Month(), 1, 0, 0, 0, 0, time.UTC)
	for i := range all {
		all[i].Start = present.AddDate(0, i+1-months, 0)
	}
	return all
}
