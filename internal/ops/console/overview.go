package console

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/ops/explain"
	"github.com/pawl/pawl/internal/ops/status"
	"github.com/pawl/pawl/schema"
)

const (
	// lately is how long a refusal stays at the top of the overview.
	lately       = 5 * time.Minute
	newestEvents = 10
)

var remedies = map[string]string{
	"bad_signature":     "The signature matches no signing secret. If Stripe shows failed deliveries, `--stripe-webhook-secret` is not this endpoint's secret. Set it, then run `pawl catch-up`.",
	"missing_signature": "There was no Stripe-Signature header: the sender is not Stripe, or a proxy drops the header.",
	"stale_signature":   "The signature is over 5 minutes old: this machine's clock is ahead, or the request is a replay.",
	"future_signature":  "The signature is over 5 minutes ahead: this machine's clock is behind.",
	"not_an_event":      "The body is signed, but is no Stripe event.",
	"too_large":         "The body is over the size limit.",
	"unreadable_body":   "The connection broke before the body had arrived.",
	"busy":              "Too many events were waiting to be stored. Their senders try again.",
	"stream_full":       "The stream is full of unapplied events. Clear the backlog, or raise `--stream-max-bytes`.",
	"unavailable":       "NATS could not store the event. Its sender tries again.",
}

type overviewPage struct {
	status.Status
	Concerns            []task
	FindingCount        int64
	LastFromStripe      *time.Time
	Throughput, Backlog barChart
	HasIngress          bool
	Refusals            []refusalCount
	Events              []explain.Event
}

type refusalCount struct {
	ingressResult
	Lately, Total int64
	Remedy        string
}

func (c *Console) overview(r *http.Request) (view, error) {
	now, s := c.observe(r.Context())
	samples := c.history.upTo(now)
	page := overviewPage{
		Status: s, HasIngress: len(now.requests) > 0, Refusals: countRefusals(samples),
		Throughput: throughputChart(samples), Backlog: backlogChart(samples),
	}
	for _, concern := range s.Concerns {
		t := task{Text: concern.String()}
		if concern.Kind == status.DeadLetters {
			t = task{Text: concern.Summary, Button: &button{"See why", pageURL("/dead-letters")}}
		}
		page.Concerns = append(page.Concerns, t)
	}
	for _, refusal := range page.Refusals {
		if refusal.Lately > 0 && refusal.Stream == string(schema.StreamStripe) {
			page.Concerns = append(page.Concerns, task{Text: fmt.Sprintf("Webhooks refused in the last 5 minutes: %d. %s", refusal.Lately, refusal.Remedy)})
		}
	}
	for _, count := range s.Findings {
		page.FindingCount += count
	}
	for _, stream := range s.Streams {
		if stream.Kind == schema.StreamStripe {
			page.LastFromStripe = stream.LastStoredAt
		}
	}
	if s.DatabaseErr == nil {
		var err error
		if page.Events, err = explain.NewestEvents(r.Context(), c.queries, newestEvents); err != nil {
			page.Concerns = append(page.Concerns, task{Text: fmt.Sprintf("The newest events could not be read: %v", err)})
		}
	}
	return view{template: "overview.html", title: "Overview", data: page}, nil
}

func countRefusals(samples []sample) (counts []refusalCount) {
	now, earlier := samples[len(samples)-1], sample{}
	for _, s := range samples {
		if now.at.Sub(s.at) >= lately {
			earlier = s
		}
	}
	for result, total := range now.requests {
		if total > 0 && result.Cause != "stored" {
			counts = append(counts, refusalCount{result, total - earlier.requests[result], total, cmp.Or(remedies[result.Cause], "The sender was told why.")})
		}
	}
	slices.SortFunc(counts, func(a, b refusalCount) int {
		return cmp.Or(cmp.Compare(b.Lately, a.Lately), cmp.Compare(a.Stream, b.Stream), cmp.Compare(a.Cause, b.Cause))
	})
	return counts
}
