package erasure

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/s2"

	"github.com/pawl/pawl/internal/billing/contacts"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/userdata"
	"github.com/pawl/pawl/schema"
)

// payloadsAtOnce bounds the payloads held in memory.
const payloadsAtOnce = 50

// traces say what is to be erased.
type traces struct {
	// subjects are the ids under which the user's rows and events are filed, in the database and on the stream.
	subjects []string
	// seen is true for the subjects, and false for the ids that must stay.
	seen    map[string]bool
	letters []int64
}

func (j *job) findTraces(ctx context.Context) (*traces, error) {
	stored, err := policy.Load(ctx, j.Pool)
	if err != nil {
		return nil, err
	}
	if err := tieOlderEvents(ctx, j.queries, stored); err != nil {
		return nil, fmt.Errorf("read older payloads: %w", err)
	}
	records, err := userdata.Gather(ctx, j.queries, stored, userdata.IDs{User: j.user})
	if err != nil {
		return nil, err
	}
	erased, err := j.queries.ListErasedSubjects(ctx, j.user)
	if err != nil {
		return nil, err
	}
	t := &traces{seen: map[string]bool{}}
	inUse, err := j.listInUse(ctx, records, erased)
	if err != nil {
		return nil, err
	}
	for _, id := range inUse {
		t.seen[id] = false
	}
	if len(inUse) > 0 {
		// Their rows and their name lead to what they use now, so only what was erased before is followed.
		records = records.OfNobody()
	} else {
		erased = append(erased, contacts.UserTie(j.user))
	}

	roots := slices.Concat(erased, records.Subjects)
	for _, subscription := range records.Subscriptions {
		for _, invoice := range subscription.Invoices {
			roots = slices.AppendSeq(roots, maps.Keys(invoice.PaidBy))
		}
	}
	// A dead letter's ties may have ended with its payload, or never have been read.
	letters, err := records.DeadLetters(ctx, j.queries, roots, math.MaxInt)
	if err != nil {
		return nil, err
	}
	for _, letter := range letters {
		if letter.Stream == schema.StreamStripe {
			roots = append(roots, letter.Key)
		}
	}
	if err := t.follow(ctx, j.queries, j.user, roots); err != nil {
		return nil, fmt.Errorf("follow the events' ties: %w", err)
	}
	if letters, err = records.DeadLetters(ctx, j.queries, t.subjects, math.MaxInt); err != nil {
		return nil, err
	}
	for _, letter := range letters {
		if letter.Stream == schema.StreamStripe || letter.StoredAt.Before(j.erasedAt) || j.scope == scopeAll {
			t.letters = append(t.letters, letter.ID)
		}
	}
	return t, nil
}

// listInUse returns what must stay if the user has come back since their erasure: their new subscriptions
// and purchases, the customers of those, and the tie of their name.
func (j *job) listInUse(ctx context.Context, records *userdata.Records, erased []string) (inUse []string, err error) {
	if j.scope == scopeAll {
		return nil, nil
	}
	erasedAt := schema.Time(j.erasedAt.Unix())
	for _, s := range records.Subscriptions {
		endedBefore := rules.Final(s.Status) && s.Since < erasedAt
		if !endedBefore && !slices.Contains(erased, s.ID) {
			inUse = append(inUse, s.ID, s.Customer)
		}
	}
	purchases, err := store.Purchases(ctx, j.queries, []string{j.user})
	for id, purchase := range purchases[j.user] {
		if purchase.Created >= erasedAt && !slices.Contains(erased, id) {
			inUse = append(inUse, id, purchase.Session.Customer)
		}
	}
	if len(inUse) > 0 {
		inUse = append(inUse, contacts.UserTie(j.user))
	}
	return inUse, err
}

// follow adds the roots, then all that their events are tied to, and so on. It stops at what belongs to another user.
func (t *traces) follow(ctx context.Context, q *db.Queries, user string, roots []string) error {
	for next := roots; len(next) > 0; {
		if err := t.ruleOutOthers(ctx, q, user, next); err != nil {
			return err
		}
		added := t.add(next)
		events, err := q.ListTiesOfEvents(ctx, added)
		if err != nil {
			return err
		}
		abouts := make([]string, len(events))
		for i, event := range events {
			abouts[i] = event.About
		}
		if err := t.ruleOutOthers(ctx, q, user, abouts); err != nil {
			return err
		}
		next = nil
		for _, event := range events {
			if own, seen := t.seen[event.About]; own || !seen {
				next = append(next, event.About)
				next = append(next, slices.DeleteFunc(event.Ties, contacts.IsUserTie)...)
			}
		}
	}
	return nil
}

func (t *traces) ruleOutOthers(ctx context.Context, q *db.Queries, user string, ids []string) error {
	valid := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return !isSubject(id) })
	others, err := q.ListSubjectsOfOthers(ctx, valid, user)
	for _, id := range others {
		t.seen[id] = false
	}
	return err
}

// add returns those of the ids that are new subjects.
func (t *traces) add(ids []string) []string {
	known := len(t.subjects)
	for _, id := range ids {
		if _, seen := t.seen[id]; !seen && isSubject(id) {
			t.seen[id] = true
			t.subjects = append(t.subjects, id)
		}
	}
	return t.subjects[known:]
}

// isSubject rules out the key of a dead letter that is no id, since a key may hold any bytes.
func isSubject(id string) bool {
	return schema.CheckID(id) == nil || contacts.IsUserTie(id) && db.Text(id, len(id)) == id
}

// tieOlderEvents finds the ties of the events that an earlier release stored. Only the first erasure has any to do.
func tieOlderEvents(ctx context.Context, q *db.Queries, stored *rules.Policy) error {
	for {
		events, err := q.ListUntiedEvents(ctx, payloadsAtOnce)
		if err != nil || len(events) == 0 {
			return err
		}
		var ids, ties []string
		for _, event := range events {
			body, _ := s2.Decode(nil, event.Payload) // One that cannot be read leads nowhere.
			ids = append(ids, event.ID)
			ties = append(ties, strings.Join(contacts.Ties(schema.ReadLinks(body), stored), " "))
		}
		if err := q.TieEvents(ctx, ids, ties); err != nil {
			return err
		}
	}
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
