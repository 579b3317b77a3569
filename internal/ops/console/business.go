package console

import (
	"fmt"
	"math"
	"net/http"
	"time"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/ops/explain"
	"github.com/pawl/pawl/internal/ops/people"
	"github.com/pawl/pawl/internal/ops/revenue"
)

const (
	// soon is how far the list of endings looks ahead, and firstEndings how much of it the business page shows.
	soon         = 30 * 24 * time.Hour
	firstEndings = 10
)

type businessPage struct {
	*revenue.Figures
	// Shown is the currency whose sums are on the page. It is nil until there is any money.
	Shown  *revenue.Currency
	Ending endingPage

	catalog rules.Catalog
}

type endingPage struct {
	People []people.Person
	Next   string
}

func (c *Console) business(r *http.Request) (view, error) {
	figures, err := c.config.Revenue.Read(r.Context())
	if err != nil {
		return view{}, err
	}
	stored, err := policy.Load(r.Context(), c.config.Pool)
	if err != nil {
		return view{}, err
	}
	page := businessPage{Figures: figures, catalog: stored.Catalog}
	for _, currency := range figures.Currencies {
		if page.Shown == nil || currency.Code == parameter(r, "currency") {
			page.Shown = currency
		}
	}
	page.Ending, err = c.readEndings(r, firstEndings)
	return view{template: "business.html", title: "Business", data: page}, err
}

func (c *Console) ending(r *http.Request) (view, error) {
	page, err := c.readEndings(r, pageSize)
	return view{template: "ending.html", title: "Ending soon", data: page}, err
}

func (c *Console) readEndings(r *http.Request, limit int) (endingPage, error) {
	now, err := c.queries.GetAccessClock(r.Context())
	if err != nil {
		return endingPage{}, err
	}
	from, err := number(r, "from", now.Unix())
	if err != nil {
		return endingPage{}, err
	}
	from = min(max(from, 0), int64(rules.NoEnd))
	found, more, err := people.Ending(r.Context(), c.queries, time.Unix(from, 0), parameter(r, "after"), now.Add(soon), limit)
	page := endingPage{People: found}
	if more && err == nil {
		last := found[len(found)-1]
		page.Next = pageURL("/ending", "from", fmt.Sprint(last.EndsAt.Unix()), "after", last.ID)
	}
	return page, err
}

// Title returns what people call a plan.
func (p businessPage) Title(plan string) string { return titleOf(p.catalog, plan) }

// Share returns a plan's part of the recurring revenue, in percent.
func (p businessPage) Share(plan revenue.Plan) float64 {
	return percent(plan.Monthly, p.Shown.Monthly())
}

// A monthBar is one month of the chart. Its numbers are in percent of the chart's height.
type monthBar struct {
	revenue.Month
	// Label is what was kept, in short.
	Label                  string
	PaidHeight, KeptHeight float64
}

// Bars returns the chart of what came in.
func (p businessPage) Bars() (bars []monthBar) {
	var most int64
	for _, month := range p.Shown.Months {
		most = max(most, month.Paid)
	}
	for _, month := range p.Shown.Months {
		bars = append(bars, monthBar{
			Month:      month,
			Label:      short(explain.Units(month.Kept(), p.Shown.Code)),
			PaidHeight: percent(month.Paid, most),
			KeptHeight: percent(month.Kept(), most),
		})
	}
	return bars
}

func percent(part, whole int64) float64 {
	return math.Round(1000*float64(part)/float64(max(whole, 1))) / 10
}

// short writes 12,345 as 12k, and 1,234 as 1.2k.
func short(amount float64) string {
	suffix := ""
	for _, next := range []string{"k", "M", "G"} {
		if amount < 999.5 {
			break
		}
		amount /= 1000
		suffix = next
	}
	if suffix != "" && amount < 9.95 {
		return fmt.Sprintf("%.1f%s", amount, suffix)
	}
	return fmt.Sprintf("%.0f%s", amount, suffix)
}
