package db

import (
	"context"
	"fmt"
)

// Attempt calls try, which must run one transaction with InTx, and limits its waits for locks.
// If try meets an obstacle or a fault, Attempt returns what otherwise does. An outage is returned as it is.
func Attempt(
	ctx context.Context, pool Database,
	try func(context.Context) error, otherwise func(ctx context.Context, verdict Verdict, cause string) error,
) error {
	if ctx.Value(patienceKey{}) == nil {
		ctx = withPatience(ctx, lockPatience)
	}
	err := try(ctx)
	verdict, cause := Judge(err)
	if verdict == Outage {
		return err
	}
	if IsLockTimeout(err) {
		// A lock on a whole table is in the way of every row, so it is an outage.
		locked, lookErr := New(pool).IsATableLocked(ctx)
		if locked || lookErr != nil {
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
