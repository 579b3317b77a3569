package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"

	"github.com/jackc/pgx/v5"
)

// A Cost is what one event took, on average. It moves far less than a rate does when the machine has other work.
type Cost struct {
	// Handler and Postgres are microseconds of processor time, which only Linux reports. Postgres counts all of the server's processes.
	Handler  float64 `json:"handler_us"`
	Postgres float64 `json:"postgres_us"`
	// Only a handler in Go has these two.
	Allocations    float64 `json:"allocations,omitzero"`
	AllocatedBytes float64 `json:"allocated_bytes,omitzero"`
	WALBytes       float64 `json:"wal_bytes"`
}

// A Statement is one of pg_stat_statements' rows. All but its calls are for one event.
type Statement struct {
	Name  string `json:"name"`
	Calls int    `json:"calls"`
	// Time is in microseconds, and includes waits for locks and for a processor.
	Time     float64 `json:"us"`
	WALBytes float64 `json:"wal_bytes"`
}

// StatementSettings are what PostgreSQL needs for [Bench.Statements].
var StatementSettings = map[string]string{"shared_preload_libraries": "pg_stat_statements"}

// A statement goes by its name in sqlc, or else by its first words.
const topStatementsQuery = `
	SELECT coalesce(substring(query FROM '-- name: (\w+)'), left(regexp_replace(query, '\s+', ' ', 'g'), 60)),
	       calls, total_exec_time * 1000 / $1::float8, wal_bytes::float8 / $1::float8
	FROM pg_stat_statements ORDER BY total_exec_time DESC LIMIT $2`

// startMeter returns a function that puts in a figure what its events have cost since.
// The metrics are read first and last, so that the queries behind them are not counted.
func (b *Bench) startMeter(ctx context.Context, c *contender) (stop func(*Measurement) error, err error) {
	var before Cost
	if err := c.readAllocations(ctx, &before); err != nil {
		return nil, err
	}
	if b.Statements > 0 {
		if _, err := c.database.Exec(ctx, "CREATE EXTENSION pg_stat_statements; SELECT pg_stat_statements_reset()"); err != nil {
			return nil, err
		}
	}
	stop = func(figure *Measurement) error {
		var after Cost
		if err := b.readWork(ctx, c, &after); err != nil {
			return err
		}
		events := float64(figure.Events)
		if b.Statements > 0 {
			rows, _ := c.database.Query(ctx, topStatementsQuery, events, b.Statements) // CollectRows reports the error.
			top, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Statement])
			if err != nil {
				return err
			}
			figure.Statements = top
		}
		if err := c.readAllocations(ctx, &after); err != nil {
			return err
		}
		figure.Cost = Cost{
			Handler:        (after.Handler - before.Handler) / events,
			Postgres:       (after.Postgres - before.Postgres) / events,
			Allocations:    (after.Allocations - before.Allocations) / events,
			AllocatedBytes: (after.AllocatedBytes - before.AllocatedBytes) / events,
			WALBytes:       (after.WALBytes - before.WALBytes) / events,
		}
		return nil
	}
	return stop, b.readWork(ctx, c, &before)
}

func (b *Bench) readWork(ctx context.Context, c *contender, total *Cost) error {
	handler, handlerErr := c.ProcessorTime()
	postgres, postgresErr := b.Rig.PostgresProcessorTime()
	total.Handler = float64(handler.Microseconds())
	total.Postgres = float64(postgres.Microseconds())
	walErr := c.database.QueryRow(ctx, "SELECT (pg_current_wal_insert_lsn() - '0/0')::float8").Scan(&total.WALBytes)
	return errors.Join(handlerErr, postgresErr, walErr)
}

func (c *contender) readAllocations(ctx context.Context, total *Cost) error {
	if c.metricsURL == "" {
		return nil
	}
	values, err := c.metrics(ctx, "go_memstats_mallocs_total", "go_memstats_alloc_bytes_total")
	if err != nil {
		return err
	}
	total.Allocations = values[0]
	total.AllocatedBytes = values[1]
	return nil
}

// metrics returns the values of some of the contender's metrics that have no labels.
func (c *contender) metrics(ctx context.Context, names ...string) ([]float64, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.metricsURL, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	values := make([]float64, len(names))
	for i, name := range names {
		match := regexp.MustCompile(`\n` + name + ` (\S+)`).FindSubmatch(text)
		if match == nil {
			return nil, fmt.Errorf("the metrics lack %s", name)
		}
		if values[i], err = strconv.ParseFloat(string(match[1]), 64); err != nil {
			return nil, err
		}
	}
	return values, nil
}
