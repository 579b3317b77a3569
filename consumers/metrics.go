package consumers

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/pawl/pawl/schema"
)

const outcomeDuplicate = "duplicate"

type metrics struct {
	events             *prometheus.CounterVec
	latency, batchSize prometheus.Histogram
	retries, gaps      prometheus.Counter
	owned              prometheus.Gauge
}

func newMetrics(registry prometheus.Registerer, kind schema.Stream) *metrics {
	with := promauto.With(registry)
	labels := prometheus.Labels{"stream": string(kind)}
	m := &metrics{
		events: with.NewCounterVec(prometheus.CounterOpts{
			Name: "pawl_consumer_events_total", Help: "Events consumed, by outcome.", ConstLabels: labels,
		}, []string{"outcome"}),
		latency: with.NewHistogram(prometheus.HistogramOpts{
			Name: "pawl_consumer_latency_seconds", Help: "Time from an event being stored to its effect committing.", ConstLabels: labels,
			Buckets: []float64{.005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 20, 30, 60, 90, 120, 180, 300, 450, 600, 1800, 3600},
		}),
		batchSize: with.NewHistogram(prometheus.HistogramOpts{
			Name: "pawl_consumer_batch_events", Help: "Events per committed batch.", ConstLabels: labels,
			Buckets: prometheus.ExponentialBuckets(1, 2, 10),
		}),
		retries: with.NewCounter(prometheus.CounterOpts{
			Name: "pawl_consumer_retries_total", Help: "Batches that failed through no fault of their events, and are tried again.", ConstLabels: labels,
		}),
		gaps: with.NewCounter(prometheus.CounterOpts{
			Name: "pawl_consumer_gaps_total", Help: "Times that a stream was found to have lost messages that may not have been applied.", ConstLabels: labels,
		}),
		owned: with.NewGauge(prometheus.GaugeOpts{
			Name: "pawl_consumer_owned_partitions", Help: "Partitions that this process holds.", ConstLabels: labels,
		}),
	}
	for _, outcome := range []schema.Outcome{schema.OutcomeApplied, schema.OutcomeStale, schema.OutcomeIgnored, schema.OutcomeDead, outcomeDuplicate} {
		m.events.WithLabelValues(string(outcome))
	}
	return m
}

func (m *metrics) count(receipt schema.Receipt, latency time.Duration) {
	outcome := string(receipt.Outcome)
	if receipt.Duplicate {
		outcome = outcomeDuplicate
	}
	m.events.WithLabelValues(outcome).Inc()
	m.latency.Observe(latency.Seconds())
}
