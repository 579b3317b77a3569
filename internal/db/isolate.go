package db

import (
	"context"
	"fmt"
	"strconv"
	"time"
)

const (
	// lockPatience is how long a batch waits for a lock before it looks for the row that is in the way.
	lockPatience = 3 * time.Second
	// briefPatience is the wait while it looks, and when a row that was in the way is tried again.
	briefPatience = 100 * time.Millisecond
)

type patienceKey struct{}

// Impatiently returns a context whose transactions wait only briefly for a lock.
func Impatiently(ctx context.Context) context.Context {
	return context.WithValue(ctx, patienceKey{}, briefPatience)
}

// lockTimeout returns the value of lock_timeout for a transaction. 0 means no limit.
func lockTimeout(ctx context.Context) string {
	patience, _ := ctx.Value(patienceKey{}).(time.Duration)
	return strconv.FormatInt(patience.Milliseconds(), 10)
}

// Attempt calls try, which must run one transaction with InTx, and limits its waits for locks.
// If try meets an obstacle or a fault, Attempt returns what otherwise does. An outage is returned as it is.
func Attempt(
	ctx context.Context, pool Database,
	try func(context.Context) error, otherwise func(ctx context.Context, verdict Verdict, cause string) error,
) error {
	if ctx.Value(patienceKey{}) == nil {
		ctx = context.WithValue(ctx, patienceKey{}, lockPatience)
	}
	err := try(ctx)
	verdict, cause := Judge(err)
	if verdict == Outage {
		return err
	}
	if sqlState(err) == lockNotAvailable {
		// A lock on a whole table is in the way of every row, so it is an outage.
		if locked, lookErr := New(pool).IsATableLocked(ctx); locked || lookErr != nil {
			return fmt.Errorf("one of Pawl's tables is locked: %w", err)
		}
		ctx = Impatiently(ctx)
	}
	return otherwise(ctx, verdict, cause)
}

// Isolate keeps one bad item from stopping a batch. It attempts all the items together. If that
// meets an obstacle or a fault, it attempts each half in turn, and so on, until the item to blame
// stands alone. That one goes to setAside. Items keep their order. An outage ends the work.
func Isolate[T any](
	ctx context.Context, pool Database, items []T,
	try func(context.Context, []T) error, setAside func(ctx context.Context, item T, verdict Verdict, cause string) error,
) error {
	if len(items) == 0 {
		return nil
	}
	all := func(ctx context.Context) error { return try(ctx, items) }
	return Attempt(ctx, pool, all, func(ctx context.Context, verdict Verdict, cause string) error {
		if len(items) == 1 {
			return setAside(ctx, items[0], verdict, cause)
		}
		half := len(items) / 2
		if err := Isolate(ctx, pool, items[:half], try, setAside); err != nil {
			return err
		}
		return Isolate(ctx, pool, items[half:], try, setAside)
	})
}
