package revenue

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/pawl/pawl/internal/ops/explain"
)

// scrapeTimeout is well within Prometheus's default of 10 seconds.
const scrapeTimeout = 3 * time.Second

var (
	payers    = prometheus.NewDesc("pawl_payers", "Users who pay for a subscription.", nil, nil)
	trials    = prometheus.NewDesc("pawl_trials", "Subscriptions to a plan that are on trial.", nil, nil)
	recurring = prometheus.NewDesc("pawl_monthly_recurring_revenue",
		"What the subscriptions bill in a month, after coupons and before tax, in whole units of the currency.", []string{"plan", "currency"}, nil)
	failing = prometheus.NewDesc("pawl_failing_payments_amount",
		"What the invoices that failed or are overdue ask for, in whole units of the currency.", []string{"currency"}, nil)
)

// Describe implements prometheus.Collector.
func (r *Reader) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{payers, trials, recurring, failing} {
		out <- desc
	}
}

// Collect implements prometheus.Collector. It reports nothing if the figures cannot be read.
func (r *Reader) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	f, err := r.Read(ctx)
	if err != nil {
		return
	}
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}
	gauge(payers, float64(f.Payers))
	gauge(trials, float64(f.Trials))
	for _, c := range f.Currencies {
		gauge(failing, explain.Units(c.Failing, c.Code), c.Code)
		for _, plan := range c.Plans {
			gauge(recurring, explain.Units(plan.Monthly, c.Code), plan.Name, c.Code)
		}
	}
}
