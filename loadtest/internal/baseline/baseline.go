// Package baseline holds the ordinary webhook handlers that Pawl is compared with. For each event, in one
// transaction, they drop a repeat, store the payload, lock the subscription or the invoice and upsert it. An event is
// skipped only if one from a later second has been applied.
package baseline

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

const (
	poolSize     = 16
	maxBodyBytes = 1 << 20

	tables = `
		CREATE TABLE events (id text PRIMARY KEY, type text NOT NULL, received_at timestamptz NOT NULL DEFAULT now(), payload %s);
		CREATE TABLE subscriptions (id text PRIMARY KEY, user_id text, customer_id text, status text, price_id text, period_end bigint, event_created bigint);
		CREATE TABLE invoices (id text PRIMARY KEY, subscription_id text, customer_id text, status text, amount_paid bigint, event_created bigint);
		CREATE INDEX ON invoices (subscription_id);
		CREATE TABLE entitlements (user_id text PRIMARY KEY, plan text NOT NULL, access_until timestamptz NOT NULL)`
	insertEvent        = "INSERT INTO events (id, type, payload) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING"
	lockSubscription   = "SELECT event_created FROM subscriptions WHERE id = $1 FOR UPDATE"
	upsertSubscription = `
		INSERT INTO subscriptions VALUES ($1, $2, $3, $4, $5, $6, $7)
		ON CONFLICT (id) DO UPDATE SET user_id = $2, customer_id = $3, status = $4, price_id = $5, period_end = $6, event_created = $7
		WHERE subscriptions.event_created <= $7`
	lockInvoice   = "SELECT event_created FROM invoices WHERE id = $1 FOR UPDATE"
	upsertInvoice = `
		INSERT INTO invoices VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (id) DO UPDATE SET subscription_id = $2, customer_id = $3, status = $4, amount_paid = $5, event_created = $6
		WHERE invoices.event_created <= $6`
)

// What an audit reads.
const (
	StatesQuery   = "SELECT id, user_id, status, price_id, period_end FROM subscriptions"
	EventsQuery   = "SELECT count(*) FROM events"
	InvoicesQuery = "SELECT count(*), count(*) FILTER (WHERE status = 'paid') FROM invoices"
)

// The reads are compared with one lookup by primary key, in a table that FillEntitlements copies from a Pawl's in the same database.
const (
	FillEntitlements = "INSERT INTO entitlements SELECT user_id, plan, access_until FROM pawl.entitlements"
	LookUp           = "SELECT user_id, access_until > now(), plan, access_until FROM entitlements WHERE user_id = $1"
)

type handler struct {
	pool   *pgxpool.Pool
	secret string
}

// Serve creates the tables and runs the plain or the tuned handler until ctx ends.
func Serve(ctx context.Context, address, databaseURL, secret string, tuned bool) error {
	debug.SetGCPercent(200) // As in pawl serve.
	config, err := pgxpool.ParseConfig(databaseURL)
	if err != nil {
		return err
	}
	config.MaxConns = poolSize
	h := handler{secret: secret}
	if h.pool, err = pgxpool.NewWithConfig(ctx, config); err != nil {
		return err
	}
	defer h.pool.Close()
	apply, payloadType := h.plain, "jsonb"
	if tuned {
		apply, payloadType = h.tuned, "bytea COMPRESSION lz4"
	}
	if _, err := h.pool.Exec(ctx, fmt.Sprintf(tables, payloadType)); err != nil {
		return err
	}

	mux := http.NewServeMux()
	mux.HandleFunc("GET /readyz", func(http.ResponseWriter, *http.Request) {})
	mux.Handle("GET /metrics", promhttp.Handler())
	mux.HandleFunc("GET /v1/users/{id}/entitlement", h.read)
	mux.HandleFunc("POST /webhooks/stripe", func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
		if err == nil {
			err = apply(r.Context(), body, r.Header.Get("Stripe-Signature"))
		}
		if err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
		}
	})
	server := &http.Server{Addr: address, Handler: mux, ReadHeaderTimeout: 5 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() }) // The run is over.
	if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}
