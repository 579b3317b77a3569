package db

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

type (
	limitKey  struct{}
	cancelKey struct{}
)

// WithStatementLimit bounds each round trip made with the context, unless that has a deadline.
// It is for work of any length, which would wait for good on a connection that has gone silent.
func WithStatementLimit(ctx context.Context, limit time.Duration) context.Context {
	return context.WithValue(ctx, limitKey{}, limit)
}

// limiter applies that limit. A tracer is the one hook that sees every statement's context.
type limiter struct{}

func (limiter) start(ctx context.Context) context.Context {
	limit, limited := ctx.Value(limitKey{}).(time.Duration)
	if _, bounded := ctx.Deadline(); bounded || !limited {
		return ctx
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	return context.WithValue(ctx, cancelKey{}, cancel)
}

func (limiter) end(ctx context.Context) {
	if cancel, ok := ctx.Value(cancelKey{}).(context.CancelFunc); ok {
		cancel()
	}
}

func (l limiter) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	return l.start(ctx)
}

func (l limiter) TraceBatchStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceBatchStartData) context.Context {
	return l.start(ctx)
}

func (l limiter) TraceQueryEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryEndData) { l.end(ctx) }
func (l limiter) TraceBatchEnd(ctx context.Context, _ *pgx.Conn, _ pgx.TraceBatchEndData) { l.end(ctx) }
func (limiter) TraceBatchQuery(context.Context, *pgx.Conn, pgx.TraceBatchQueryData)       {}
