package erasure

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/notices"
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
	var removed Removed
	if err := json.Unmarshal(request.Removed, &removed); err != nil {
		return err
	}
	trying, cancel := context.WithTimeout(ctx, tryTimeout)
	defer cancel()
	failure := e.erase(trying, q, request.UserID, &removed)

	release := db.ReleaseErasureParams{ID: request.ID}
	if failure != nil {
		release.Obstacle = db.Text(failure.Error(), maxObstacleBytes)
	}
	if _, refused := errors.AsType[Refusal](failure); refused || failure == nil {
		release.Finished, failure = true, nil
	}
	release.Removed, _ = json.Marshal(removed) // Numbers always encode.
	releasing, cancel := context.WithTimeout(context.WithoutCancel(ctx), releaseTimeout)
	defer cancel()
	return cmp.Or(failure, q.ReleaseErasure(releasing, release))
}

func (e Eraser) erase(ctx context.Context, q *db.Queries, user string, removed *Removed) error {
	if err := e.expireCheckout(ctx, q, user); err != nil {
		return err
	}
	// What is still to be applied could bring the user's data back, or show that they are billed again.
	stripeMark, err := catchUp(ctx, q, e.Stripe)
	if err != nil {
		return err
	}
	tasksMark, err := catchUp(ctx, q, e.Tasks)
	if err != nil {
		return err
	}
	if err := refuseIfBilled(ctx, q, user); err != nil {
		return err
	}
	t, err := findTraces(ctx, e.Pool, user)
	if err != nil {
		return err
	}

	if err := t.refuseIfHeld(ctx, q, user); err != nil {
		return err
	}

	// The payloads go late, because they lead a second try to the rest.
	for _, step := range []struct {
		count  *int64
		remove func() (int64, error)
	}{
		{&removed.StreamMessages, func() (int64, error) { return e.Stripe.Erase(ctx, stripeMark, t.stripeTokens) }},
		{&removed.StreamMessages, func() (int64, error) { return e.Tasks.Erase(ctx, tasksMark, t.taskTokens) }},
		{&removed.DeadLetters, func() (int64, error) { return q.DeleteDeadLetters(ctx, t.letters) }},
		{&removed.WorkDays, func() (int64, error) { return q.EraseTaskHistory(ctx, user) }},
		{&removed.Checkouts, func() (int64, error) { return q.EraseCheckoutSessions(ctx, user) }},
		{&removed.Usage, func() (int64, error) { return q.EraseUsage(ctx, user) }},
		{&removed.Memberships, func() (int64, error) { return q.EraseMemberships(ctx, user) }},
		{&removed.GrantNotes, func() (int64, error) { return t.forgetNotes(ctx, e.Writer, user) }},
		{&removed.ActionNotes, func() (int64, error) { return q.EraseActionNotes(ctx, user, t.subjects) }},
		{&removed.Notices, func() (int64, error) { return notices.Erase(ctx, e.Pool, user) }},
		{&removed.Changes, func() (int64, error) { return q.BlankChanges(ctx, t.changes) }},
		{&removed.Payloads, func() (int64, error) { return q.ErasePayloads(ctx, t.subjects) }},
		// An upgrade that reads the payloads again could bring these back, so they go after them.
		{&removed.Contacts, func() (int64, error) { return q.EraseContacts(ctx, t.subjects) }},
	} {
		count, err := step.remove()
		if *step.count += count; err != nil {
			return err
		}
	}
	if err := e.Writer.ForgetPurchaseMetadata(ctx, t.purchases); err != nil {
		return err
	}
	return e.Writer.ForgetMetadata(ctx, t.customers, t.checkouts, t.subscriptions)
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
