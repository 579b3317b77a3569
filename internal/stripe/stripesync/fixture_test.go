package stripesync_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/platform/db"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

// A world is a Stripe account and a database. No event reaches the database until the test delivers it.
type world struct {
	testing.TB
	*stripesync.Syncer
	ctx    context.Context
	stripe *stripesim.Account
	server *stripesim.Server
	pool   *pgxpool.Pool
	writer *billing.Writer
}

func newWorld(t testing.TB) *world {
	t.Helper()
	w := &world{TB: t, ctx: t.Context(), pool: dbtest.New(t)}
	_, _, err := policy.Store(w.ctx, w.pool, policy.Settings{Livemode: new(false), Catalog: pawltest.Catalog(t, scenario.Plans)})
	w.check(err)
	w.writer = billing.New(billing.Config{Pool: w.pool, CanFetch: true})
	w.useNewAccount()
	return w
}

func (w *world) useNewAccount() {
	w.stripe = stripesim.New(stripesim.Config{Start: time.Now().Add(-time.Hour)})
	w.stripe.AddPrice(stripesim.Price{ID: "price_pro", Amount: 2000})
	w.stripe.AddPrice(stripesim.Price{ID: "price_basic", Amount: 500})
	w.server = must(stripesim.Listen(w.stripe))
	w.Cleanup(w.server.Close)
	w.Syncer = w.newSyncer(w.stripe.APIKey())
}

func (w *world) newSyncer(key string) *stripesync.Syncer {
	client := must(stripeapi.New(stripeapi.Config{Key: key, URL: w.server.URL, Rate: 10_000}))
	w.Cleanup(client.Close)
	return stripesync.New(w.pool, w.writer, client)
}

// inBothShapes runs a test against an API that answers in the version asked for, and one that answers as basil.
func inBothShapes(t *testing.T, test func(*world)) {
	for _, shape := range []stripesim.Shape{stripesim.BeforeBasil, stripesim.Basil} {
		t.Run(shape.APIVersion(), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t)
			if shape == stripesim.Basil {
				w.server.IgnoreVersions()
			}
			test(w)
		})
	}
}

func must[T any](value T, err error) T { return stripesim.Must(value, err) }

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) wantError(err error, text string) {
	w.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		w.Fatalf("want an error with %q, got %v", text, err)
	}
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// subscribe starts the subscription sub_NAME, under a customer of its own.
func (w *world) subscribe(name, user, price string) stripesim.Subscription {
	return must(w.stripe.Subscribe(stripesim.Order{ID: "sub_" + name, Price: price, Metadata: stripesim.Metadata{"user_id": user}}))
}

func (w *world) subscribeMany(count int) {
	for i := range count {
		w.subscribe(fmt.Sprint(i), fmt.Sprint("user", i), "price_pro")
	}
}

func (w *world) latestCharge(subscription string) string {
	return w.stripe.Invoice(w.stripe.Subscription(subscription).LatestInvoice).Charge
}

// deliver applies the events so far, or those of the given types, and loses the rest. Then a little time passes.
func (w *world) deliver(types ...string) {
	w.Helper()
	var bodies [][]byte
	for _, event := range w.stripe.TakeEvents() {
		if len(types) == 0 || slices.Contains(types, event.Type) {
			bodies = append(bodies, event.Payload())
		}
	}
	_, err := w.writer.ApplyEvents(w.ctx, store.SourceWebhook, bodies)
	w.check(err)
	w.stripe.Advance(5 * time.Second)
}

func (w *world) lose() { w.deliver("no such type") }

func (w *world) entitlement(user string) rules.Entitlement {
	return must(store.Entitlement(w.ctx, db.New(w.pool), user))
}

// wantPlan checks the plan in effect, which is empty without access.
func (w *world) wantPlan(user, plan string) {
	w.Helper()
	e, got := w.entitlement(user), ""
	if e.HasAccess {
		got = *e.Plan
	}
	equal(w, "the plan of "+user, got, plan)
}

func (w *world) exec(sql string) {
	w.Helper()
	_, err := w.pool.Exec(w.ctx, sql)
	w.check(err)
}

func (w *world) count(from string) (n int) {
	w.Helper()
	w.check(w.pool.QueryRow(w.ctx, "SELECT count(*) FROM "+from).Scan(&n))
	return n
}

// during holds back Stripe's answer to the next call of a route, which work makes, until meanwhile has run.
func (w *world) during(route stripesim.Route, work func() error, meanwhile func()) error {
	w.Helper()
	gate, ended := w.server.HoldReply(route), make(chan error, 1)
	go func() { ended <- work() }()
	select {
	case <-gate.Arrived():
	case err := <-ended:
		w.Fatalf("the work ended without calling %s: %v", route, err)
	}
	meanwhile()
	gate.Release()
	return <-ended
}
