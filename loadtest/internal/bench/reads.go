package bench

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pawl/pawl/loadtest/internal/baseline"
	"github.com/pawl/pawl/loadtest/internal/drive"
	"github.com/pawl/pawl/loadtest/internal/rig"
	"github.com/pawl/pawl/loadtest/internal/workload"
)

// maxReads ends a turn that its duration has not.
const maxReads = 100_000_000

// A ReadPlan describes a measurement of reads.
type ReadPlan struct {
	Users       int
	Connections []int
	// Pawl and the plain lookup take Rounds turns of Duration each.
	Rounds   int
	Duration time.Duration
	// PolicyRows is the size of the table behind a row-level security policy.
	PolicyRows int
}

// ReadFigures are the result of a ReadPlan in which every answer was right.
type ReadFigures struct {
	Reads    []Reading    `json:"reads"`
	Policies []PolicyTime `json:"policies"`
}

// A Reading compares Pawl's reads a second with those of one lookup by primary key. Each list is sorted.
type Reading struct {
	Load  string    `json:"load"`
	Pawl  []float64 `json:"pawl_per_second"`
	Plain []float64 `json:"plain_per_second"`
}

// Read measures reads of entitlements, over HTTP and in SQL.
func (b *Bench) Read(ctx context.Context, plan ReadPlan) (figures ReadFigures, err error) {
	ctx, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	_, err = b.with(ctx, Pawl, func(c *contender) error {
		plain := &contender{name: Plain, databaseURL: c.databaseURL}
		if err := b.startBaseline(ctx, plain); err != nil {
			return err
		}
		defer plain.Stop()
		updates := workload.NewUpdates(plan.Users)
		load := drive.Load{Address: c.address, Request: updates.Request, Connections: min(fillers, plan.Users)}
		if err := b.fill(ctx, c, &load, plan.Users); err != nil {
			return err
		}
		for _, statement := range []string{baseline.FillEntitlements, "VACUUM ANALYZE entitlements"} {
			if _, err := c.database.Exec(ctx, statement); err != nil {
				return err
			}
		}

		// take has the two sides take turns, which spreads the machine's moods over both.
		take := func(load string, measure func(side string) (float64, error), pawlSide, plainSide string) error {
			rates := map[string][]float64{}
			for _, side := range slices.Repeat([]string{pawlSide, plainSide}, plan.Rounds) {
				rate, err := measure(side)
				if err != nil {
					return fmt.Errorf("%s: %w", load, err)
				}
				rates[side] = append(rates[side], rate)
				slices.Sort(rates[side])
			}
			figures.Reads = append(figures.Reads, Reading{load, rates[pawlSide], rates[plainSide]})
			return nil
		}
		for _, connections := range plan.Connections {
			overHTTP := func(address string) (float64, error) { return readOverHTTP(ctx, address, connections, plan) }
			if err := take(fmt.Sprintf("HTTP, %d at once", connections), overHTTP, c.pawl.Private, plain.address); err != nil {
				return err
			}
		}
		inSQL := func(query string) (float64, error) { return b.pgbench(ctx, c, query, plan) }
		if err := take("pgbench", inSQL, "SELECT * FROM pawl.entitlement($1)", baseline.LookUp); err != nil {
			return err
		}
		if figures.Policies, err = timePolicies(ctx, c, plan); err != nil {
			return err
		}
		return c.audit(ctx, updates, plan.Users)
	})
	return figures, err
}

// readOverHTTP returns the reads a second. Each answer must be about its user, and give them access.
func readOverHTTP(ctx context.Context, address string, connections int, plan ReadPlan) (float64, error) {
	const stride = 7919 // A prime, so that reads go round all users and not in the order of their rows.
	start := time.Now()
	result, err := drive.Run(ctx, drive.Load{
		Address: address, Connections: connections, Count: maxReads, Duration: plan.Duration,
		Request: func(n int, _ []byte) drive.Request {
			user := workload.UserID((n + start.Nanosecond()) * stride % plan.Users)
			return drive.Request{
				Path: "/v1/users/" + user + "/entitlement", Header: "Authorization: Bearer " + rig.APIToken,
				Want: []byte(`"` + user + `","has_access":true`),
			}
		},
	})
	if err == nil && result.Refusals > 0 {
		err = fmt.Errorf("%d reads were refused", result.Refusals)
	}
	return float64(result.Sent) / time.Since(start).Seconds(), err
}
