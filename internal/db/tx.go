package db

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/platform/periodic"
)

// A Tx is a READ COMMITTED transaction that can send several statements in one
// round trip. Its own queries run at once; those of Later wait for the next one.
type Tx struct {
	*Queries
	// Later queues :exec queries, in order, until the next query or the commit,
	// which also reports their errors.
	Later *Queries
	// Shared is Later for the tables that an application builds on, such as workspaces. A write
	// that its triggers or constraints refuse is an obstacle, whatever the SQLSTATE.
	Shared *Queries
	// Last queues :exec queries to go just ahead of the commit, in the same round
	// trip. A lock taken there is held briefly and is the last that is waited for.
	Last *Queries

	committed []func()
}

// AfterCommit runs fn if the transaction commits.
func (tx *Tx) AfterCommit(fn func()) { tx.committed = append(tx.committed, fn) }

// A Database is a *pgxpool.Pool. For a preview or an upgrade, which must be able to take everything back, it is a pgx.Tx instead.
type Database interface {
	DBTX
	Begin(context.Context) (pgx.Tx, error)
}

// A session is a connection, and the statements that begin and commit a transaction on it.
type session struct {
	conn          *pgx.Conn
	begin, commit string
	// release rolls back whatever was not committed.
	release func(committed bool)
}

func acquire(ctx context.Context, database Database) (session, error) {
	pool, isPool := database.(*pgxpool.Pool)
	if !isPool {
		return nest(ctx, database.(pgx.Tx)), nil
	}
	var conn *pgxpool.Conn
	err := WhileBusy(ctx, func() (err error) {
		conn, err = pool.Acquire(ctx)
		return err
	})
	if err != nil {
		return session{}, err
	}
	return session{
		conn:    conn.Conn(),
		begin:   "BEGIN ISOLATION LEVEL READ COMMITTED",
		commit:  "COMMIT",
		release: func(bool) { release(ctx, conn) },
	}, nil
}

// nest returns a session whose transaction is a savepoint in another.
func nest(ctx context.Context, outer pgx.Tx) session {
	return session{
		conn:   outer.Conn(),
		begin:  "SAVEPOINT nested",
		commit: "RELEASE nested",
		release: func(committed bool) {
			if !committed {
				_, _ = outer.Exec(ctx, "ROLLBACK TO nested; RELEASE nested") // If this fails, so does the next statement.
			}
		},
	}
}

// InTx runs fn in a transaction, and commits unless fn fails. A panic in fn is
// returned as an error. The transaction is planned for lookups by key, and is ended by
// the server or another instance if it stalls, so fn must not wait for anything but PostgreSQL.
func InTx(ctx context.Context, database Database, fn func(*Tx) error) (failure error) {
	s, err := acquire(ctx, database)
	if err != nil {
		return err
	}
	defer func() { s.release(failure == nil) }()

	pipe := &pipeline{conn: s.conn}
	var last pgx.Batch
	tx := &Tx{
		Queries: New(pipe),
		Later:   New(deferred{pipeline: pipe, into: &pipe.queued}),
		Shared:  New(deferred{pipeline: pipe, into: &pipe.queued, isShared: true}),
		Last:    New(deferred{pipeline: pipe, into: &last}),
	}
	pipe.queued.Queue(s.begin)
	if err := tx.Later.ConfigureTransaction(ctx, lockTimeout(ctx)); err != nil {
		return err
	}
	if err := periodic.Recover(ctx, func() error { return fn(tx) }); err != nil {
		return err
	}
	pipe.queued.QueuedQueries = append(pipe.queued.QueuedQueries, last.QueuedQueries...)
	results, err := pipe.send(ctx, s.commit, nil)
	if err != nil {
		return err
	}
	tag, _ := results.Exec() // Close reports the error.
	if err := results.Close(); err != nil {
		return sharedError{err} // Only an application's deferred triggers and constraints run at the commit.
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
	// shared holds the statements that came through Tx.Shared.
	shared []*pgx.QueuedQuery
}

// send returns results positioned at the given statement.
func (p *pipeline) send(ctx context.Context, sql string, args []any) (pgx.BatchResults, error) {
	batch := p.queued
	p.queued = pgx.Batch{}
	earlier := batch.QueuedQueries
	batch.Queue(sql, args...)
	results := p.conn.SendBatch(ctx, &batch)
	for _, statement := range earlier {
		if _, err := results.Exec(); err != nil {
			_ = results.Close() // It repeats err.
			if slices.Contains(p.shared, statement) {
				return nil, sharedError{err}
			}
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

// deferred queues each :exec query in a batch, and runs the others at once.
type deferred struct {
	*pipeline
	into     *pgx.Batch
	isShared bool
}

func (d deferred) Exec(_ context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	statement := d.into.Queue(sql, args...)
	if d.isShared {
		d.shared = append(d.shared, statement)
	}
	return pgconn.CommandTag{}, nil
}
