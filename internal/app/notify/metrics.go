package notify

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/pawl/pawl/internal/billing/notices"
	"github.com/pawl/pawl/internal/db"
)

const countTimeout = 2 * time.Second

// outcomeLabels names an attempt's outcome by the state in which it leaves the notice.
var outcomeLabels = map[notices.State]string{notices.Delivered: "delivered", notices.Waiting: "failed", notices.GivenUp: "given_up"}

type metrics struct {
	attempts *prometheus.CounterVec
	delay    prometheus.Histogram
}

func newMetrics(registry prometheus.Registerer) metrics {
	with := promauto.With(registry)
	m := metrics{
		attempts: with.NewCounterVec(prometheus.CounterOpts{
			Name: "pawl_notice_attempts_total", Help: "Attempts to send a notice, by outcome.",
		}, []string{"outcome"}),
		delay: with.NewHistogram(prometheus.HistogramOpts{
			Name: "pawl_notice_delay_seconds", Help: "Time from storing a notice until its receiver took it.",
			Buckets: []float64{.025, .05, .1, .25, .5, 1, 2.5, 5, 10, 20, 30, 60, 90, 120, 180, 300, 450, 600, 1800, 3600},
		}),
	}
	for _, outcome := range outcomeLabels {
		m.attempts.WithLabelValues(outcome)
	}
	return m
}

// Gauge returns the metric that is read from the database.
func Gauge(queries *db.Queries) prometheus.Collector {
	return gauge{prometheus.NewDesc("pawl_notices_waiting", "Notices that are still to be delivered.", nil, nil), queries}
}

// A gauge counts the waiting notices at each scrape, and is left out if PostgreSQL does not answer.
type gauge struct {
	desc    *prometheus.Desc
	queries *db.Queries
}

func (g gauge) Describe(out chan<- *prometheus.Desc) { out <- g.desc }

func (g gauge) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), countTimeout)
	defer cancel()
	if count, err := g.queries.CountNotices(ctx, string(notices.Waiting)); err == nil {
		out <- prometheus.MustNewConstMetric(g.desc, prometheus.GaugeValue, float64(count))
	}
}
