// Package stripesim is a stateful stand-in for Stripe, for tests, the demo and the load tool.
//
// An [Account] holds the objects, and has a method for each step of a subscription's life. Each step
// records the events Stripe would send. An [Endpoint] delivers them as signed webhooks, and a [Server]
// answers stripe-go on loopback.
//
// Nothing happens by itself, except that Checkout sessions expire: the caller moves the clock and takes
// the steps, or calls [Account.RunDue]. The package imports none of Pawl's rules or decoders, so that it can be a witness against them.
//
// It follows Stripe's documentation, and has not been compared with Stripe itself. Two things are inferred: that in flexible
// mode a change of interval is prorated to the kept anchor, and that an item gets a new id when a schedule changes its price.
// It leaves out fractions of a cent, intervals other than one month or one year, inclusive tax, stacked discounts,
// the smallest amount that can be charged, planned pauses, and the events that report bad usage.
//
// Where the documentation is unclear, a [Quirk] gives the other behaviour.
//
// The api_ files read requests, the wire_ files write objects, and the page_ files are what a buyer sees. The rest is the model.
package stripesim

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"sync"
	"time"
)

const day = 24 * time.Hour

// Config describes an account. The zero value is a test-mode account on real time.
type Config struct {
	Seed   uint64    // Decides every id. Zero draws a seed, so that two accounts share no id.
	Start  time.Time // If set, the clock stands here until it is moved.
	Live   bool
	Format Format // Of webhook payloads.
}

// Account is a Stripe account. It is safe for concurrent use.
// The objects it returns are snapshots; their slices and maps must not be changed.
type Account struct {
	live bool

	mu         sync.Mutex
	random     *rand.Rand
	stopped    time.Time // Zero while the clock runs.
	offset     time.Duration
	frozen     time.Time // A test clock's time, during a request that concerns one.
	summaryLag time.Duration
	format     Format
	dunning    Dunning
	portal     Portal
	quirks     []Quirk
	previews   []Invoice

	prices         table[Price]
	products       table[Product]
	schedules      table[Schedule]
	clocks         table[TestClock]
	coupons        table[Coupon]
	promotionCodes table[PromotionCode]
	taxRates       table[TaxRate]
	meters         table[Meter]
	usage          usageLog
	creditNotes    table[CreditNote]
	customers      table[Customer]
	subscriptions  table[Subscription]
	invoices       table[Invoice]
	payments       table[Payment]
	charges        table[Charge]
	refunds        table[Refund]
	disputes       table[Dispute]
	checkouts      table[Checkout]
	portalSessions table[PortalSession]
	events         table[Event]
	endpoints      table[Endpoint]
}

// New returns an empty account.
func New(config Config) *Account {
	return &Account{
		live:    config.Live,
		random:  rand.New(rand.NewPCG(cmp.Or(config.Seed, rand.Uint64()), 0)),
		stopped: config.Start,
		format:  config.Format,
		dunning: Dunning{Retries: []time.Duration{3 * day, 5 * day, 7 * day}, Then: Canceled},
	}
}

// Must returns value, and panics on an error. It keeps the setting up of a test short.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Now is the account's time, in whole seconds.
func (a *Account) Now() time.Time {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.now()
}

// SetTime stops the clock at t.
func (a *Account) SetTime(t time.Time) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.stopped = t
}

// Advance moves the clock by d. A running clock keeps running.
func (a *Account) Advance(d time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stopped.IsZero() {
		a.offset += d
	} else {
		a.stopped = a.stopped.Add(d)
	}
}

// SetFormat changes how later events are written, as upgrading an endpoint's API version does.
func (a *Account) SetFormat(format Format) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.format = format
}

// APIKey is the one secret key that the account's [Server] accepts.
func (a *Account) APIKey() string { return "sk_" + a.mode() + "_simulated" }

func (a *Account) mode() string {
	if a.live {
		return "live"
	}
	return "test"
}

func (a *Account) now() time.Time {
	if !a.frozen.IsZero() {
		return a.frozen
	}
	return a.ownTime()
}

// ownTime is the account's time, whatever a test clock says.
func (a *Account) ownTime() time.Time {
	t := a.stopped
	if t.IsZero() {
		t = time.Now().Add(a.offset)
	}
	return t.UTC().Truncate(time.Second)
}

// newID is random throughout, because Stripe's ids do not sort by time.
func (a *Account) newID(prefix string) string {
	const alphabet = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	var suffix [24]byte
	for i := range suffix {
		suffix[i] = alphabet[a.random.IntN(len(alphabet))]
	}
	return prefix + "_" + string(suffix[:])
}

// table holds one kind of object in the order of creation.
type table[T any] struct {
	rows  []*T
	index map[string]int
}

func (t *table[T]) add(id string, row *T) *T {
	if t.index == nil {
		t.index = map[string]int{}
	}
	t.index[id] = len(t.rows)
	t.rows = append(t.rows, row)
	return row
}

func (t *table[T]) remove(id string) {
	at := t.index[id]
	t.rows = slices.Delete(t.rows, at, at+1)
	delete(t.index, id)
	for other, i := range t.index {
		if i > at {
			t.index[other] = i - 1
		}
	}
}

// get returns nil for an unknown id.
func (t *table[T]) get(id string) *T {
	if i, ok := t.index[id]; ok {
		return t.rows[i]
	}
	return nil
}

// step runs change under the account's lock on the object with the given id, and returns it as it is afterwards.
func step[T any](a *Account, t *table[T], id string, change func(*T) error) (T, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	row := t.get(id)
	if row == nil {
		var none T
		return none, noSuch("object", id)
	}
	err := change(row)
	return *row, err
}

// snapshot returns the object with the given id, or the zero value.
func snapshot[T any](a *Account, t *table[T], id string) T {
	row, _ := step(a, t, id, func(*T) error { return nil })
	return row
}

func snapshots[T any](a *Account, t *table[T]) []T {
	a.mu.Lock()
	defer a.mu.Unlock()
	return values(t.rows)
}

func values[T any](rows []*T) []T {
	all := make([]T, len(rows))
	for i, row := range rows {
		all[i] = *row
	}
	return all
}
