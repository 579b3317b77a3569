package notices

import (
	"context"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/db"
)

// URLs returns, sorted, the URLs for which notices are stored.
func URLs(ctx context.Context, q *db.Queries) ([]string, error) {
	urls, err := q.ListNoticeURLs(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the URLs for notices: %w", err)
	}
	return urls, nil
}

// SetURLs makes these the URLs for which notices are stored. A new one gets only the
// notices that are stored from now on. Those that wait for a removed one are given up, and counted.
func SetURLs(ctx context.Context, pool *pgxpool.Pool, urls []string) (givenUp int64, err error) {
	q := db.New(pool)
	stored, err := URLs(ctx, q)
	if err != nil {
		return 0, err
	}
	// Most starts change nothing, and need not make every writer wait.
	if !slices.Equal(stored, slices.Sorted(slices.Values(urls))) {
		if err := db.InTx(ctx, pool, func(tx *db.Tx) error {
			if err := tx.Later.LockPolicy(ctx); err != nil {
				return err
			}
			return tx.Later.ReplaceNoticeURLs(ctx, append([]string{}, urls...)) // A nil slice would be NULL.
		}); err != nil {
			return 0, fmt.Errorf("store the URLs for notices: %w", err)
		}
	}
	return q.GiveUpNoticesOfRemovedURLs(ctx)
}
