package tasks

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/pawl/pawl/schema"
)

// New returns an Applier that counts its results.
func New(registry prometheus.Registerer) Applier {
	results := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "pawl_task_results_total", Help: "Results of queued task events, repeats left out. Only a rejection has a code.",
	}, []string{"action", "code"})
	for _, action := range []string{
		schema.ActionClockedIn, schema.ActionStarted, schema.ActionInserted, schema.ActionDeleted, schema.ActionClockedOut, schema.ActionContinued,
	} {
		results.WithLabelValues(action, "")
	}
	for _, code := range []string{
		schema.CodeTaskNameRequired, schema.CodeNoWorkDay, schema.CodeDayClosed, schema.CodeOutOfOrder, schema.CodeInvalidRange, schema.CodeIDReused,
	} {
		results.WithLabelValues(schema.ActionRejected, code)
	}
	return Applier{results}
}

func (a Applier) count(results []schema.Receipt) {
	for _, result := range results {
		if a.results != nil && !result.Duplicate {
			a.results.WithLabelValues(result.Action, result.Code).Inc()
		}
	}
}
