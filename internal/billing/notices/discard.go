package notices

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/db"
)

// Discard deletes the notices, whatever their state, and returns how many that was, counting each URL.
func Discard(ctx context.Context, pool *pgxpool.Pool, ids []string) (int64, error) {
	if err := check(ctx, db.New(pool), ids); err != nil {
		return 0, err
	}
	return discard(ctx, pool, ids, allStates)
}

// DiscardAll is Discard for every notice in one of the states.
func DiscardAll(ctx context.Context, pool *pgxpool.Pool, states []State) (int64, error) {
	ids, err := db.New(pool).ListNoticeIDs(ctx, names(states))
	if err != nil {
		return 0, fmt.Errorf("find the notices: %w", err)
	}
	return discard(ctx, pool, ids, states)
}

func discard(ctx context.Context, pool *pgxpool.Pool, ids []string, states []State) (discarded int64, err error) {
	for page := range slices.Chunk(ids, atOnce) {
		var count int64
		if err := db.InTx(ctx, pool, func(tx *db.Tx) (err error) {
			count, err = dequeue(ctx, tx, page, states)
			return err
		}); err != nil {
			return discarded, err
		}
		discarded += count
	}
	return discarded, nil
}

// dequeue also makes the queues due, so that a user's next notice does not wait out the failures of a discarded one.
func dequeue(ctx context.Context, tx *db.Tx, ids []string, states []State) (int64, error) {
	copies, err := tx.ListNoticeCopies(ctx, ids)
	if err != nil {
		return 0, fmt.Errorf("read the notices: %w", err)
	}
	var urls, users []string
	for _, c := range copies {
		if State(c.State) == Waiting && slices.Contains(states, Waiting) {
			urls = append(urls, c.URL)
			users = append(users, c.UserID)
		}
	}
	if err := tx.Later.HastenNoticeQueues(ctx, urls, users); err != nil {
		return 0, err
	}
	return tx.DiscardNotices(ctx, ids, names(states))
}
