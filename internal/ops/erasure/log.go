package erasure

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/stream"
)

// The log is a stream that keeps the newest record of each erased user. A database that has gone
// back learns from it whom to erase again, and what the events said that it can no longer replay.
const (
	logName     = stream.ErasureLog
	logPrefix   = stream.ErasureLogPrefix
	logSubjects = logPrefix + ">"
	// recordSubjects name a user and a part. The log's other messages are the streams' lists of holes.
	recordSubjects = logPrefix + "*.*"
	// maxLogBytes is kept by dropping the oldest records, so that a full log holds up no erasure. Only an older backup needs them.
	maxLogBytes = 1 << 30
	logID       = "pawl.id"
	logTimeout  = 5 * time.Second
	// subjectsPerRecord keeps a record well within the 1 MiB of a message. A long history takes several.
	subjectsPerRecord = 100
)

// A record holds only what an erasure leaves in the database. Its JSON names are stored.
type record struct {
	User     string                       `json:"user_id"`
	ErasedAt time.Time                    `json:"erased_at"`
	Subjects []string                     `json:"subjects"`
	Facts    []billing.Facts              `json:"facts"`
	Grants   map[string]rules.ManualGrant `json:"grants"`
}

// openLog creates the log if it is missing.
func (e Eraser) openLog(ctx context.Context) (jetstream.Stream, error) {
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	log, err := e.JetStream.Stream(ctx, logName)
	if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return log, err
	}
	events, err := e.Stripe.Info(ctx)
	if err != nil {
		return nil, err
	}
	log, err = e.JetStream.CreateStream(ctx, jetstream.StreamConfig{
		Name:              logName,
		Subjects:          []string{logSubjects},
		Metadata:          map[string]string{logID: rand.Text()},
		Storage:           jetstream.FileStorage,
		Replicas:          events.Config.Replicas,
		MaxMsgsPerSubject: 1,
		MaxBytes:          maxLogBytes,
		Discard:           jetstream.DiscardOld,
	})
	if errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return e.JetStream.Stream(ctx, logName)
	}
	return log, err
}

// writeLog must follow the cleaning of the facts, and come before their events leave the stream.
func (j *job) writeLog(ctx context.Context, subjects []string) error {
	r := record{User: j.user, ErasedAt: j.erasedAt}
	users, err := j.queries.ListFactsOfUser(ctx, j.user)
	if err != nil {
		return err
	}
	for _, stored := range users {
		user, err := store.Facts[rules.User](j.user, stored)
		if err != nil {
			return err
		}
		r.Grants = user.Grants
	}
	// A new subject pushes others into later records. Those are written first, so a failure midway loses none.
	parts := slices.Collect(slices.Chunk(slices.Sorted(slices.Values(subjects)), subjectsPerRecord))
	for i, part := range slices.Backward(parts) {
		r.Subjects = part
		if r.Facts, err = billing.ListFacts(ctx, j.queries, part); err != nil {
			return err
		}
		if err := j.publish(ctx, i, r); err != nil {
			return fmt.Errorf("write to %s, for which Pawl's NATS user must be allowed to publish to %s: %w", logName, logSubjects, err)
		}
	}
	return nil
}

func (e Eraser) publish(ctx context.Context, part int, r record) error {
	body, err := json.Marshal(r)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, logTimeout)
	defer cancel()
	_, err = e.JetStream.Publish(ctx, fmt.Sprintf("%s%s.%d", logPrefix, stream.Token(r.User), part), s2.Encode(nil, body))
	return err
}

// FollowLog gives the database the erasures that it has not seen. Its cursor is in the database, so it goes
// back with everything else, and no restore or failover needs to be noticed.
func (e Eraser) FollowLog(ctx context.Context) error {
	q := db.New(e.Pool)
	// The cursor is read first, so that it cannot seem to be past the log's end.
	cursors, err := q.ListErasureCursor(ctx)
	if err != nil {
		return err
	}
	log, err := e.openLog(ctx)
	if err != nil {
		return fmt.Errorf("stream %s: %w", logName, err)
	}
	id := log.CachedInfo().Config.Metadata[logID]
	end := int64(log.CachedInfo().State.LastSeq)
	var position int64
	if len(cursors) == 1 && cursors[0].StreamID == id && cursors[0].Sequence <= end {
		position = cursors[0].Sequence
	} else if err := q.RestartErasureCursor(ctx, id); err != nil { // The log is new, or has lost records.
		return err
	}

	for position < end {
		message, err := log.GetMsg(ctx, uint64(position+1), jetstream.WithGetMsgSubject(recordSubjects))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return q.AdvanceErasureCursor(ctx, end, id, position)
		}
		if err != nil {
			return fmt.Errorf("read %s: %w", logName, err)
		}
		if err := e.recall(ctx, q, message.Data); err != nil {
			return fmt.Errorf("record %d of %s: %w", message.Sequence, logName, err)
		}
		// It stays where it is if another instance has moved it, or the database has gone back meanwhile.
		next := int64(message.Sequence)
		if err := q.AdvanceErasureCursor(ctx, next, id, position); err != nil {
			return err
		}
		position = next
	}
	return nil
}

// recall changes nothing in a database that has seen the erasure.
func (e Eraser) recall(ctx context.Context, q *db.Queries, message []byte) error {
	body, err := s2.Decode(nil, message)
	if err != nil {
		return err
	}
	var r record
	if err := json.Unmarshal(body, &r); err != nil {
		return err
	}
	if err := e.Writer.Recall(ctx, r.Facts); err != nil {
		return err
	}
	known, err := q.ListErasuresOfUser(ctx, r.User)
	if err != nil {
		return err
	}
	missed := len(known) == 0 || known[0].Before(r.ErasedAt)
	users, err := q.ListFactsOfUser(ctx, r.User)
	if err != nil {
		return err
	}
	if missed && len(users)+len(r.Grants) > 0 {
		if err := e.Writer.RecallGrants(ctx, r.User, r.Grants); err != nil {
			return err
		}
	}
	return db.InTx(ctx, e.Pool, func(tx *db.Tx) error {
		if err := tx.MarkUserErased(ctx, r.User, r.ErasedAt); err != nil {
			return err
		}
		marked, err := tx.MarkSubjectsErased(ctx, r.User, r.Subjects)
		switch {
		case err != nil:
			return err
		case missed:
			return tx.RequestErasureAgain(ctx, r.User, string(scopeRestored))
		case marked > 0:
			return tx.RequestErasureAgain(ctx, r.User, string(scopeEvents))
		}
		return nil
	})
}
