package stripesync

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

const scrapeTimeout = 2 * time.Second

var (
	fetchesPending = prometheus.NewDesc("pawl_fetches_pending", "Objects that wait to be read from Stripe's API.", nil, nil)
	lastReconciled = prometheus.NewDesc("pawl_reconcile_last_success_timestamp_seconds", "When a reconciliation last ran to its end, or 0.", nil, nil)
)

// Gauges is a prometheus.Collector. It reads the database at each scrape, so that all instances agree.
type Gauges struct{ Queries *db.Queries }

// Describe implements prometheus.Collector.
func (Gauges) Describe(out chan<- *prometheus.Desc) {
	out <- fetchesPending
	out <- lastReconciled
}

// Collect implements prometheus.Collector. In an outage it gives nothing, and pawl_database_up says why.
func (g Gauges) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	if row, err := g.Queries.GetSyncGauges(ctx); err == nil {
		out <- prometheus.MustNewConstMetric(fetchesPending, prometheus.GaugeValue, float64(row.Fetches))
		out <- prometheus.MustNewConstMetric(lastReconciled, prometheus.GaugeValue, float64(schema.TimeOf(row.SucceededAt)))
	}
}
