// Package db holds Pawl's SQL and the connections and transactions that run it.
// Each .sql file is compiled by sqlc into the .sql.go file beside it. The package
// also sorts PostgreSQL's errors into outages, obstacles and faults; see Judge.
package db

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// defaultPoolSize leaves room for the application behind a hosted pooler, which often allows 15 connections in all.
	defaultPoolSize = 8
	// readConnections is how many of those are set aside for reads of entitlements.
	readConnections = 2
	connectTimeout  = 5 * time.Second
	// pingAfter is how long a connection may be idle before it is checked. It is longer than the pause between an idle instance's polls.
	pingAfter    = 3 * time.Second
	pingTimeout  = 3 * time.Second
	closeTimeout = 2 * time.Second
	// describedStatements is pgx's own default for the size of that cache.
	describedStatements = 512
)

// Open returns a pool that connects on first use, so that a process can start
// while PostgreSQL is down. Times read through it are in UTC.
func Open(ctx context.Context, url string) (*pgxpool.Pool, error) {
	config, err := parse(url)
	if err != nil {
		return nil, err
	}
	return open(ctx, config, &tracer{})
}

// Pools divide a process's connections, so that a burst of reads and a burst of writes cannot starve each other.
type Pools struct {
	// Reads is for entitlements alone. With a single connection in all, it is Main.
	Main, Reads *pgxpool.Pool
}

// OpenPools is Open for a process that serves reads. A size other than 0 is the number of connections in all.
func OpenPools(ctx context.Context, url string, size int32) (pools Pools, err error) {
	config, err := parse(url)
	if err != nil {
		return pools, err
	}
	config.MaxConns = cmp.Or(size, config.MaxConns)
	reads := config.Copy()
	reads.MaxConns = min(readConnections, config.MaxConns/2)
	reads.MinConns = 0
	reads.MinIdleConns = 0
	config.MaxConns -= reads.MaxConns
	// Only a write can tell that the server has become a standby, so one tracer resets both pools.
	hooks := &tracer{}
	pools.Main, err = open(ctx, config, hooks)
	pools.Reads = pools.Main
	if err == nil && reads.MaxConns > 0 {
		pools.Reads, err = open(ctx, reads, hooks)
	}
	return pools, err
}

// Read runs a query on a connection for reads. If the server allows no more connections, it borrows one of the others.
func (p Pools) Read(query func(*Queries) error) error {
	err := query(New(p.Reads))
	if isBusy(err) {
		return query(New(p.Main))
	}
	return err
}

// Reset closes the connections. The pools open new ones when they are next used.
func (p Pools) Reset() {
	p.Main.Reset()
	p.Reads.Reset()
}

func parse(url string) (*pgxpool.Config, error) {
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
	config.ShouldPing = func(_ context.Context, conn pgxpool.ShouldPingParams) bool { return conn.IdleDuration > pingAfter }
	configure(config.ConnConfig)
	config.AfterConnect = prepare
	if !strings.Contains(url, "default_query_exec_mode") {
		watchForPooler(config)
	}
	return config, nil
}

func open(ctx context.Context, config *pgxpool.Config, hooks *tracer) (*pgxpool.Pool, error) {
	config.ConnConfig.Tracer = hooks
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, fmt.Errorf("open the database: %w", err)
	}
	hooks.pools = append(hooks.pools, pool)
	return pool, nil
}

func configure(config *pgx.ConnConfig) {
	config.RuntimeParams["application_name"] = "pawl"
	config.RuntimeParams["client_encoding"] = "UTF8"
	// People choose these two modes to get through a transaction pooler. They send parameters without
	// asking for their types, which garbles JSON. The mode that replaces them suits a pooler just as well.
	if mode := config.DefaultQueryExecMode; mode == pgx.QueryExecModeSimpleProtocol || mode == pgx.QueryExecModeExec {
		config.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
		config.DescriptionCacheCapacity = cmp.Or(config.DescriptionCacheCapacity, describedStatements)
	}
	// Of several servers in the URL, only the primary is of use.
	isAnother := func(f *pgconn.FallbackConfig) bool { return f.Host != config.Host || f.Port != config.Port }
	if config.ValidateConnect == nil && slices.ContainsFunc(config.Fallbacks, isAnother) {
		config.ValidateConnect = pgconn.ValidateConnectTargetSessionAttrsReadWrite
	}
}

func prepare(_ context.Context, conn *pgx.Conn) error {
	// SQL_ASCII stores any bytes unchanged. Every other encoding lacks characters that ids and names may have.
	encoding := conn.PgConn().ParameterStatus("server_encoding")
	if !slices.Contains([]string{"UTF8", "SQL_ASCII", ""}, encoding) {
		return fmt.Errorf("the database's encoding is %s, which cannot hold all of Stripe's text; use one created with ENCODING 'UTF8'", encoding)
	}
	conn.TypeMap().RegisterType(&pgtype.Type{
		Name: "timestamptz", OID: pgtype.TimestamptzOID, Codec: &pgtype.TimestamptzCodec{ScanLocation: time.UTC},
	})
	encodeArraysQuickly(conn.TypeMap())
	return nil
}

// Close closes pools, but does not wait long. A pool itself waits 15 seconds
// for a connection that has gone silent, which would outlast a process's grace.
func Close(pools ...*pgxpool.Pool) {
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		for _, pool := range pools {
			pool.Close()
		}
	}()
	select {
	case <-closed:
	case <-time.After(closeTimeout):
	}
}

// Text makes s storable and at most limit bytes long: PostgreSQL refuses NUL and
// invalid UTF-8. It is for prose such as an error's text, never for an id.
func Text(s string, limit int) string {
	s = strings.ToValidUTF8(s, "\uFFFD")
	s = strings.ReplaceAll(s, "\x00", "\uFFFD")
	return strings.ToValidUTF8(s[:min(len(s), limit)], "")
}
