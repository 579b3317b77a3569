package erasure

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/klauspost/compress/s2"
	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/userdata"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/schema"
)

// payloadsAtOnce bounds the payloads held in memory.
const payloadsAtOnce = 50

// traces are the ids of all that is to be erased.
type traces struct {
	customers, checkouts, subscriptions, purchases []string
	// notes counts the manual grants that have one.
	notes int64
	// subjects are the ids under which events are filed, in the database and on the stream. keys is the same, as a set.
	subjects         []string
	keys             map[string]bool
	letters, changes []int64
	// stripeTokens and taskTokens are how the streams' subjects end.
	stripeTokens, taskTokens []string
}

func findTraces(ctx context.Context, pool *pgxpool.Pool, user string) (*traces, error) {
	q := db.New(pool)
	stored, err := policy.Load(ctx, pool)
	if err != nil {
		return nil, err
	}
	f, err := userdata.Gather(ctx, q, stored, userdata.IDs{User: user})
	if err != nil {
		return nil, err
	}
	t := &traces{customers: f.Customers, checkouts: slices.Collect(maps.Keys(f.Checkouts)), keys: map[string]bool{}}
	t.purchases, t.checkouts = f.Purchases, append(t.checkouts, f.Purchases...)
	if t.notes, err = q.CountGrantNotes(ctx, user); err != nil {
		return nil, err
	}
	for _, s := range f.Subscriptions {
		t.subscriptions, t.checkouts = append(t.subscriptions, s.ID), slices.AppendSeq(t.checkouts, maps.Keys(s.Facts.Checkouts))
	}
	t.add(f.Subjects...)

	letters, err := f.DeadLetters(ctx, q, t.subjects, math.MaxInt)
	if err != nil {
		return nil, err
	}
	for _, letter := range letters {
		if letter.Stream != schema.StreamStripe {
			continue
		}
		// A subscription of which only dead letters tell is the user's. One that has a row is its owner's.
		if known, err := q.Identify(ctx, db.Text(letter.Key, schema.MaxKeyBytes)); err != nil {
			return nil, err
		} else if len(known) == 0 {
			t.add(letter.Key)
		}
	}
	if err := t.followPayloads(ctx, q); err != nil {
		return nil, fmt.Errorf("read payloads: %w", err)
	}
	if letters, err = f.DeadLetters(ctx, q, t.subjects, math.MaxInt); err != nil {
		return nil, err
	}
	for _, letter := range letters {
		t.letters = append(t.letters, letter.ID)
	}
	t.taskTokens = []string{stream.Token(user)}
	spellings, err := q.ListTaskSubjectTokens(ctx, user)
	if err != nil {
		return nil, err
	}
	for _, token := range spellings {
		t.taskTokens = append(t.taskTokens, string(token))
	}
	t.changes, err = q.ListChangeIDsOfUser(ctx, user)
	return t, err
}

func (t *traces) add(ids ...string) {
	for _, id := range ids {
		if !t.keys[id] && schema.CheckID(id) == nil {
			t.keys[id], t.subjects = true, append(t.subjects, id)
			t.stripeTokens = append(t.stripeTokens, stream.Token(id))
		}
	}
}

// followPayloads adds the objects that the user's events carry, and then theirs.
// That is how a dispute over a one-off charge is found, which no rule ties to anyone.
func (t *traces) followPayloads(ctx context.Context, q *db.Queries) error {
	for followed := 0; followed < len(t.subjects); {
		events, err := q.ListEventIDsAbout(ctx, t.subjects[followed:])
		if err != nil {
			return err
		}
		followed = len(t.subjects)
		for page := range slices.Chunk(events, payloadsAtOnce) {
			payloads, err := q.ListPayloads(ctx, page)
			if err != nil {
				return err
			}
			for _, payload := range payloads {
				body, _ := s2.Decode(nil, payload) // One that cannot be read leads nowhere, and is erased all the same.
				route, _ := schema.RouteStripeEvent(body)
				t.add(route.Key, gjson.GetBytes(body, "data.object.id").Str)
			}
		}
	}
	return nil
}

var errHeld = errors.New("an event of the user's is held, and would bring their data back; `pawl status` says what it waits for")

// refuseIfHeld looks for events that have left the streams and are not applied yet.
func (t *traces) refuseIfHeld(ctx context.Context, q *db.Queries, user string) error {
	keys := [][]byte{[]byte(user)}
	for _, subject := range t.subjects {
		keys = append(keys, []byte(subject))
	}
	// The first event of a new subscription has a key that leads to nobody, so the bodies are searched too.
	quoted, _ := json.Marshal(user) // A user's id is valid UTF-8.
	held, err := q.HasHeldEventsOfUser(ctx, keys, quoted)
	if held {
		return errHeld
	}
	return err
}

func (t *traces) forgetNotes(ctx context.Context, writer *billing.Writer, user string) (int64, error) {
	if t.notes == 0 {
		return 0, nil
	}
	if err := writer.ForgetGrantNotes(ctx, user); err != nil {
		return 0, err
	}
	return t.notes, nil
}
