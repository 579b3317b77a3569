package bench

import (
	"context"
	"fmt"
	"os"
	"time"

	"github.com/pawl/pawl/internal/testkit/receiver"
	"github.com/pawl/pawl/loadtest/internal/drive"
	"github.com/pawl/pawl/loadtest/internal/workload"
)

// A Counting is the result of a run of counted uses that passed its audit.
type Counting struct {
	Users     int     `json:"users"`
	Uses      int     `json:"uses"`
	PerSecond float64 `json:"uses_per_second"`
	AnswerP50 float64 `json:"answer_p50_ms"`
	AnswerP99 float64 `json:"answer_p99_ms"`
}

// Count measures how fast Pawl counts the uses of so many subscribers, over HTTP.
// The load gives the number of connections, and when to stop.
func (b *Bench) Count(ctx context.Context, uses workload.Uses, load drive.Load) (figure Counting, err error) {
	ctx, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	bench := *b
	if uses.Metered {
		plans := b.Rig.NewPath("plans")
		if err := os.WriteFile(plans, []byte(workload.MeteredPlans), 0o600); err != nil {
			return figure, err
		}
		app, err := receiver.Start()
		if err != nil {
			return figure, err
		}
		defer app.Stop()
		bench.PawlFlags = []string{"--plans", plans, "--notify-url", app.URL(), "--notify-secret", receiver.Secret}
	}
	_, err = bench.with(ctx, Pawl, func(c *contender) error {
		users := uses.Users
		if _, err := b.send(ctx, "subscribing", drive.Load{Address: c.address, Request: uses.Subscribe, Connections: min(fillers, users), Count: users}); err != nil {
			return err
		}
		if err := c.settle(ctx); err != nil {
			return err
		}
		load.Address, load.Request, load.Start = c.pawl.Private, uses.Request, time.Now()
		result, err := b.send(ctx, "counting", load)
		if err != nil {
			return err
		}
		figure = Counting{
			Users: users, Uses: result.Sent, PerSecond: float64(result.Sent) / time.Since(load.Start).Seconds(),
			AnswerP50: result.Latency.Milliseconds(50), AnswerP99: result.Latency.Milliseconds(99),
		}
		if err := uses.Audit(ctx, c.database.Pool, result.Sent); err != nil {
			return fmt.Errorf("the audit failed: %w", err)
		}
		return nil
	})
	return figure, err
}
