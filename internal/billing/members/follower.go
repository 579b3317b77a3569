package members

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/periodic"
)

const (
	// maxRunning is how many teams are worked on at once, so that a slow call for one holds up no other.
	maxRunning = 16
	claimPause = 250 * time.Millisecond
	// longestGathering bounds the wait for a team whose members never stop changing.
	longestGathering = 30 * time.Second
	// lease is longer than a check may take. After it, another instance takes the team over.
	lease = time.Minute

	firstRetry      = 2 * time.Second
	longestRetry    = time.Hour
	maxProblemBytes = 1000
)

// ErrRefused marks a failure that will last until somebody acts. Meanwhile the team has only the seats that it bought.
var ErrRefused = errors.New("the quantity cannot be set")

// A Follower keeps the quantity of each subscription with seats_follow_members at its team's size.
// Any number of them may share a database.
type Follower struct {
	Queries *db.Queries
	// SetQuantity does that for one team, if it has such a subscription. If it returns a wait, it is to be called again after that.
	SetQuantity func(ctx context.Context, owner string) (wait time.Duration, err error)
}

// Work checks the teams that are due, until there is none.
func (f Follower) Work(ctx context.Context) error {
	var checks sync.WaitGroup
	defer checks.Wait()
	running := make(chan struct{}, maxRunning)
	for {
		claimed, err := f.Queries.ClaimSeatChecks(ctx, lease.Seconds(), longestGathering.Seconds(), int32(maxRunning-len(running)))
		if err != nil {
			return fmt.Errorf("claim teams: %w", err)
		}
		if len(claimed) == 0 && len(running) == 0 {
			return nil
		}
		for _, check := range claimed {
			running <- struct{}{}
			checks.Go(func() {
				defer func() { <-running }()
				f.run(ctx, check)
			})
		}
		if err := periodic.Sleep(ctx, claimPause); err != nil {
			return err
		}
	}
}

// run makes a check and stores what came of it. If that is lost, the lease runs out and the check is made again.
func (f Follower) run(ctx context.Context, check db.ClaimSeatChecksRow) {
	log := zerolog.Ctx(ctx).With().Str("user_id", check.OwnerID).Logger()
	var wait time.Duration
	failure := periodic.Recover(ctx, func() (err error) {
		wait, err = f.SetQuantity(ctx, check.OwnerID)
		return err
	})
	if ctx.Err() != nil {
		return
	}
	var err error
	switch {
	case failure != nil:
		log.Warn().Err(failure).Msg("could not set a team's quantity in Stripe")
		err = f.Queries.PostponeSeatCheck(ctx, retry(check, failure))
	case wait > 0:
		err = f.Queries.PostponeSeatCheck(ctx, db.PostponeSeatCheckParams{ID: check.ID, Seconds: wait.Seconds()})
	default:
		err = f.Queries.EndSeatCheck(ctx, check.ID)
	}
	if err != nil {
		log.Warn().Err(err).Msg("could not store the check of a team's quantity")
	}
}

func retry(check db.ClaimSeatChecksRow, failure error) db.PostponeSeatCheckParams {
	const mostDoublings = 16
	return db.PostponeSeatCheckParams{
		ID:       check.ID,
		Seconds:  min(firstRetry<<min(check.Failures, mostDoublings), longestRetry).Seconds(),
		Failures: check.Failures + 1,
		Problem:  db.Text(failure.Error(), maxProblemBytes),
		Refused:  check.Refused || errors.Is(failure, ErrRefused),
	}
}
