package store

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/periodic"
)

const (
	// At most maxShared reads share a query, and maxWaiting queries wait.
	maxShared  = 1000
	maxWaiting = 16
	// A query that so many reads wait for need not wait for the one under way. Smaller ones cost more than they save.
	worthSending = 16
	// queryTimeout frees a connection that has gone silent.
	queryTimeout = 5 * time.Second
)

// ErrBusy reports that the database does not keep up with the reads.
var ErrBusy = errors.New("too many reads are waiting for PostgreSQL")

// A Reader answers the question that an application asks on every request: what may this user do?
//
// Reads that wait at the same time share one query. A read only ever joins a query that has not been
// sent yet, so its answer shows all that was committed before it began. Nothing is cached.
// A lone read goes out at once; under load the queries grow by themselves.
type Reader struct {
	pools db.Pools

	mu sync.Mutex
	// waiting holds the queries that are not yet sent, the oldest first. Only the last has room.
	waiting []*sharedQuery
	// underWay counts the queries that have been sent, of at most connections.
	underWay, connections int32
}

type sharedQuery struct {
	users []string
	// done is closed once the rest is set.
	done    chan struct{}
	answers []rules.Entitlement
	err     error
}

// NewReader returns a Reader, which is safe for concurrent use.
func NewReader(pools db.Pools) *Reader {
	return &Reader{pools: pools, connections: pools.Reads.Config().MaxConns}
}

// Read returns a user's entitlement now, for an unknown user too.
func (r *Reader) Read(ctx context.Context, user string) (rules.Entitlement, error) {
	q, place, alone, err := r.join(ctx, user)
	if err != nil {
		return rules.Entitlement{}, err
	}
	if alone {
		// Handing a lone read to another goroutine would only delay it.
		r.send(ctx, q)
	}
	select {
	case <-q.done:
	case <-ctx.Done():
		return rules.Entitlement{}, ctx.Err()
	}
	switch {
	case q.err == nil:
		return q.answers[place], nil
	case len(q.users) == 1 || db.IsOutage(q.err):
		return rules.Entitlement{}, q.err
	}
	// Another user's damaged row may have failed the query, so each read tries again by itself.
	return Entitlement(ctx, db.New(r.pools.Reads), user)
}

// join adds a user to a query. If no other is under way, the read is alone, and its caller sends it.
func (r *Reader) join(ctx context.Context, user string) (q *sharedQuery, place int, alone bool, _ error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.underWay == 0 {
		r.underWay++
		return &sharedQuery{users: []string{user}, done: make(chan struct{})}, 0, true, nil
	}
	if len(r.waiting) == 0 || len(r.waiting[len(r.waiting)-1].users) == maxShared {
		if len(r.waiting) == maxWaiting {
			return nil, 0, false, ErrBusy
		}
		r.waiting = append(r.waiting, &sharedQuery{done: make(chan struct{})})
	}
	q = r.waiting[len(r.waiting)-1]
	q.users = append(q.users, user)
	r.sendNext(ctx)
	return q, len(q.users) - 1, false, nil
}

// sendNext starts the query that has waited longest, if it is time. The caller holds the lock.
func (r *Reader) sendNext(ctx context.Context) {
	if len(r.waiting) == 0 {
		return
	}
	next := r.waiting[0]
	worthAConnection := r.underWay < r.connections && len(next.users) >= worthSending
	if r.underWay == 0 || worthAConnection {
		r.underWay++
		r.waiting = r.waiting[1:]
		go r.send(ctx, next)
	}
}

func (r *Reader) send(ctx context.Context, q *sharedQuery) {
	// One caller who hangs up must not fail the others.
	detached, cancel := context.WithTimeout(context.WithoutCancel(ctx), queryTimeout)
	defer cancel()
	q.err = periodic.Recover(ctx, func() error {
		return r.pools.Read(func(queries *db.Queries) (err error) {
			q.answers, err = Entitlements(detached, queries, q.users)
			return err
		})
	})
	close(q.done)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.underWay--
	r.sendNext(ctx)
}
