package billing_test

import (
	"fmt"
	"reflect"
	"testing"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

// The compiler cannot tell that a field of rules.Terms has been left out on the way to its columns and back.
func TestEveryTermIsStoredAndReadBack(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	queries := db.New(f.pool)
	unseen := map[string]bool{}
	for field := range reflect.TypeFor[rules.Terms]().Fields() {
		unseen[field.Name] = true
	}
	for _, quantity := range []int{3, 0} {
		f.apply(scenario.Event(fmt.Sprint("evt_", quantity), "customer.subscription.updated", scenario.Day(9-quantity), fmt.Sprintf(
			`{"id":"sub_A","status":"trialing","metadata":{"user_id":"ann"},"trial_end":%d,"cancel_at":%d,"pause_collection":{"behavior":"void"},
			"items":{"data":[{"price":{"id":"price_pro","recurring":{"interval":"month"}},"quantity":%d,"current_period_start":%d,"current_period_end":%d}]}}`,
			scenario.Day(14), scenario.Day(20), quantity, scenario.Day(0), scenario.Day(30))))
		// A repair compares the subscription's columns and the user's with what the facts give.
		if found := f.repair(false); len(found) > 0 {
			t.Errorf("what was stored differs: %+v", found)
		}
		users, err := queries.LockUsers(t.Context(), []string{"ann"})
		f.check(err)
		timeline, err := store.Timeline(users[0].PawlUser)
		f.check(err)
		subscription, err := queries.GetSubscription(t.Context(), "sub_A")
		f.check(err)
		if want := store.State(subscription).Terms; timeline.Terms != want {
			t.Errorf("the user has the terms %+v, and the subscription %+v", timeline.Terms, want)
		}
		if got, want := f.entitlement("ann"), timeline.Entitlement("ann", users[0].PawlUser.Version); !reflect.DeepEqual(got, want) {
			t.Errorf("a read gives %+v, and the row %+v", got, want)
		}
		for field, value := range reflect.ValueOf(timeline.Terms).Fields() {
			if !value.IsZero() {
				delete(unseen, field.Name)
			}
		}
	}
	if len(unseen) > 0 {
		t.Errorf("these terms never came back, or the event above lacks them: %v", unseen)
	}
}
