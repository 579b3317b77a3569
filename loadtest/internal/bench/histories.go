package bench

import (
	"context"
	"maps"

	"github.com/jackc/pgx/v5"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/loadtest/internal/drive"
	"github.com/pawl/pawl/loadtest/internal/workload"
)

// Mismatches counts the users whom a contender leaves in a wrong state.
type Mismatches struct {
	Users int `json:"users"`
	// Unnoticed leaves out those whose events Pawl found ambiguous, and would settle by asking Stripe.
	Unnoticed int `json:"unnoticed"`
}

// WrongUsers delivers shuffled histories, and compares the outcome with the truth.
func (b *Bench) WrongUsers(ctx context.Context, name string, histories *workload.Histories) (wrong Mismatches, err error) {
	ctx, cancel := context.WithTimeout(ctx, turnTimeout)
	defer cancel()
	_, err = b.with(ctx, name, func(c *contender) error {
		const connections = 16
		if _, err := b.send(ctx, name+": histories", drive.Load{Address: c.address, Request: histories.Request, Connections: connections, Count: len(histories.Events)}); err != nil {
			return err
		}
		if err := c.settle(ctx); err != nil {
			return err
		}
		got, err := c.states(ctx)
		if err != nil {
			return err
		}
		undoubted := maps.Clone(histories.Truth)
		if c.pawl != nil {
			var id string
			rows, _ := c.database.Query(ctx, "SELECT subject FROM pawl.fetches WHERE reason = $1", store.FetchTie) // ForEachRow reports the error.
			if _, err := pgx.ForEachRow(rows, []any{&id}, func() error { delete(undoubted, id); return nil }); err != nil {
				return err
			}
		}
		wrong = Mismatches{Users: workload.WrongUsers(histories.Truth, got), Unnoticed: workload.WrongUsers(undoubted, got)}
		return nil
	})
	return wrong, err
}
