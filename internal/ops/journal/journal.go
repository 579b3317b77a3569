// Package journal notices that the database has gone back in time, whether by a restore or by a
// failover to a standby that was behind. The database cannot know that itself, so the evidence is kept in NATS.
//
// The journal is a stream of entries. Each has a mark, which is a time, and lists the users that have changed since
// the entry before it. A mark is committed to the database first and published second, and only by a process that has
// just found the previous mark there. So a database that has the journal's last mark has all that came before it:
//
//	journal    m1   m2 (ann)   m3 (bob)
//	database   m1                          it went back to between m1 and m2, and ann and bob must be told again
package journal

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/db"
)

const (
	// markEvery is the longest time between two marks. Members and usage counts change
	// without an entry in the change feed, so only a mark can show that they were lost.
	markEvery = 10 * time.Second
	// changesPerEntry keeps an entry within NATS's largest message, whatever the users' ids.
	changesPerEntry = 1000
	// coverTimeout is the most that the journal may delay a notice.
	coverTimeout = 2 * time.Second
)

// Config configures a Journal.
type Config struct {
	Conn *nats.Conn
	// Replicas is how many servers hold the stream.
	Replicas int
	Pool     *pgxpool.Pool
	// OnRewind is called once this process has recorded that the database went back. It must not wait.
	OnRewind func()
}

// A Journal is safe for concurrent use, and any number of instances may keep the same one.
type Journal struct {
	config  Config
	queries *db.Queries
	entries *entries
	// markedAt is when this process last made a mark, in Unix nanoseconds.
	markedAt atomic.Int64
	failing  atomic.Bool
}

// New returns a Journal without asking either server anything.
func New(config Config) (*Journal, error) {
	js, err := jetstream.New(config.Conn)
	return &Journal{config: config, queries: db.New(config.Pool), entries: &entries{js: js, replicas: config.Replicas}}, err
}

// Keep checks the database against the journal, and adds what has changed, or a mark if one is due.
func (j *Journal) Keep(ctx context.Context) error {
	err := j.catchUp(ctx, time.Since(time.Unix(0, j.markedAt.Load())) >= markEvery)
	j.failing.Store(err != nil)
	return err
}

// Mark is Keep, with a mark in any case. It is for a process that stops keeping the journal.
func (j *Journal) Mark(ctx context.Context) error { return j.catchUp(ctx, true) }

// Cover adds what has changed, so that the application is told of no user whom a rewind could make Pawl forget.
// Notices matter more than that, so while the journal fails, Cover does nothing and leaves it to Keep.
func (j *Journal) Cover(ctx context.Context) {
	if j.failing.Load() {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, coverTimeout)
	defer cancel()
	if err := j.catchUp(ctx, false); err != nil {
		j.failing.Store(true)
		zerolog.Ctx(ctx).Debug().Err(err).Msg("sending notices ahead of the journal")
	}
}

// errOvertaken reports that the journal or the database has changed since it was read.
var errOvertaken = errors.New("another instance has added to the journal")

// catchUp returns once the journal lists every change that was committed before the call.
func (j *Journal) catchUp(ctx context.Context, mustMark bool) error {
	goal := int64(math.MaxInt64)
	for {
		last, err := j.entries.last(ctx)
		if err != nil {
			return err
		}
		place, err := j.queries.GetJournalPlace(ctx, last.Mark)
		if err != nil {
			return fmt.Errorf("look for the journal's last mark in the database: %w", err)
		}
		if place.Rewound {
			if err := j.recordRewind(ctx, last); err != nil {
				return err
			}
			continue
		}
		goal = min(goal, place.LastID)
		if place.ListedID >= goal && !mustMark {
			return nil
		}
		switch err := j.add(ctx, last, place.ListedID); {
		case err == nil:
			mustMark = false
		case !errors.Is(err, errOvertaken):
			return err
		}
	}
}

// add makes the entry that follows last, with the changes after the given id.
func (j *Journal) add(ctx context.Context, last entry, listedID int64) error {
	changes, err := j.queries.ListChangedVersions(ctx, listedID, changesPerEntry)
	if err != nil {
		return fmt.Errorf("read the change feed: %w", err)
	}
	versions := map[string]int64{}
	for _, change := range changes {
		listedID = change.ID
		if change.UserID != "" { // Pruning and erasure leave blank rows.
			versions[change.UserID] = change.Version
		}
	}
	marks, err := j.queries.AddJournalMark(ctx, listedID, last.Mark)
	if err != nil {
		return fmt.Errorf("add a mark to the database: %w", err)
	}
	if len(marks) == 0 {
		return errOvertaken
	}
	if err := j.entries.append(ctx, last, entry{Mark: marks[0], Versions: versions}); err != nil {
		return err
	}
	j.markedAt.Store(time.Now().UnixNano())
	return nil
}
