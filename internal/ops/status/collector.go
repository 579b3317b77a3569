package status

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/stream"
)

// scrapeTimeout is within Prometheus's default of 10 seconds.
const scrapeTimeout = 8 * time.Second

var (
	databaseUp  = prometheus.NewDesc("pawl_database_up", "Whether PostgreSQL answers this process.", nil, nil)
	natsUp      = prometheus.NewDesc("pawl_nats_up", "Whether the streams answer this process.", nil, nil)
	deadLetters = prometheus.NewDesc("pawl_dead_letters", "Events that could not be applied, and wait for an operator.", nil, nil)
	heldEvents  = prometheus.NewDesc("pawl_held_events", "Events that wait for an obstacle to go, while the others are applied.", nil, nil)
	concerns    = prometheus.NewDesc("pawl_concerns", "What the status lists as needing attention.", []string{"kind"}, nil)
	findings    = prometheus.NewDesc("pawl_findings", "Open findings.", []string{"kind"}, nil)

	streamBytes    = prometheus.NewDesc("pawl_stream_bytes", "Space that a stream takes.", []string{"stream"}, nil)
	streamMaxBytes = prometheus.NewDesc("pawl_stream_max_bytes", "Space that a stream may take.", []string{"stream"}, nil)
	streamLast     = prometheus.NewDesc("pawl_stream_last_stored_timestamp_seconds", "When a stream last stored an event, or 0.", []string{"stream"}, nil)
	streamRivals   = prometheus.NewDesc("pawl_stream_rivals", "Other streams of the same kind that feed this database.", []string{"stream"}, nil)

	byPartition = []string{"stream", "partition"}
	backlog     = prometheus.NewDesc("pawl_partition_backlog_events", "Events stored and not yet applied.", byPartition, nil)
	backlogAge  = prometheus.NewDesc("pawl_partition_backlog_age_seconds", "Age of the oldest event not yet applied, or 0.", byPartition, nil)
	owned       = prometheus.NewDesc("pawl_partition_owned", "Whether any instance holds the partition's lease.", byPartition, nil)
)

// Describe implements prometheus.Collector.
func (r *Reader) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range []*prometheus.Desc{
		databaseUp, natsUp, deadLetters, heldEvents, concerns, findings, streamBytes, streamMaxBytes, streamLast, streamRivals, backlog, backlogAge, owned,
	} {
		out <- desc
	}
}

// Collect implements prometheus.Collector. It reads the status at each scrape, and leaves out what it cannot learn.
func (r *Reader) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	s := r.Read(ctx)
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...)
	}

	gauge(databaseUp, oneIf(s.DatabaseErr == nil))
	gauge(natsUp, oneIf(s.NATSErr == nil))
	raised := map[Kind]float64{}
	for _, concern := range s.Concerns {
		raised[concern.Kind]++
	}
	for _, kind := range Kinds {
		// Without the database, a concern that is not raised may just not be known.
		if raised[kind] > 0 || s.DatabaseErr == nil {
			gauge(concerns, raised[kind], string(kind))
		}
	}
	if s.DatabaseErr == nil {
		gauge(heldEvents, float64(s.Held))
		gauge(deadLetters, float64(s.DeadLetters))
		counts := map[string]int64{}
		for _, kind := range rules.FindingKinds {
			counts[kind] = 0
		}
		maps.Copy(counts, s.Findings)
		for kind, count := range counts {
			gauge(findings, float64(count), kind)
		}
	}
	for _, stream := range s.Streams {
		kind := string(stream.Kind)
		gauge(streamBytes, float64(stream.Bytes), kind)
		gauge(streamMaxBytes, float64(stream.MaxBytes), kind)
		gauge(streamRivals, float64(stream.Rivals), kind)
		var last int64
		if stream.LastStoredAt != nil {
			last = stream.LastStoredAt.Unix()
		}
		gauge(streamLast, float64(last), kind)
		// The cursors last seen may be far behind, and would count applied events as waiting.
		if s.DatabaseErr != nil {
			continue
		}
		for _, p := range stream.Partitions {
			var age time.Duration
			if p.OldestPendingAt != nil {
				age = max(0, time.Since(*p.OldestPendingAt))
			}
			number := strconv.Itoa(p.Partition)
			gauge(backlog, float64(p.Pending), kind, number)
			gauge(backlogAge, age.Seconds(), kind, number)
			gauge(owned, oneIf(p.Owner != ""), kind, number)
		}
	}
}

// WithoutDatabase returns the one metric that a process with no Reader can report.
func WithoutDatabase(streams ...*stream.Stream) prometheus.Collector {
	return prometheus.CollectorFunc(func(out chan<- prometheus.Metric) {
		down := slices.ContainsFunc(streams, func(s *stream.Stream) bool { return !s.Ready() || s.WriteErr() != nil })
		out <- prometheus.MustNewConstMetric(natsUp, prometheus.GaugeValue, oneIf(!down))
	})
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
