// Package stripetest joins a simulated Stripe account to a database, for tests of the code that calls Stripe.
package stripetest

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
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/stripeaccount"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

// A World is a Stripe account and a database. No event reaches the database until the test delivers it.
type World struct {
	testing.TB
	*stripesync.Syncer
	Ctx    context.Context
	Stripe *stripesim.Account
	Server *stripesim.Server
	Pool   *pgxpool.Pool
	Writer *billing.Writer
}

// New returns an account with the prices price_pro and price_basic, and an empty database with their plans.
func New(t testing.TB) *World {
	t.Helper()
	w := &World{TB: t, Ctx: t.Context(), Pool: dbtest.New(t)}
	_, _, err := policy.Store(w.Ctx, w.Pool, policy.Settings{Livemode: new(false), Catalog: pawltest.Catalog(t, scenario.Plans)})
	w.Check(err)
	w.Writer = billing.New(billing.Config{Pool: w.Pool, CanFetch: true})
	w.UseNewAccount()
	return w
}

func (w *World) UseNewAccount() {
	w.Stripe = stripesim.New(stripesim.Config{Start: time.Now().Add(-time.Hour)})
	w.Stripe.AddPrice(stripesim.Price{ID: "price_pro", Amount: 2000})
	w.Stripe.AddPrice(stripesim.Price{ID: "price_basic", Amount: 500})
	w.Server = stripesim.Must(stripesim.Listen(w.Stripe))
	w.Cleanup(w.Server.Close)
	w.Syncer = w.NewSyncer(w.Stripe.APIKey())
}

func (w *World) NewSyncer(key string) *stripesync.Syncer {
	return stripesync.New(w.Pool, w.Writer, w.NewClient(key))
}

func (w *World) NewClient(key string) *stripeapi.Client {
	client := stripesim.Must(stripeaccount.Connect(db.New(w.Pool), stripeapi.Config{Key: key, URL: w.Server.URL, Rate: 10_000}, ""))
	w.Cleanup(client.Close)
	return client
}

// InBothShapes runs a test against an API that answers in the version asked for, and one that answers as basil.
func InBothShapes(t *testing.T, test func(*World)) {
	for _, shape := range []stripesim.Shape{stripesim.BeforeBasil, stripesim.Basil} {
		t.Run(shape.APIVersion(), func(t *testing.T) {
			t.Parallel()
			w := New(t)
			if shape == stripesim.Basil {
				w.Server.IgnoreVersions()
			}
			test(w)
		})
	}
}

func (w *World) Check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *World) WantError(err error, text string) {
	w.Helper()
	if err == nil || !strings.Contains(err.Error(), text) {
		w.Fatalf("want an error with %q, got %v", text, err)
	}
}

func Equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

// Subscribe starts the subscription sub_NAME, under a customer of its own.
func (w *World) Subscribe(name, user, price string) stripesim.Subscription {
	return stripesim.Must(w.Stripe.Subscribe(stripesim.Order{ID: "sub_" + name, Price: price, Metadata: stripesim.Metadata{"user_id": user}}))
}

func (w *World) SubscribeMany(count int) {
	for i := range count {
		w.Subscribe(fmt.Sprint(i), fmt.Sprint("user", i), "price_pro")
	}
}

func (w *World) LatestCharge(subscription string) string {
	return w.Stripe.Invoice(w.Stripe.Subscription(subscription).LatestInvoice).Charge
}

// Deliver applies the events so far, or those of the given types, and loses the rest. Then a little time passes.
func (w *World) Deliver(types ...string) {
	w.Helper()
	var bodies [][]byte
	for _, event := range w.Stripe.TakeEvents() {
		if len(types) == 0 || slices.Contains(types, event.Type) {
			bodies = append(bodies, event.Payload())
		}
	}
	_, err := w.Writer.ApplyEvents(w.Ctx, store.SourceWebhook, bodies)
	w.Check(err)
	w.Stripe.Advance(5 * time.Second)
}

func (w *World) Lose() { w.Deliver("no such type") }

func (w *World) Entitlement(user string) rules.Entitlement {
	return stripesim.Must(store.Entitlement(w.Ctx, db.New(w.Pool), user))
}

// WantPlan checks the plan in effect, which is empty without access.
func (w *World) WantPlan(user, plan string) {
	w.Helper()
	e, got := w.Entitlement(user), ""
	if e.HasAccess {
		got = *e.Plan
	}
	Equal(w, "the plan of "+user, got, plan)
}

func (w *World) Exec(sql string) {
	w.Helper()
	_, err := w.Pool.Exec(w.Ctx, sql)
	w.Check(err)
}

func (w *World) Count(from string) (n int) {
	w.Helper()
	w.Check(w.Pool.QueryRow(w.Ctx, "SELECT count(*) FROM "+from).Scan(&n))
	return n
}

// During holds back Stripe's answer to the next call of a route, which work makes, until meanwhile has run.
func (w *World) During(route stripesim.Route, work func() error, meanwhile func()) error {
	w.Helper()
	gate, ended := w.Server.HoldReply(route), make(chan error, 1)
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
