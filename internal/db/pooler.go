package db

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// unfitKey marks a connection that goes through a pooler and would prepare statements.
const unfitKey = "pawl.unfit"

// A poolerWatch stops a pool from preparing statements once it is found to be behind a pooler. A pooler may give
// each transaction another server connection, which lacks them, and PgBouncer before 1.21 does not make up for that.
// Prepared statements are much faster, so a direct connection keeps them.
type poolerWatch struct{ found atomic.Bool }

func watchForPooler(config *pgxpool.Config) {
	watch := &poolerWatch{}
	config.BeforeConnect = watch.chooseMode
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		if err := prepare(ctx, conn); err != nil {
			return err
		}
		return watch.examine(ctx, conn)
	}
	// A connection's mode cannot change, so the pool replaces one that was opened too early.
	config.PrepareConn = func(_ context.Context, conn *pgx.Conn) (bool, error) {
		return conn.PgConn().CustomData()[unfitKey] == nil, nil
	}
}

func (w *poolerWatch) chooseMode(_ context.Context, config *pgx.ConnConfig) error {
	if w.found.Load() {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	}
	return nil
}

// examine knows a pooler by the process id with which it greets a client, since it has to make one up.
func (w *poolerWatch) examine(ctx context.Context, conn *pgx.Conn) error {
	if conn.Config().DefaultQueryExecMode != pgx.QueryExecModeCacheStatement {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	var pid uint32
	if err := conn.QueryRow(ctx, "SELECT pg_backend_pid()", pgx.QueryExecModeSimpleProtocol).Scan(&pid); err != nil {
		return fmt.Errorf("look for a pooler: %w", err)
	}
	if pid != conn.PgConn().PID() {
		w.found.Store(true)
		conn.PgConn().CustomData()[unfitKey] = true
	}
	return nil
}
