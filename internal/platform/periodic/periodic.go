// Package periodic runs background jobs, and waits between tries.
package periodic

import (
	"context"
	"time"

	"github.com/rs/zerolog"
)

// reminder is how often a job that keeps failing says so.
const reminder = 30 * time.Second

// Run calls once at once, and again a pause after each return, until ctx ends.
// The job's name completes "could not". An outage is logged as it begins and
// then twice a minute, not at every try.
func Run(ctx context.Context, log zerolog.Logger, job string, pause time.Duration, once func(context.Context) error) {
	var warned time.Time
	for {
		err := once(ctx)
		switch {
		case ctx.Err() != nil:
			return
		case err == nil && !warned.IsZero():
			log.Info().Msg("can " + job + " again")
			warned = time.Time{}
		case err != nil && time.Since(warned) > reminder:
			log.Warn().Err(err).Msg("could not " + job + "; trying again")
			warned = time.Now()
		}
		if Sleep(ctx, pause) != nil {
			return
		}
	}
}

// Sleep waits for d, unless ctx ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
