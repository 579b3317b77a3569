package main

import (
	"context"
	"os"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/stripe/stripesync"
)

// syncFlags are those of every command that carries Stripe's word to the database.
type syncFlags struct {
	JSON      bool           `name:"json" env:"-" help:"Print JSON."`
	Database  databaseFlags  `embed:""`
	StripeAPI stripeAPIFlags `embed:""`
}

// open returns a Syncer, and what closes it.
func (f syncFlags) open(ctx context.Context) (*stripesync.Syncer, func(), error) {
	pool, err := f.Database.open(ctx)
	if err != nil {
		return nil, nil, err
	}
	client, err := f.StripeAPI.client(ctx, pool)
	if err != nil {
		pool.Close()
		return nil, nil, err
	}
	return stripesync.New(pool, billing.New(billing.Config{Pool: pool, CanFetch: true}), client), pool.Close, nil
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
