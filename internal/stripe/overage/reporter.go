package overage

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

const (
	// maxRunning is how many customers are worked on at once, so that a slow call for one holds up no other.
	maxRunning = 32
	claimPause = 100 * time.Millisecond
	// turn is how long one customer is worked on. After the lease, another process takes their reports over.
	turn  = 30 * time.Second
	lease = 3 * turn
	// flushTimeout leaves a request most of its time for the change itself.
	flushTimeout = 8 * time.Second
	summaryPause = time.Second
	summaryLooks = 3
	scrapeLimit  = 5 * time.Second
)

// A Reporter is safe for concurrent use, and beside any number of others.
type Reporter struct {
	pool    *pgxpool.Pool
	queries *db.Queries
	stripe  *stripeapi.Client
	meters  meterCache
}

// New returns a Reporter.
func New(pool *pgxpool.Pool, stripe *stripeapi.Client) *Reporter {
	return &Reporter{pool: pool, queries: db.New(pool), stripe: stripe}
}

// SendDue seals and sends the reports that are due, until there is none. One that fails is noted, and tried again later.
func (r *Reporter) SendDue(ctx context.Context) error {
	var turns sync.WaitGroup
	defer turns.Wait()
	running := make(chan struct{}, maxRunning)
	for {
		sealed, err := r.queries.SealDueReports(ctx, maxRunning)
		if err != nil {
			return fmt.Errorf("seal reports: %w", err)
		}
		customers, err := r.queries.ClaimDueReports(ctx, lease.Seconds(), maxRunning)
		if err != nil {
			return fmt.Errorf("claim reports: %w", err)
		}
		if sealed == 0 && len(customers) == 0 {
			if len(running) == 0 {
				return nil
			}
			// More may fall due while a slow turn lasts.
			if err := periodic.Sleep(ctx, claimPause); err != nil {
				return err
			}
		}
		slices.Sort(customers)
		for _, customer := range slices.Compact(customers) {
			running <- struct{}{}
			turns.Go(func() {
				defer func() { <-running }()
				r.takeTurn(ctx, customer)
			})
		}
	}
}

func (r *Reporter) takeTurn(ctx context.Context, customer string) {
	limited, cancel := context.WithTimeout(ctx, turn)
	defer cancel()
	err := periodic.Recover(ctx, func() error {
		_, err := r.sendAll(limited, customer)
		return err
	})
	if err != nil && ctx.Err() == nil {
		zerolog.Ctx(ctx).Warn().Err(err).Str("customer_id", customer).Msg("could not report usage to Stripe; trying again later")
	}
}

// Flush sends all that a customer has used so far. It must come before a change that may make an invoice or take a meter away.
func (r *Reporter) Flush(ctx context.Context, customer string) error {
	ctx, cancel := context.WithTimeout(ctx, flushTimeout)
	defer cancel()
	sealErr := db.InTxWhenFree(ctx, r.pool, func(tx *db.Tx) error { return tx.SealReportsOfCustomer(ctx, customer) })
	newest, sendErr := r.sendAll(ctx, customer)
	if err := errors.Join(sealErr, sendErr); err != nil {
		return fmt.Errorf("report the usage of %s: %w", customer, err)
	}
	for _, last := range newest {
		r.awaitSummary(ctx, last)
	}
	return nil
}

// awaitSummary gives Stripe a moment to count a report, since an invoice that is made at once
// bills only what has been counted. If that is not enough, reconciliation finds the invoice short.
func (r *Reporter) awaitSummary(ctx context.Context, sent report) {
	for range summaryLooks {
		held, err := r.tally(ctx, sent.CustomerID, sent.meter, sent.timestamp(), sent.timestamp().Add(time.Second))
		if err != nil || held.unexplained() == 0 {
			return
		}
		if periodic.Sleep(ctx, summaryPause) != nil {
			return
		}
	}
}

// FlushAll sends every report now, due or not. The sandbox calls it before it moves the clock.
func (r *Reporter) FlushAll(ctx context.Context) error {
	if err := r.queries.SealAllReports(ctx); err != nil {
		return fmt.Errorf("seal reports: %w", err)
	}
	customers, err := r.queries.ListCustomersWithUnsentReports(ctx)
	for _, customer := range customers {
		r.takeTurn(ctx, customer)
	}
	return err
}

var reportAge = prometheus.NewDesc("pawl_usage_report_age_seconds", "Age of the oldest overage that Stripe has not been sent, or 0.", nil, nil)

// Gauge tells how late the reports are. It needs no API key, since without one they are late too.
func Gauge(queries *db.Queries) prometheus.Collector {
	return gauge{queries}
}

type gauge struct{ queries *db.Queries }

func (gauge) Describe(out chan<- *prometheus.Desc) { out <- reportAge }

func (g gauge) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), scrapeLimit)
	defer cancel()
	if age, err := g.queries.GetOldestReportAge(ctx); err == nil {
		out <- prometheus.MustNewConstMetric(reportAge, prometheus.GaugeValue, age)
	}
}
