package stripesync

import (
	"context"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/platform/loss"
	"github.com/pawl/pawl/schema"
)

const (
	// deliveryWindow is how long Stripe keeps trying to deliver an event. One
	// that was lost on its way in may have been created that much earlier.
	deliveryWindow = 3 * 24 * time.Hour
	// catchUpRetrySeconds is how long an automatic catch-up keeps other instances, and its own next try, waiting.
	catchUpRetrySeconds = 30
)

// coveredLosses returns the open losses that a catch-up from the given time can make good.
func (s *Syncer) coveredLosses(ctx context.Context, since time.Time) ([]loss.Loss, error) {
	losses, err := loss.List(ctx, s.queries)
	oldestListed := time.Now().Add(-EventLife)
	return slices.DeleteFunc(losses, func(l loss.Loss) bool {
		// A catch-up on all that Stripe lists is the best there can be for a loss that may have begun earlier.
		reaches := !since.After(l.Since) || since.Before(oldestListed.Add(time.Minute))
		return l.Stream != schema.StreamStripe || !reaches || l.Until.Before(oldestListed)
	}), err
}

// catchUpOn applies the events since a time and those of the losses, and then closes the losses.
func (s *Syncer) catchUpOn(ctx context.Context, losses []loss.Loss, since time.Time, progress func(int)) (CatchUpReport, error) {
	for _, l := range losses {
		if created := l.Since.Add(-deliveryWindow); created.Before(since) {
			since = created
		}
	}
	report, err := s.applyListed(ctx, since, progress)
	for _, l := range losses {
		if err == nil {
			_, err = loss.Close(ctx, s.queries, l)
		}
	}
	return report, err
}

// CatchUpOnLoss catches up if the Stripe stream has lost events. Refused signatures and events of the
// wrong mode are left to an operator: their cause is a setting, and a catch-up would only hide it.
func (s *Syncer) CatchUpOnLoss(ctx context.Context) error {
	losses, err := s.coveredLosses(ctx, time.Time{})
	losses = slices.DeleteFunc(losses, func(l loss.Loss) bool { return l.Kind != loss.Events })
	if err != nil || len(losses) == 0 {
		return err
	}
	claimed, err := s.queries.ClaimCatchUp(ctx, catchUpRetrySeconds, string(schema.StreamStripe), string(loss.Events))
	if err != nil || claimed == 0 {
		return err
	}
	report, err := s.catchUpOn(ctx, losses, time.Now(), func(int) {})
	if err == nil {
		zerolog.Ctx(ctx).Info().Int("listed", report.Listed).Int("recovered", report.Listed-report.Known).Msg("caught up from Stripe after a loss")
	}
	return err
}
