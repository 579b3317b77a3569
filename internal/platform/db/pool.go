// Package db holds Pawl's SQL, compiled by sqlc, and the connections and
// transactions that run it.
package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	defaultPoolSize = 16
	connectTimeout  = 5 * time.Second
	pingTimeout     = 3 * time.Second
	closeTimeout    = 2 * time.Second
)

// Open returns a pool that connects on first use, so that a process can start
// while PostgreSQL is down. Times read through it are in UTC.
func Open(ctx context.Context, url string) (*pgxpool.Pool, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The parser's message quotes the URL, and cannot always find the password in a malformed one.
		return nil, errors.New("not a PostgreSQL URL; write it as postgres://user:password@host:5432/database")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = defaultPoolSize
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = connectTimeout
	}
	// The pool pings a connection that was idle. Unbounded, the ping of a silent one keeps its place for good.
	config.PingTimeout = cmp.Or(config.PingTimeout, pingTimeout)
	config.ConnConfig.Tracer = limiter{}
	config.ConnConfig.RuntimeParams["application_name"] = "pawl"
	config.AfterConnect = func(_ context.Context, conn *pgx.Conn) error {
		conn.TypeMap().RegisterType(&pgtype.Type{
			Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: &pgtype.TimestamptzCodec{ScanLocation: time.UTC},
		})
		encodeArraysQuickly(conn.TypeMap())
		return nil
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	return pool, nil
}

// Close closes a pool, but does not wait long. The pool itself waits 15 seconds
// for a connection that has gone silent, which would outlast a process's grace.
func Close(pool *pgxpool.Pool) {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		pool.Close()
	}()
	select {
	case <-closed:
	case <-time.After(closeTimeout):
	}
}

// Text makes s storable and at most limit bytes long: PostgreSQL refuses NUL and
// invalid UTF-8. It is for prose such as an error's text, never for an id.
func Text(s string, limit int) string {
	s = strings.ReplaceAll(strings.ToValidUTF8(s, "\uFFFD"), "\x00", "\uFFFD")
	return strings.ToValidUTF8(s[:min(len(s), limit)], "")
}

// IsOutage reports whether err says that PostgreSQL cannot be reached or is not
// serving just now, as opposed to refusing what was asked.
func IsOutage(err error) bool {
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Connection, read-only or timed-out transaction, rollback, resources, operator intervention.
		return slices.Contains([]string{"08", "25", "40", "53", "57"}, pgErr.Code[:2])
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[net.Error](err)
	return connecting || network || pgconn.SafeToRetry(err) || errors.Is(err, io.ErrUnexpectedEOF)
}
