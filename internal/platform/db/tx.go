package db

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A Tx is a READ COMMITTED transaction that can send several statements in one
// round trip. Its own queries run at once; those of Later wait for the next one.
type Tx struct {
	*Queries
	// Later queues :exec queries, in order, until the next query or the commit,
	// which also reports their errors.
	Later *Queries
	// Last queues :exec queries to go just ahead of the commit, in the same round
	// trip. A lock taken there is held briefly and is the last that is waited for.
	Last *Queries

	committed []func()
}

// AfterCommit runs fn if the transaction commits.
func (tx *Tx) AfterCommit(fn func()) { tx.committed = append(tx.committed, fn) }

// InTx runs fn in a transaction, and commits unless fn fails or panics. The
// transaction is planned for lookups by key, and is ended by the server or
// another instance if it stalls, so fn must not wait for anything but PostgreSQL.
func InTx(ctx context.Context, pool *pgxpool.Pool, fn func(*Tx) error) error {
	conn, err := pool.Acquire(ctx)
	if err != nil {
		return err
	}
	defer release(ctx, conn)

	pipe := &pipeline{conn: conn.Conn()}
	var last pgx.Batch
	tx := &Tx{Queries: New(pipe), Later: New(deferred{pipe, &pipe.queued}), Last: New(deferred{pipe, &last})}
	pipe.queued.Queue("BEGIN ISOLATION LEVEL READ COMMITTED")
	if err := tx.Later.ConfigureTransaction(ctx); err != nil {
		return err
	}
	if err := fn(tx); err != nil {
		return err
	}
	pipe.queued.QueuedQueries = append(pipe.queued.QueuedQueries, last.QueuedQueries...)
	tag, err := pipe.Exec(ctx, "COMMIT")
	if err != nil {
		return err
	}
	if tag.String() == "ROLLBACK" {
		return pgx.ErrTxCommitRollback
	}
	for _, fn := range tx.committed {
		fn()
	}
	return nil
}

func release(ctx context.Context, conn *pgxpool.Conn) {
	defer conn.Release()
	if conn.Conn().PgConn().TxStatus() == 'I' {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	// If this fails, the pool closes the connection, which rolls back as well.
	_, _ = conn.Exec(ctx, "ROLLBACK")
}

// pipeline sends the queued statements along with the next one whose result is needed.
type pipeline struct {
	conn   *pgx.Conn
	queued pgx.Batch
}

// send returns results positioned at the given statement.
func (p *pipeline) send(ctx context.Context, sql string, args []any) (pgx.BatchResults, error) {
	batch := p.queued
	p.queued = pgx.Batch{}
	earlier := batch.Len()
	batch.Queue(sql, args...)
	results := p.conn.SendBatch(ctx, &batch)
	for range earlier {
		if _, err := results.Exec(); err != nil {
			_ = results.Close() // It repeats err.
			return nil, err
		}
	}
	return results, nil
}

func (p *pipeline) Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	results, err := p.send(ctx, sql, args)
	if err != nil {
		return pgconn.CommandTag{}, err
	}
	tag, _ := results.Exec() // Close reports the error.
	return tag, results.Close()
}

func (p *pipeline) Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error) {
	results, err := p.send(ctx, sql, args)
	if err != nil {
		return nil, err
	}
	rows, err := results.Query()
	if err != nil {
		_ = results.Close() // It repeats err.
		return nil, err
	}
	return lastRows{rows, results}, nil
}

func (p *pipeline) QueryRow(ctx context.Context, sql string, args ...any) pgx.Row {
	return rowFunc(func(dest ...any) error {
		results, err := p.send(ctx, sql, args)
		if err != nil {
			return err
		}
		defer results.Close()
		return results.QueryRow().Scan(dest...)
	})
}

// lastRows ends its batch when closed, which frees the connection.
type lastRows struct {
	pgx.Rows
	batch pgx.BatchResults
}

func (r lastRows) Close() {
	r.Rows.Close()
	_ = r.batch.Close() // A broken connection fails the next statement too.
}

type rowFunc func(dest ...any) error

func (f rowFunc) Scan(dest ...any) error { return f(dest...) }

type deferred struct {
	*pipeline
	into *pgx.Batch
}

func (d deferred) Exec(_ context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	d.into.Queue(sql, args...)
	return pgconn.CommandTag{}, nil
}
