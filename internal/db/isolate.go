package db

import (
	"context"
	"fmt"
	"slices"
	"time"
)

const (
	// overlong is a little less than the shortest limit at which a transaction is ended for taking too long.
	overlong = 5 * time.Second
	// lookTimeout is how long a database that works takes at most to say whether a table is locked.
	lookTimeout = 2 * time.Second
)

// Attempt calls try, which must run one transaction with InTx, and limits its waits for locks.
// If try meets an obstacle or a fault, Attempt returns what otherwise does. An outage is returned as it is.
// Work that is cut off for taking too long, while the database answers others, has met an obstacle.
func Attempt(
	ctx context.Context, pool Database,
	try func(context.Context) error, otherwise func(ctx context.Context, verdict Verdict, cause string) error,
) error {
	if ctx.Value(patienceKey{}) == nil {
		ctx = withPatience(ctx, lockPatience)
	}
	began := time.Now()
	err := try(ctx)
	verdict, cause := Judge(err)
	took := time.Since(began)
	cutOff := verdict == Outage && IsUnavailable(err) && took > overlong
	if cutOff {
		verdict = Obstacle
		cause = fmt.Sprintf("it had not finished after %d seconds", int(took.Seconds()))
	}
	if verdict == Outage {
		return err
	}
	if cutOff || IsLockTimeout(err) {
		if err := blameDatabase(ctx, pool, err); err != nil {
			return err
		}
		ctx = Impatiently(ctx)
	}
	return otherwise(ctx, verdict, cause)
}

// blameDatabase returns a wait's failure as an outage if any other work would wait as well:
// because the database does not answer, or a whole table is locked.
func blameDatabase(ctx context.Context, pool Database, failure error) error {
	ctx, cancel := context.WithTimeout(ctx, lookTimeout)
	defer cancel()
	locked, err := New(pool).IsATableLocked(ctx)
	switch {
	case err != nil:
		return failure
	case locked:
		return fmt.Errorf("one of Pawl's tables is locked: %w", failure)
	}
	return nil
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
	began := time.Now()
	all := func(ctx context.Context) error { return try(ctx, items) }
	return Attempt(ctx, pool, all, func(ctx context.Context, verdict Verdict, cause string) error {
		if len(items) == 1 {
			return setAside(ctx, items[0], verdict, cause)
		}
		size := (len(items) + 1) / 2
		if time.Since(began) > overlong {
			size = 1 // Each halving would take as long again.
		}
		for part := range slices.Chunk(items, size) {
			if err := Isolate(ctx, pool, part, try, setAside); err != nil {
				return err
			}
		}
		return nil
	})
}
