// Package doctor is `pawl doctor`. It checks the database, the streams and the Stripe account, and says how to fix
// what is wrong. It changes nothing and takes no lock, so it can run beside a Pawl that is serving.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/platform/broker"
)

// timeout bounds each of the three parts: the database, the streams and Stripe.
const timeout = time.Minute

// Config says what to examine.
type Config struct {
	DatabaseURL          string
	NATS                 broker.Config
	StripeKey, StripeURL string
	// WebhookURL says which of the account's webhook endpoints is Pawl's. It may be empty.
	WebhookURL string
}

// A Result grades a check.
type Result string

// The results. Only Failed means that events or money can be lost.
const (
	OK      Result = "ok"
	Warning Result = "warning"
	Failed  Result = "failed"
	Skipped Result = "skipped"
)

// A Check is one thing that was looked at.
type Check struct {
	Name   string `json:"name"`
	Result Result `json:"result"`
	Detail string `json:"detail"`
	Fix    string `json:"fix,omitempty"`
}

// A Report holds the checks in the order in which they were made.
type Report struct {
	Checks []Check `json:"checks"`
}

// Failed reports whether any check did.
func (r *Report) Failed() bool {
	return slices.ContainsFunc(r.Checks, func(c Check) bool { return c.Result == Failed })
}

// Examine makes every check that it can. One that fails does not stop the rest.
func Examine(ctx context.Context, config Config) *Report {
	r := &Report{}
	policy := r.examineDatabase(ctx, config.DatabaseURL)
	r.examinePacks(policy)
	r.examineStreams(ctx, config.NATS)
	r.examineStripe(ctx, config, policy)
	return r
}

// A section collects the checks of one name.
type section struct {
	report *Report
	name   string
}

func (r *Report) section(name string) section { return section{r, name} }

func (t section) add(result Result, fix, format string, args ...any) {
	t.report.Checks = append(t.report.Checks, Check{Name: t.name, Result: result, Detail: fmt.Sprintf(format, args...), Fix: fix})
}

// okIfSilent adds a passing check, unless the section already has a check.
func (t section) okIfSilent(format string, args ...any) {
	if !slices.ContainsFunc(t.report.Checks, func(c Check) bool { return c.Name == t.name }) {
		t.add(OK, "", format, args...)
	}
}
