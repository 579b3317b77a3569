package notices

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// atOnce bounds the notices in one transaction, since a writer may be waiting for one of their queues.
const atOnce = 200

// ErrNoURL reports that there is nowhere to send a notice.
var ErrNoURL = errors.New("there is no URL to send notices to; start Pawl with --notify-url")

// check returns an error that wraps store.ErrUnknown unless every id names a notice.
func check(ctx context.Context, q *db.Queries, ids []string) error {
	copies, err := q.ListNoticeCopies(ctx, slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return schema.CheckID(id) != nil }))
	if err != nil {
		return fmt.Errorf("find the notices: %w", err)
	}
	for _, id := range ids {
		if !slices.ContainsFunc(copies, func(c db.ListNoticeCopiesRow) bool { return c.ID == id }) {
			return fmt.Errorf("the notice %q is %w", id, store.ErrUnknown)
		}
	}
	return nil
}

// Resend has notices tried again now. It returns how many deliveries that makes.
// A notice goes to the URLs that have not taken it or, if all have, to all of them again.
func Resend(ctx context.Context, pool *pgxpool.Pool, ids []string) (int, error) {
	if err := check(ctx, db.New(pool), ids); err != nil {
		return 0, err
	}
	return resend(ctx, pool, slices.Compact(slices.Sorted(slices.Values(ids))), true)
}

// ResendAll is Resend for every notice that waits or was given up. It repeats none that was delivered.
func ResendAll(ctx context.Context, pool *pgxpool.Pool) (int, error) {
	ids, err := db.New(pool).ListNoticeIDs(ctx, names([]State{Waiting, GivenUp}))
	if err != nil {
		return 0, fmt.Errorf("find the notices: %w", err)
	}
	return resend(ctx, pool, ids, false)
}

func resend(ctx context.Context, pool *pgxpool.Pool, ids []string, repeat bool) (deliveries int, err error) {
	for page := range slices.Chunk(ids, atOnce) {
		var count int
		if err := db.InTx(ctx, pool, func(tx *db.Tx) (err error) {
			count, err = requeue(ctx, tx, page, repeat)
			return err
		}); err != nil {
			return deliveries, err
		}
		deliveries += count
	}
	return deliveries, nil
}

func requeue(ctx context.Context, tx *db.Tx, ids []string, repeat bool) (int, error) {
	// The policy's lock keeps the URLs as they are.
	if err := tx.Later.SharePolicy(ctx); err != nil {
		return 0, err
	}
	inUse, err := URLs(ctx, tx.Queries)
	if err != nil || len(inUse) == 0 {
		return 0, cmp.Or(err, ErrNoURL)
	}
	rows, err := tx.ListNoticeCopies(ctx, ids)
	if err != nil {
		return 0, fmt.Errorf("read the notices: %w", err)
	}
	states := map[string]map[string]State{}
	owners := map[string]string{}
	for _, row := range rows {
		if states[row.ID] == nil {
			states[row.ID] = map[string]State{}
			owners[row.ID] = row.UserID
		}
		states[row.ID][row.URL] = State(row.State)
	}
	var sendIDs, urls, users []string
	for id, byURL := range states {
		for _, url := range destinations(byURL, inUse, repeat) {
			sendIDs = append(sendIDs, id)
			urls = append(urls, url)
			users = append(users, owners[id])
		}
	}
	if err := tx.Later.HastenNoticeQueues(ctx, urls, users); err != nil {
		return 0, err
	}
	return len(urls), cmp.Or(tx.Later.RequeueNotices(ctx, sendIDs, urls, repeat), tx.Later.DeleteNoticesOfRemovedURLs(ctx, ids))
}

// destinations returns where to send a notice again, given its state at each URL. One that a removed
// URL never took goes to those in use instead, so that correcting a wrong URL loses nothing.
func destinations(states map[string]State, inUse []string, repeat bool) []string {
	var undelivered, stranded bool
	for url, state := range states {
		undelivered = undelivered || state != Delivered
		stranded = stranded || state != Delivered && !slices.Contains(inUse, url)
	}
	return slices.DeleteFunc(slices.Clone(inUse), func(url string) bool {
		if !undelivered {
			return !repeat
		}
		state, stored := states[url]
		return state == Delivered || !stored && !stranded
	})
}
