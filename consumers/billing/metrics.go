package billing

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
)

type metrics struct {
	clamps, revocations, ties prometheus.Counter
	changes                   *prometheus.CounterVec
}

func newMetrics(registry prometheus.Registerer) *metrics {
	with := promauto.With(registry)
	m := &metrics{
		clamps: with.NewCounter(prometheus.CounterOpts{
			Name: "pawl_billing_clamps_total", Help: "Updates of a subscription whose deadline was held at its floor.",
		}),
		revocations: with.NewCounter(prometheus.CounterOpts{
			Name: "pawl_billing_revocations_total", Help: "Subscriptions revoked because their payment went back.",
		}),
		ties: with.NewCounter(prometheus.CounterOpts{
			Name: "pawl_billing_ties_total", Help: "Updates of a subscription whose newest snapshots only the event id could order.",
		}),
		changes: with.NewCounterVec(prometheus.CounterOpts{
			Name: "pawl_billing_changes_total", Help: "Changes of an entitlement, by the way they came in.",
		}, []string{"source"}),
	}
	for _, source := range store.Sources {
		m.changes.WithLabelValues(string(source))
	}
	return m
}

func (m *metrics) countSubscription(tx *db.Tx, s *subscription) {
	if s.Reason == rules.ReasonProtected {
		tx.AfterCommit(m.clamps.Inc)
	}
	if s.RevokedAt != 0 && s.stored.RevokedAt == 0 {
		tx.AfterCommit(m.revocations.Inc)
	}
	if s.Ambiguous && s.changed {
		tx.AfterCommit(m.ties.Inc)
	}
}
