package service

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/stripe/stripeaccount"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/migrations"
)

const accountCheckTimeout = 3 * time.Second

// Migrate gives a database this version's schema, and the policy and Stripe account of config. It returns how many
// migrations that took. All of it is one transaction, so a refusal changes nothing, and the older version still runs.
func Migrate(ctx context.Context, pool *pgxpool.Pool, config Config) (applied int, err error) {
	var refusal error
	applied, err = migrations.UpIf(ctx, pool, func(tx pgx.Tx) error {
		refusal = storeSettings(ctx, tx, config)
		return refusal
	})
	if err != nil && !errors.Is(err, refusal) {
		return 0, fmt.Errorf("--database-url: %w", err)
	}
	return applied, err
}

func storeSettings(ctx context.Context, tx pgx.Tx, config Config) error {
	q := db.New(tx)
	// Stripe is asked first, since every writer waits from the moment that the policy changes.
	if err := checkStripeKey(ctx, q, config); err != nil {
		return fmt.Errorf("--stripe-api-key: %w", err)
	}
	_, stored, err := policy.Store(ctx, tx, config.Policy)
	if _, refused := errors.AsType[policy.Refusal](err); refused {
		return err
	}
	if err != nil {
		return fmt.Errorf("store the policy: %w", err)
	}
	return stripeaccount.Choose(ctx, q, stored.Livemode, config.StripeAccount)
}

// checkStripeKey refuses a key of another mode or account. If Stripe does not answer in
// time, Pawl starts all the same, since the key is checked again before its first use.
func checkStripeKey(ctx context.Context, q *db.Queries, config Config) error {
	if config.StripeKey == "" {
		return nil
	}
	livemode := config.Policy.Livemode
	if livemode == nil {
		stored, err := q.GetPolicy(ctx)
		if err != nil {
			return fmt.Errorf("read the database's mode: %w", err)
		}
		livemode = &stored.Livemode
	}
	stripe, err := stripeapi.New(stripeapi.Config{Key: config.StripeKey, URL: config.StripeURL, Livemode: *livemode})
	if err != nil {
		return err
	}
	defer stripe.Close()

	ctx, cancel := context.WithTimeout(ctx, accountCheckTimeout)
	defer cancel()
	_, err = stripeaccount.Learn(ctx, q, stripe, config.StripeAccount)
	if _, wrong := errors.AsType[stripeapi.AccountError](err); wrong {
		return err
	}
	if err != nil {
		config.Log.Warn().Err(err).Msg("could not check which account the Stripe API key is of")
	}
	return nil
}
