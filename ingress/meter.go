package ingress

import (
	"errors"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/schema"
)

const (
	resultStored    = "stored"
	codeBusy        = "busy"
	codeStreamFull  = "stream_full"
	codeUnavailable = "unavailable"
)

// A meter counts and logs what becomes of one stream's requests.
type meter struct {
	kind       schema.Stream
	requests   *prometheus.CounterVec
	ackSeconds prometheus.Histogram
	lastStored prometheus.Gauge
	// Anyone can cause a refusal, so their log lines are rationed.
	refusalLog, failureLog zerolog.Sampler
}

func newMeter(registry prometheus.Registerer, kind schema.Stream, refusals []string) *meter {
	with := promauto.With(registry)
	labels := prometheus.Labels{"stream": string(kind)}
	m := &meter{
		kind: kind,
		requests: with.NewCounterVec(prometheus.CounterOpts{
			Name: "pawl_ingress_requests_total", Help: "Events received over HTTP: stored, or the cause of their refusal.", ConstLabels: labels,
		}, []string{"result"}),
		ackSeconds: with.NewHistogram(prometheus.HistogramOpts{
			Name: "pawl_ingress_ack_seconds", Help: "Time to store an event and answer, any wait for its effect included.", ConstLabels: labels,
			Buckets: []float64{.001, .0025, .005, .01, .025, .05, .1, .25, .5, 1, 2.5, 5, 10, 20, 30},
		}),
		lastStored: with.NewGauge(prometheus.GaugeOpts{
			Name: "pawl_ingress_last_stored_timestamp_seconds", Help: "When this process last stored an event, or 0.", ConstLabels: labels,
		}),
		refusalLog: &zerolog.BurstSampler{Burst: 5, Period: 10 * time.Second},
		failureLog: &zerolog.BurstSampler{Burst: 1, Period: 10 * time.Second},
	}
	for _, result := range append(refusals, resultStored, "too_large", "unreadable_body", codeBusy, codeStreamFull, codeUnavailable) {
		m.requests.WithLabelValues(result)
	}
	return m
}

func (m *meter) measure(next httpjson.Func) httpjson.Func {
	return func(w http.ResponseWriter, r *http.Request) error {
		start := time.Now()
		err := next(w, r)
		if err == nil {
			m.requests.WithLabelValues(resultStored).Inc()
			m.ackSeconds.Observe(time.Since(start).Seconds())
			m.lastStored.SetToCurrentTime()
		} else if problem, ok := errors.AsType[*httpjson.Problem](err); ok {
			m.requests.WithLabelValues(problem.Code).Inc()
			if problem.Status < http.StatusInternalServerError {
				log := zerolog.Ctx(r.Context()).Sample(m.refusalLog)
				log.Warn().Str("stream", string(m.kind)).Str("cause", problem.Code).Str("from", r.RemoteAddr).Msg("refused an event")
			}
		}
		return err
	}
}

// notStored turns a failed publish into a 503, on which the sender tries again.
func (m *meter) notStored(r *http.Request, err error) error {
	if r.Context().Err() == nil {
		log := zerolog.Ctx(r.Context()).Sample(m.failureLog)
		log.Error().Err(err).Str("stream", string(m.kind)).Msg("could not store an event; its sender is told to try again")
	}
	switch {
	case errors.Is(err, stream.ErrBusy):
		return httpjson.Errorf(http.StatusServiceUnavailable, codeBusy, "%v; try again", err)
	case errors.Is(err, stream.ErrFull):
		return httpjson.Errorf(http.StatusServiceUnavailable, codeStreamFull, "%v; try again later", err)
	}
	return httpjson.Errorf(http.StatusServiceUnavailable, codeUnavailable, "the event could not be stored; try again")
}
