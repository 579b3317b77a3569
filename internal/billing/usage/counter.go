package usage

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/db"
)

const (
	// maxWorkers is the most batches that run at once. With two, one works while the other waits for its commit.
	maxWorkers = 2
	// batchUses is the size at which a batch takes no further queue.
	batchUses = 250
	// maxQueues and maxQueueUses bound what may wait.
	maxQueues    = 10_000
	maxQueueUses = 1000
	// transactionTimeout bounds one try at a batch.
	transactionTimeout = 8 * time.Second
)

// A Counter counts uses. It is safe for concurrent use.
//
// A transaction costs more than the counting in it, and the uses of one user's limit
// must take turns at its row. So the uses that arrive while the workers are busy wait,
// in a queue for each user and limit, and are then counted together in one transaction.
type Counter struct {
	pool *pgxpool.Pool

	mu sync.Mutex
	// queues has an entry for each key that is either in ready or being counted.
	queues  map[queueKey][]*waiter
	ready   []queueKey
	workers int
	// held has the keys whose last turn ended while an application held their row. They stay out of the batches, which they would delay.
	held map[queueKey]bool
}

type queueKey struct{ user, limit string }

type waiter struct {
	use Use
	// figures and err are set before done is closed.
	done    chan struct{}
	figures *Figures
	err     error
}

func (w *waiter) answer() (Figures, error) {
	if w.err != nil {
		return Figures{}, w.err
	}
	if w.figures == nil {
		return Figures{}, ErrIDReused
	}
	return *w.figures, nil
}

// A turn is the uses that were taken from one queue. No other turn of that queue runs meanwhile.
type turn struct {
	queueKey
	waiters []*waiter
}

// NewCounter returns a Counter.
func NewCounter(pool *pgxpool.Pool) *Counter {
	return &Counter{pool: pool, queues: map[queueKey][]*waiter{}, held: map[queueKey]bool{}}
}

// Consume counts a use if the limit allows it, and returns once that is committed.
// If ctx ends or the connection breaks, the use may still have been counted.
func (c *Counter) Consume(ctx context.Context, use Use) (Figures, error) {
	key := queueKey{use.User, use.Limit}
	w := &waiter{use: use, done: make(chan struct{})}
	if !c.join(key, w) {
		return Figures{}, ErrBusy
	}
	select {
	case <-w.done:
		return w.answer()
	case <-ctx.Done():
		c.leave(key, w)
		return Figures{}, ctx.Err()
	}
}

func (c *Counter) join(key queueKey, w *waiter) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	queue, known := c.queues[key]
	noRoomForQueue := !known && len(c.queues) == maxQueues
	if noRoomForQueue || len(queue) == maxQueueUses {
		return false
	}
	c.queues[key] = append(queue, w)
	if !known {
		c.schedule(key)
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

// schedule puts a queue in line for a worker. The caller holds the lock.
func (c *Counter) schedule(key queueKey) {
	if c.held[key] {
		go c.countAlone(c.take(key))
		return
	}
	c.ready = append(c.ready, key)
	if c.workers < maxWorkers {
		c.workers++
		go c.work()
	}
}

// take empties a queue. The caller holds the lock.
func (c *Counter) take(key queueKey) turn {
	t := turn{key, c.queues[key]}
	c.queues[key] = nil
	return t
}

// nextBatch empties the queues that have waited longest. If it returns none, the worker must end.
func (c *Counter) nextBatch() (batch []turn) {
	c.mu.Lock()
	defer c.mu.Unlock()
	uses := 0
	for uses < batchUses && len(c.ready) > 0 {
		t := c.take(c.ready[0])
		c.ready = c.ready[1:]
		batch = append(batch, t)
		uses += len(t.waiters)
	}
	if len(batch) == 0 {
		c.workers--
	}
	return batch
}

func (c *Counter) work() {
	for batch := c.nextBatch(); len(batch) > 0; batch = c.nextBatch() {
		// All instances lock rows in the same order, so their batches cannot deadlock.
		slices.SortFunc(batch, func(a, b turn) int { return cmp.Or(cmp.Compare(a.user, b.user), cmp.Compare(a.limit, b.limit)) })
		err := c.count(batch, false)
		if verdict, _ := db.Judge(err); err == nil || verdict == db.Outage {
			c.answer(batch, err)
			continue
		}
		// Nothing was committed, and one queue may be to blame: its limit is unknown, or an application
		// holds its row. Each now goes alone, outside the workers, so that only that one fails or waits.
		for _, t := range batch {
			go c.countAlone(t)
		}
	}
}

func (c *Counter) countAlone(t turn) {
	alone := []turn{t}
	c.answer(alone, c.count(alone, true))
}

// count runs one transaction, and gives each waiter its figures.
func (c *Counter) count(batch []turn, patient bool) error {
	var waiters []*waiter
	var uses []Use
	for _, t := range batch {
		for _, w := range t.waiters {
			waiters = append(waiters, w)
			uses = append(uses, w.use)
		}
	}
	// The context is no caller's, because one who hangs up must not fail the others.
	ctx, cancel := context.WithTimeout(context.Background(), transactionTimeout)
	defer cancel()
	answers, err := consume(ctx, c.pool, uses, patient)
	for i, figures := range answers {
		waiters[i].figures = figures
	}
	return err
}

// answer ends the turns, and puts the queues that have filled meanwhile in line again.
func (c *Counter) answer(batch []turn, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range batch {
		for _, w := range t.waiters {
			w.err = asRefusal(err)
			close(w.done)
		}
		c.noteHeld(t.queueKey, db.IsLockTimeout(err))
		if len(c.queues[t.queueKey]) > 0 {
			c.schedule(t.queueKey)
		} else {
			delete(c.queues, t.queueKey)
		}
	}
}

// noteHeld records whether a key's row was held. The caller holds the lock.
func (c *Counter) noteHeld(key queueKey, held bool) {
	if !held {
		delete(c.held, key)
		return
	}
	// A key that is never used again would stay for good. Forgetting one only costs a batch its brief wait.
	if len(c.held) == maxQueues {
		clear(c.held)
	}
	c.held[key] = true
}
