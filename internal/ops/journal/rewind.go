package journal

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/loss"
)

// A rewind is what the journal has and the database lacks.
type rewind struct {
	// since is the last moment that the database is known to have seen.
	since time.Time
	// told has the highest version of each user who has changed since.
	told map[string]int64
	// partial is set if the journal does not reach back that far, so that other users may have changed too.
	partial bool
}

// readRewind reads the journal backwards from its last entry, as far as the database's marks.
func (j *Journal) readRewind(ctx context.Context, last entry) (rewind, error) {
	marks, err := j.queries.ListJournalMarks(ctx)
	if err != nil {
		return rewind{}, fmt.Errorf("read the database's marks: %w", err)
	}
	isLost := func(e entry) bool {
		return slices.ContainsFunc(marks, e.Mark.After) && !slices.ContainsFunc(marks, e.Mark.Equal)
	}
	r := rewind{told: map[string]int64{}}
	firstLost := last.Mark
	e := last
	for isLost(e) {
		firstLost = e.Mark
		for user, version := range e.Versions {
			r.told[user] = max(r.told[user], version)
		}
		if e, err = j.entries.before(ctx, e); err != nil {
			return rewind{}, err
		}
	}
	r.partial = e.sequence == 0
	// A database that has never had a change has only the mark of the year 1970.
	r.since = firstLost
	for _, mark := range marks {
		if mark.Unix() > 0 && mark.Before(firstLost) {
			r.since = mark
		}
	}
	return r, nil
}

// recordRewind raises the concern, and notes whom the application must be told of again.
func (j *Journal) recordRewind(ctx context.Context, last entry) error {
	r, err := j.readRewind(ctx, last)
	if err != nil {
		return err
	}
	return db.InTx(ctx, j.config.Pool, func(tx *db.Tx) error {
		adopted, err := tx.AdoptJournalMark(ctx, last.Mark)
		if err != nil || adopted == 0 {
			return err
		}
		for users := range slices.Chunk(slices.Sorted(maps.Keys(r.told)), changesPerEntry) {
			versions := make([]int64, len(users))
			for i, user := range users {
				versions[i] = r.told[user]
			}
			if err := tx.AddRestatements(ctx, users, versions); err != nil {
				return err
			}
		}
		if r.partial {
			if err := tx.RestateEveryone(ctx); err != nil {
				return err
			}
		}
		// Stripe may have had a report that is open again, and would not take further uses under its id.
		if err := tx.SealAllReports(ctx); err != nil {
			return err
		}
		tx.AfterCommit(func() {
			zerolog.Ctx(ctx).Error().Time("rewound_to", r.since).Msg("the database has gone back in time; `pawl status` says what to redo")
			j.config.OnRewind()
		})
		return loss.Record(ctx, tx.Later, loss.NewRewind(r.since, "a restore, or a failover to a standby that was behind"))
	})
}
