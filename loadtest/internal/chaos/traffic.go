package chaos

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/convergence"
	"github.com/pawl/pawl/loadtest/internal/drive"
	"github.com/pawl/pawl/loadtest/internal/workload"
)

const (
	// Each stream has so many senders, and each of its users belongs to one of them.
	senders = 16
	users   = 8 * senders
)

// An instance holds the addresses of one Pawl's two listeners.
type instance struct{ public, private string }

// Traffic sends Stripe and task events, each until it is acknowledged, and knows what they must leave.
type traffic struct {
	instances []instance
	client    *http.Client
	switches  workload.Switches

	mu            sync.Mutex
	stripe        *stripesim.Account
	outbox        *stripesim.Endpoint
	subscriptions []string
	stripeEvents  []string
	tally         tally
	// Each sender's count of events. Only that sender touches it.
	stripeTurns, taskTurns [senders]int
}

// A tally is what the senders saw during one fault.
type tally struct {
	acknowledged, sentAgain int
	// refusals counts by Pawl's error code.
	refusals map[string]int
	// silence is the longest that a stream acknowledged nothing.
	silence  time.Duration
	lastAcks map[string]time.Time // by path
}

func newTraffic(seed uint64, instances []instance) *traffic {
	t := &traffic{instances: instances, client: convergence.NewClient(), switches: workload.Switches{Users: users}}
	// Far ahead, so that no deadline passes during a run.
	t.stripe = stripesim.New(stripesim.Config{Seed: seed, Start: time.Now().AddDate(10, 0, 0), Format: stripesim.Format{FullSize: true}})
	price := t.stripe.AddPrice(stripesim.Price{Product: "prod_pro", Amount: 2900})
	for n := range users {
		order := stripesim.Order{Price: price.ID, Metadata: stripesim.Metadata{"user_id": fmt.Sprint("user_", n)}}
		t.subscriptions = append(t.subscriptions, stripesim.Must(t.stripe.Subscribe(order)).ID)
	}
	t.outbox = t.stripe.AddEndpoint(stripesim.EndpointConfig{})
	t.outbox.Hold()
	t.begin()
	return t
}

// begin starts a new tally, and has Stripe's API list only what happens from now on.
func (t *traffic) begin() {
	t.stripe.TakeEvents()
	t.tally = tally{refusals: map[string]int{}, lastAcks: map[string]time.Time{}}
}

// addSeat returns the event of a subscription gaining a seat. It has a second to itself, and changes an entitlement.
func (t *traffic) addSeat(user int) stripesim.Event {
	t.mu.Lock()
	defer t.mu.Unlock()
	id := t.subscriptions[user]
	t.stripe.Advance(time.Second)
	stripesim.Must(t.stripe.ChangePlan(id, stripesim.Change{Quantity: t.stripe.Subscription(id).Items[0].Quantity + 1, Proration: stripesim.NoProration}))
	event := t.outbox.Take()[0]
	t.stripeEvents = append(t.stripeEvents, event.ID)
	return event
}

// send sends so many events a second until stop is closed, and returns once all are acknowledged.
func (t *traffic) send(ctx context.Context, rate int, stop <-chan struct{}) error {
	interval := time.Second * 2 * senders / time.Duration(rate)
	err := together(ctx, 2*senders, func(ctx context.Context, n int) error {
		turn, c := t.sendStripeEvent, t.newCaller(n)
		if n%2 == 1 {
			turn = t.sendTaskEvent
		}
		pause(ctx, interval*time.Duration(n)/(2*senders))
		for ticks := time.Tick(interval); ; {
			if err := turn(ctx, c, n/2); err != nil {
				return err
			}
			select {
			case <-stop:
				return nil
			case <-ticks:
			}
		}
	})
	if err != nil {
		return err
	}
	// The audit of task events needs all of them up to some number, so the slower senders catch up.
	most := max(users/senders, slices.Max(t.taskTurns[:]))
	return together(ctx, senders, func(ctx context.Context, sender int) (err error) {
		for c := t.newCaller(sender); err == nil && t.taskTurns[sender] < most; {
			err = t.sendTaskEvent(ctx, c, sender)
		}
		return err
	})
}

func (t *traffic) sendStripeEvent(ctx context.Context, c *caller, sender int) error {
	t.stripeTurns[sender]++
	return c.deliverWebhook(ctx, t.addSeat((t.stripeTurns[sender]*senders+sender)%users).Payload())
}

func (t *traffic) sendTaskEvent(ctx context.Context, c *caller, sender int) error {
	request := t.switches.Request(t.taskTurns[sender]*senders+sender, nil)
	t.taskTurns[sender]++
	return c.deliver(ctx, func(d instance) (string, drive.Request) { return d.private, request })
}

func together(ctx context.Context, count int, work func(ctx context.Context, n int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for n := range count {
		group.Go(func() error { return work(ctx, n) })
	}
	return group.Wait()
}

// refused returns how often Pawl has answered with a code since begin.
func (t *traffic) refused(code string) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.tally.refusals[code]
}

// acknowledged returns how many events Pawl has acknowledged since begin.
func (t *traffic) acknowledged() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.tally.acknowledged
}

func (t *traffic) countRefusal(code string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.tally.sentAgain++
	t.tally.refusals[code]++
}

func (t *traffic) countAcknowledgement(path string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if last, ok := t.tally.lastAcks[path]; ok {
		t.tally.silence = max(t.tally.silence, time.Since(last))
	}
	t.tally.acknowledged++
	t.tally.lastAcks[path] = time.Now()
}
