package notices

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/db"
)

// A State says how far a notice has come at one URL.
type State string

// The states.
const (
	Waiting   State = "waiting"
	Delivered State = "delivered"
	GivenUp   State = "given_up"
)

var allStates = []State{Waiting, Delivered, GivenUp}

func names(states []State) (all []string) {
	for _, state := range states {
		all = append(all, string(state))
	}
	return all
}

// A Share names the queues at a URL whose last attempt failed, or the others.
type Share struct {
	URL     string
	Failing bool
}

// A Claim is the sole right, for a time, to send the first notice in a user's queue.
type Claim struct {
	Share
	User string
	// ID is empty if the queue has no notice left, which happens when its last one is pruned.
	ID   string
	Body []byte
	// Attempts counts those made before this one, and Age is how long ago the notice was stored.
	Attempts int
	Age      time.Duration

	token string
}

// An Outcome is what came of a Claim.
type Outcome struct {
	Claim
	// State is the notice's new state, or empty if no attempt was completed.
	State State
	Error string
	// Wait is the time until the next attempt, for a notice that still waits.
	Wait time.Duration
}

// ClaimDue claims queues that are due, up to a number for each share, until the lease has passed.
func ClaimDue(ctx context.Context, tx *db.Tx, room map[Share]int, lease time.Duration) ([]Claim, error) {
	params := db.ClaimNoticeQueuesParams{LeaseSeconds: lease.Seconds(), Claim: rand.Text()}
	for share, count := range room {
		params.Urls = append(params.Urls, share.URL)
		params.Failing = append(params.Failing, share.Failing)
		params.Counts = append(params.Counts, int32(count))
	}
	queues, err := tx.ClaimNoticeQueues(ctx, params)
	if err != nil || len(queues) == 0 {
		return nil, err
	}
	claims := make([]Claim, len(queues))
	byQueue := make(map[[2]string]*Claim, len(queues))
	var urls, users []string
	for i, q := range queues {
		claims[i] = Claim{Share: Share{q.URL, q.Failing}, User: q.UserID, token: params.Claim}
		byQueue[[2]string{q.URL, q.UserID}] = &claims[i]
		urls = append(urls, q.URL)
		users = append(users, q.UserID)
	}
	// A statement of its own, so that it sees what each queue's last holder committed.
	firsts, err := tx.ListFirstNotices(ctx, urls, users)
	if err != nil {
		return nil, fmt.Errorf("read the notices: %w", err)
	}
	for _, n := range firsts {
		c := byQueue[[2]string{n.URL, n.UserID}]
		c.ID = n.ID
		c.Attempts = int(n.Attempts)
		c.Age = time.Duration(n.AgeSeconds * float64(time.Second))
		if c.Body, err = json.Marshal(body{Type(n.Type), n.OccurredAt, n.Data}); err != nil {
			return nil, fmt.Errorf("encode the notice %s: %w", n.ID, err)
		}
	}
	return claims, nil
}

type body struct {
	Type      Type           `json:"type"`
	Timestamp time.Time      `json:"timestamp"`
	Data      jsontext.Value `json:"data"`
}

// Release records the outcomes and gives up their claims.
func Release(ctx context.Context, tx *db.Tx, outcomes []Outcome) error {
	if len(outcomes) == 0 {
		return nil
	}
	var attempts db.RecordNoticeAttemptsParams
	var queues db.ReleaseNoticeQueuesParams
	for _, o := range slices.SortedFunc(slices.Values(outcomes), func(a, b Outcome) int {
		return cmp.Or(cmp.Compare(a.URL, b.URL), cmp.Compare(a.User, b.User))
	}) {
		queues.Urls = append(queues.Urls, o.URL)
		queues.UserIds = append(queues.UserIds, o.User)
		queues.Claims = append(queues.Claims, o.token)
		queues.WaitSeconds = append(queues.WaitSeconds, o.Wait.Seconds())
		if o.State != "" {
			attempts.Ids = append(attempts.Ids, o.ID)
			attempts.Urls = append(attempts.Urls, o.URL)
			attempts.States = append(attempts.States, string(o.State))
			attempts.Errors = append(attempts.Errors, o.Error)
		}
	}
	// The locks come first, in a statement of their own, so that the release sees a notice that a writer was adding.
	return cmp.Or(tx.Later.LockNoticeQueues(ctx, queues.Urls, queues.UserIds),
		tx.Later.RecordNoticeAttempts(ctx, attempts), tx.Later.ReleaseNoticeQueues(ctx, queues))
}

// Erase deletes a user's notices, sent or not, and returns how many there were.
func Erase(ctx context.Context, pool *pgxpool.Pool, user string) (erased int64, err error) {
	err = db.InTx(ctx, pool, func(tx *db.Tx) (err error) {
		if err = tx.Later.EraseNoticeQueues(ctx, user); err == nil {
			erased, err = tx.EraseNotices(ctx, user)
		}
		return err
	})
	return erased, err
}
