package db

import (
	"context"
	"strconv"
	"sync/atomic"
	"time"
)

const (
	// lockPatience is how long a batch waits for a lock before it looks for the row that is in the way.
	lockPatience = 3 * time.Second
	// briefPatience is the wait while it looks, and when a row that was in the way is tried again.
	briefPatience = 100 * time.Millisecond
	// leastPatience is the shortest wait that PostgreSQL offers.
	leastPatience = time.Millisecond
	// requestPatience is how long a request waits for a row that an application's transaction holds.
	requestPatience = 2 * time.Second
)

type patienceKey struct{}

func withPatience(ctx context.Context, patience time.Duration) context.Context {
	return context.WithValue(ctx, patienceKey{}, patience)
}

// Impatiently returns a context whose transactions wait only briefly for a lock.
func Impatiently(ctx context.Context) context.Context { return withPatience(ctx, briefPatience) }

// lockTimeout returns the value of lock_timeout for a transaction. 0 means no limit.
func lockTimeout(ctx context.Context) string {
	patience, _ := ctx.Value(patienceKey{}).(time.Duration)
	return strconv.FormatInt(patience.Milliseconds(), 10)
}

// IsLockTimeout reports whether a statement gave up waiting for another transaction's lock.
func IsLockTimeout(err error) bool { return sqlState(err) == lockNotAvailable }

// blocked holds this process's requests that wait for a lock. Whoever has put a value into turn may wait in PostgreSQL.
var blocked = struct {
	turn  chan struct{}
	count atomic.Int64
}{turn: make(chan struct{}, 1)}

// InTxWhenFree is InTx for rows that an application's transaction may hold for long. It gives up after
// two seconds, with an error for which IsLockTimeout is true. fn may be called many times.
//
// A wait in PostgreSQL takes up a connection, so a few blocked requests would leave none for
// anyone else. They take turns on one connection instead, and the more they are, the shorter each turn.
func InTxWhenFree(ctx context.Context, database Database, fn func(*Tx) error) error {
	err := InTx(withPatience(ctx, leastPatience), database, fn)
	if !IsLockTimeout(err) {
		return err
	}
	blocked.count.Add(1)
	defer blocked.count.Add(-1)

	waiting, cancel := context.WithTimeout(ctx, requestPatience)
	defer cancel()
	for IsLockTimeout(err) && waiting.Err() == nil {
		select {
		case blocked.turn <- struct{}{}:
			share := briefPatience / time.Duration(blocked.count.Load())
			err = InTx(withPatience(ctx, max(share, leastPatience)), database, fn)
			<-blocked.turn
		case <-waiting.Done():
		}
	}
	return err
}
