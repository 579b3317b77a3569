// Package stripesync reads from Stripe's API what webhooks did not deliver.
//
//   - The fetcher reads single objects that an event left incomplete.
//   - Import reads a whole account, for one that had customers before Pawl.
//   - Catch-up applies the events in Stripe's own list, after an outage.
//   - Reconciliation compares a whole account with the database, and reports the differences.
//
// Whatever is read goes through the same writer as a webhook, stamped with the time of
// its request on Stripe's clock. So a slow read can never overwrite a newer event.
package stripesync

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// A Syncer is safe for concurrent use, and beside any number of others.
type Syncer struct {
	pool    *pgxpool.Pool
	queries *db.Queries
	writer  *billing.Writer
	stripe  *stripeapi.Client
}

// New returns a Syncer. Its calls to Stripe give way to those that a buyer waits for.
func New(pool *pgxpool.Pool, writer *billing.Writer, stripe *stripeapi.Client) *Syncer {
	return &Syncer{pool: pool, queries: db.New(pool), writer: writer, stripe: stripe.Background()}
}

// Apply writes fetched objects, and returns how many of them became dead letters.
func (s *Syncer) Apply(ctx context.Context, source store.Source, objects ...schema.Fetched) (dead int, err error) {
	receipts, err := s.writer.ApplyFetched(ctx, source, objects)
	if err != nil {
		return 0, fmt.Errorf("store what Stripe sent: %w", err)
	}
	for _, receipt := range receipts {
		if receipt.Outcome == schema.OutcomeDead {
			dead++
		}
	}
	return dead, nil
}
