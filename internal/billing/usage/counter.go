package usage

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	// maxWaiting is the most uses of one user's limit that wait for their turn, and so the largest batch.
	maxWaiting = 1000
	// batchTimeout bounds one transaction.
	batchTimeout = 8 * time.Second
)

// A Counter counts uses. It is safe for concurrent use.
//
// Uses of one user's limit must take turns at its row, and each turn waits for a commit. So
// those that arrive during a turn go together in the next one. A busy user then gets many
// uses for each commit, and holds one connection of the pool instead of all of them.
type Counter struct {
	pool *pgxpool.Pool

	mu sync.Mutex
	// queues has an entry while a goroutine serves that limit of that user.
	queues map[queueKey][]*waiter
}

type queueKey struct{ user, limit string }

type waiter struct {
	use Use
	// figures and err are set before done is closed.
	done    chan struct{}
	figures Figures
	err     error
}

// NewCounter returns a Counter.
func NewCounter(pool *pgxpool.Pool) *Counter {
	return &Counter{pool: pool, queues: map[queueKey][]*waiter{}}
}

// Consume counts a use if the limit allows it, and returns once that is committed. The use's ids
// must pass schema.CheckID. If ctx ends or the connection breaks, the use may still have been counted.
func (c *Counter) Consume(ctx context.Context, use Use) (Figures, error) {
	key, w := queueKey{use.User, use.Limit}, &waiter{use: use, done: make(chan struct{})}
	if !c.join(key, w) {
		return Figures{}, ErrBusy
	}
	select {
	case <-w.done:
		return w.figures, w.err
	case <-ctx.Done():
		c.leave(key, w)
		return Figures{}, ctx.Err()
	}
}

func (c *Counter) join(key queueKey, w *waiter) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	queue, served := c.queues[key]
	if len(queue) == maxWaiting {
		return false
	}
	c.queues[key] = append(queue, w)
	if !served {
		go c.serve(key)
	}
	return true
}

// leave withdraws a use whose turn has not come.
func (c *Counter) leave(key queueKey, w *waiter) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if i := slices.Index(c.queues[key], w); i >= 0 {
		c.queues[key] = slices.Delete(c.queues[key], i, i+1)
	}
}

// take empties a queue. If it was empty already, the queue is removed.
func (c *Counter) take(key queueKey) []*waiter {
	c.mu.Lock()
	defer c.mu.Unlock()
	batch := c.queues[key]
	if c.queues[key] = nil; len(batch) == 0 {
		delete(c.queues, key)
	}
	return batch
}

func (c *Counter) serve(key queueKey) {
	for batch := c.take(key); len(batch) > 0; batch = c.take(key) {
		uses := make([]Use, len(batch))
		for i, w := range batch {
			uses[i] = w.use
		}
		// The context is no caller's, because one who hangs up must not fail the others.
		ctx, cancel := context.WithTimeout(context.Background(), batchTimeout)
		answers, err := consume(ctx, c.pool, uses)
		cancel()
		for i, w := range batch {
			if w.err = err; err == nil {
				w.figures = answers[i]
			}
			close(w.done)
		}
	}
}
