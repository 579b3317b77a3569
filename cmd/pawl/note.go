package main

import (
	"context"
	"fmt"
	"os/user"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/audit"
)

// noteFlag is part of every command that the record of actions covers.
type noteFlag struct {
	Note string `placeholder:"TEXT" env:"-" help:"Why this is done. It is kept in the record of actions, which the console shows."`
}

// record runs work, and keeps the actions that it carries out on record.
func (f noteFlag) record(ctx context.Context, pool *pgxpool.Pool, actions []audit.Action, work func() error) error {
	return f.recordResult(ctx, pool, actions, func() (string, error) { return "", work() })
}

// recordResult also keeps what the work says of its result.
func (f noteFlag) recordResult(ctx context.Context, pool *pgxpool.Pool, actions []audit.Action, work func() (string, error)) error {
	if err := audit.CheckNote(f.Note); err != nil {
		return fmt.Errorf("--note %w", err)
	}
	by := audit.Origin{Via: audit.Command, Note: f.Note}
	if account, err := user.Current(); err == nil { // A container's user may have no name.
		by.Actor = account.Username
	}
	return audit.Do(ctx, db.New(pool), by, actions, work)
}

// recordIf is record for a command that can also run dry, which leaves no record.
func (f noteFlag) recordIf(ctx context.Context, writes bool, pool *pgxpool.Pool, actions []audit.Action, work func() error) error {
	if !writes {
		return work()
	}
	return f.record(ctx, pool, actions, work)
}
