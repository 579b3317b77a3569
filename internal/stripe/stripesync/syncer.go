// Package stripesync keeps Pawl level with a Stripe account where webhooks alone
// cannot: it fetches what events leave open, imports, catches up, reconciles and
// resolves duplicates. All that it reads goes through the one writer, and
// competes there with webhooks by Stripe's clock.
package stripesync

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/db"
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
func (s *Syncer) Apply(ctx context.Context, source store.Source, objects ...store.Fetched) (dead int, err error) {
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

// checkMode refuses an object of the other mode, which the writer would quietly ignore.
func (s *Syncer) checkMode(object store.Fetched) error {
	if live := gjson.GetBytes(object.JSON, "livemode"); live.IsBool() && live.Bool() != s.stripe.Livemode() {
		return fmt.Errorf("the API answers in %s mode, but Pawl is in %s mode; check --stripe-api-key and --stripe-api-url",
			stripeapi.ModeName(live.Bool()), stripeapi.ModeName(s.stripe.Livemode()))
	}
	return nil
}
