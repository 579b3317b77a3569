package erasure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/internal/stripe/checkout"
)

const (
	// tryTimeout bounds one try at a request, and the claim on it. The next try carries on.
	tryTimeout       = 30 * time.Second
	releaseTimeout   = 2 * time.Second
	maxObstacleBytes = 1000
	// expiryPatience is how long Stripe gets to send the webhook for a session that the erasure expired.
	expiryPatience = 10 * time.Second
)

// An Eraser carries out requests. It may run in several instances at once.
type Eraser struct {
	Pool          *pgxpool.Pool
	Writer        *billing.Writer
	Checkout      *checkout.Guard
	Stripe, Tasks *stream.Stream
	JetStream     jetstream.JetStream
}

// A scope says how much a request takes.
type scope string

const (
	// scopeAll is what an operator or the application asks for.
	scopeAll scope = "all"
	// scopeRestored takes what a database that never saw an erasure holds from before it.
	scopeRestored scope = "restored"
	// scopeEvents takes the Stripe events that have come since an erasure.
	scopeEvents scope = "events"
)

// A job is one try at a request.
type job struct {
	Eraser
	queries  *db.Queries
	user     string
	scope    scope
	erasedAt time.Time
	removed  Removed
	// stripeEnd and tasksEnd are the streams as far as they are known to be applied.
	stripeEnd, tasksEnd *stream.Info
}

// Work carries out the requests that wait.
func (e Eraser) Work(ctx context.Context) error {
	q := db.New(e.Pool)
	for {
		claimed, err := q.ClaimErasure(ctx, int32(tryTimeout/time.Second))
		if err != nil || len(claimed) == 0 {
			return err
		}
		if err := e.try(ctx, q, claimed[0]); err != nil {
			return err
		}
	}
}

func (e Eraser) try(ctx context.Context, q *db.Queries, request db.PawlErasure) error {
	j := &job{Eraser: e, queries: q, user: request.UserID, scope: scope(request.Scope)}
	if err := json.Unmarshal(request.Removed, &j.removed); err != nil {
		return err
	}
	trying, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	failure := j.run(trying)

	release := db.ReleaseErasureParams{ID: request.ID}
	if failure != nil {
		release.Obstacle = db.Text(failure.Error(), maxObstacleBytes)
	}
	if _, refused := errors.AsType[Refusal](failure); refused || failure == nil {
		release.Finished = true
		failure = nil
	}
	release.Removed, _ = json.Marshal(j.removed) // Numbers always encode.
	releasing, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	return cmp.Or(failure, q.ReleaseErasure(releasing, release))
}

func (j *job) run(ctx context.Context) error {
	// A database that is behind the log would overwrite the user's record with less.
	if err := j.FollowLog(ctx); err != nil {
		return err
	}
	if j.scope == scopeAll {
		if err := j.expireCheckout(ctx, j.queries, j.user); err != nil {
			return err
		}
	} else {
		erased, err := j.queries.ListErasuresOfUser(ctx, j.user)
		if err != nil || len(erased) == 0 {
			return err
		}
		j.erasedAt = erased[0]
		if err := j.queries.DropCoveredErasures(ctx, j.user); err != nil {
			return err
		}
	}
	t, err := j.mark(ctx)
	if err != nil {
		return err
	}
	steps := j.billingSteps(ctx, t)
	switch j.scope {
	case scopeAll:
		steps = slices.Concat(j.userSteps(ctx, t), steps, j.historySteps(ctx))
	case scopeRestored:
		steps = slices.Concat(j.userSteps(ctx, t), steps, j.restoredHistorySteps(ctx))
	}
	for _, s := range steps {
		count, err := s.remove()
		if s.count != nil {
			*s.count += count
		}
		if err != nil {
			return err
		}
	}
	// The cursor passes the new record at once, so that a sandbox which is reset next does not read it back.
	return j.FollowLog(ctx)
}

// mark finds the user's traces and marks them as erased. An event that is applied from then on asks for its
// own erasure. One that was applied just before does not, so mark looks again until it finds nothing new.
func (j *job) mark(ctx context.Context) (t *traces, err error) {
	for marked := int64(1); marked > 0; {
		// What is still to be applied could show that the user is billed again.
		if j.stripeEnd, err = catchUp(ctx, j.queries, j.Stripe); err != nil {
			return nil, err
		}
		if j.scope == scopeAll {
			if err := j.begin(ctx); err != nil {
				return nil, err
			}
		}
		if t, err = j.findTraces(ctx); err != nil {
			return nil, err
		}
		if err := t.refuseIfHeld(ctx, j.queries, j.user); err != nil {
			return nil, err
		}
		if err := j.queries.MarkUserErased(ctx, j.user, j.erasedAt); err != nil {
			return nil, err
		}
		if marked, err = j.queries.MarkSubjectsErased(ctx, j.user, t.subjects); err != nil {
			return nil, err
		}
	}
	return t, nil
}

// begin dates a new erasure, unless there is a Refusal.
func (j *job) begin(ctx context.Context) (err error) {
	if j.tasksEnd, err = catchUp(ctx, j.queries, j.Tasks); err != nil {
		return err
	}
	if j.erasedAt, err = j.queries.GetClock(ctx); err != nil {
		return err
	}
	return RefuseIfBilled(ctx, j.queries, j.user)
}

// expireCheckout keeps an erased user from paying. Stripe answers an expiry with
// a webhook that holds the buyer's email, so that is waited for and erased too.
func (e Eraser) expireCheckout(ctx context.Context, q *db.Queries, user string) error {
	session, err := e.Checkout.ExpireOpenSession(ctx, user)
	for deadline := time.Now().Add(expiryPatience); err == nil && session != "" && time.Now().Before(deadline); {
		if arrived, err := q.HasCheckoutExpiryArrived(ctx, session); arrived || err != nil {
			return err
		}
		err = periodic.Sleep(ctx, pollPause)
	}
	return err
}

// catchUp waits until all that a stream now holds has been applied, and returns the stream as it was.
func catchUp(ctx context.Context, q *db.Queries, s *stream.Stream) (*stream.Info, error) {
	mark, err := s.Info(ctx)
	for err == nil {
		var partitions []db.ListPartitionsRow
		if partitions, err = q.ListPartitions(ctx, mark.ID); err != nil {
			break
		}
		cursors := make([]stream.Cursor, len(partitions))
		for i, p := range partitions {
			cursors[i] = stream.Cursor{Sequence: p.Sequence, Stamp: p.Stamp}
		}
		var reached bool
		if reached, err = s.Reached(ctx, mark, cursors); reached {
			return mark, nil
		}
		err = cmp.Or(err, periodic.Sleep(ctx, pollPause))
	}
	return nil, fmt.Errorf("wait for the backlog of %s: %w", s.Kind().Name(), err)
}
