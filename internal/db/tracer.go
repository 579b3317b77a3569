package db

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

type (
	limitKey  struct{}
	cancelKey struct{}
)

// reconnectPause is the least time between two attempts to get away from a standby.
const reconnectPause = time.Second

// WithStatementLimit bounds each round trip made with the context, unless that has a deadline.
// It is for work of any length, which would wait for good on a connection that has gone silent.
func WithStatementLimit(ctx context.Context, limit time.Duration) context.Context {
	return context.WithValue(ctx, limitKey{}, limit)
}

// A tracer is the one hook that sees every statement's context and error. It applies
// the statement limit, and drops its pools' connections when their server has become a standby.
type tracer struct {
	// pools is complete before the first statement.
	pools []*pgxpool.Pool
	// resetAt is when the connections were last dropped, in Unix nanoseconds.
	resetAt atomic.Int64
}

func (*tracer) start(ctx context.Context) context.Context {
	limit, limited := ctx.Value(limitKey{}).(time.Duration)
	_, bounded := ctx.Deadline()
	if bounded || !limited {
		return ctx
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	return context.WithValue(ctx, cancelKey{}, cancel)
}

func (t *tracer) end(ctx context.Context, err error) {
	if cancel, ok := ctx.Value(cancelKey{}).(context.CancelFunc); ok {
		cancel()
	}
	// After a failover the old primary may keep its connections open, read-only.
	// New connections follow the URL to the new primary.
	if sqlState(err) == readOnlyTransaction {
		t.reconnect()
	}
}

// reconnect drops the connections, unless that has just been done.
func (t *tracer) reconnect() {
	last := t.resetAt.Load()
	now := time.Now().UnixNano()
	if time.Duration(now-last) <= reconnectPause {
		return
	}
	won := t.resetAt.CompareAndSwap(last, now)
	if !won {
		return
	}
	for _, pool := range t.pools {
		pool.Reset()
	}
}

func (t *tracer) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return t.start(ctx)
}

func (t *tracer) TraceBatchStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceBatchStartData) context.Context {
	return t.start(ctx)
}

func (t *tracer) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, data pgx.TraceQueryEndData) {
	t.end(ctx, data.Err)
}

func (t *tracer) TraceBatchEnd(ctx context.Context, _ *pgx.Conn, data pgx.TraceBatchEndData) {
	t.end(ctx, data.Err)
}

func (*tracer) TraceBatchQuery(context.Context, *pgx.Conn, pgx.TraceBatchQueryData) {}
