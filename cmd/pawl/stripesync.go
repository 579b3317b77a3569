package main

import (
	"context"
	"os"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/schollz/progressbar/v3"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

// syncFlags are shared by the commands that read from Stripe and write to the database.
type syncFlags struct {
	JSON      bool           `name:"json" env:"-" help:"Print JSON."`
	Database  databaseFlags  `embed:""`
	StripeAPI stripeAPIFlags `embed:""`
}

// openWithStripe builds a command's worker from the database and Stripe, and also returns the pool, which the caller closes.
func openWithStripe[T any](ctx context.Context, f *syncFlags, build func(*pgxpool.Pool, *billing.Writer, *stripeapi.Client) *T) (*T, *pgxpool.Pool, error) {
	pool, err := f.Database.open(ctx)
	if err != nil {
		return nil, nil, err
	}
	client, err := f.StripeAPI.client(ctx, pool)
	if err != nil {
		return nil, nil, err
	}
	return build(pool, billing.New(billing.Config{Pool: pool, CanFetch: true}), client), pool, nil
}

// showProgress counts on the standard error, if that is a terminal. Stripe's lists give no total.
func showProgress(what string) (add func(int), finish func()) {
	info, err := os.Stderr.Stat()
	bar := progressbar.NewOptions(-1, progressbar.OptionSetVisibility(err == nil && info.Mode()&os.ModeCharDevice != 0),
		progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetDescription(what), progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionShowCount(), progressbar.OptionClearOnFinish())
	// A bar that cannot be drawn is no reason to stop.
	return func(n int) { _ = bar.Add(n) }, func() { _ = bar.Finish() }
}
