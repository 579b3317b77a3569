// Package periodic runs background jobs.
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
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}
