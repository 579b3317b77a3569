package duplicates_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/duplicates"
	"github.com/pawl/pawl/internal/testkit/stripetest"
	"github.com/pawl/pawl/schema"
)

func TestAProtectionMovesToTheKeptSubscription(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	payThreeTimes(w)
	protect := func(subscription string, days int) time.Time {
		protection := &rules.Protection{Start: schema.Time(time.Now().Unix()), Days: days}
		stripesim.Must(w.Writer.ApplyOverrides(w.Ctx, []store.Override{{Subscription: subscription, Protect: protection}}, false))
		return *protection.Floor().UTC()
	}
	protect("sub_kept", 40)
	until := protect("sub_first", 90)

	plan := stripesim.Must(resolver(w).Plan(w.Ctx, keepTheLast))
	if len(plan.Protections) != 1 || plan.Protections[0].From != "sub_first" || !plan.Protections[0].Until.Equal(until) {
		t.Fatalf("the plan moves %+v", plan.Protections)
	}
	w.Check(resolver(w).Resolve(w.Ctx, plan))
	w.Check(resolve(w.Ctx, w, keepTheLast))
	w.Deliver()
	wantResolved(w)
	stripetest.Equal(t, "the end of access", *w.Entitlement("ann").AccessUntil, until)
	stripetest.Equal(t, "other protections", w.Count("pawl.subscriptions WHERE protected_until IS NOT NULL AND id <> 'sub_kept'"), 0)
}

func TestWhatIsNoDuplicateIsLeftAlone(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	w.SellEverything()
	for _, name := range []string{"pro", "sso", "storage", "other"} {
		w.Subscribe(name, "ann", "price_"+name)
	}
	w.Deliver()
	w.Subscribe("sso2", "ann", "price_sso")
	w.Subscribe("storage2", "ann", "price_storage")
	stripesim.Must(w.Stripe.AddItem(w.Subscribe("basic", "ann", "price_basic").ID, stripesim.Change{Price: "price_storage"}))
	w.Deliver()
	planned := func(keep string) string {
		plan := stripesim.Must(resolver(w).Plan(w.Ctx, duplicates.Options{User: "ann", Keep: keep, Refund: true}))
		var canceled []string
		for _, c := range plan.Cancels {
			canceled = append(canceled, c.Subscription)
		}
		return fmt.Sprint(canceled, len(plan.Refunds), plan.Untouched, plan.Warnings)
	}
	stripetest.Equal(t, "keeping the plan", planned("sub_pro"),
		"[sub_basic sub_sso2] 3 [sub_other sub_sso sub_storage sub_storage2] [sub_basic also sells storage, which sub_pro does not.]")
	stripetest.Equal(t, "keeping an add-on", planned("sub_sso2"), "[sub_sso] 1 [sub_basic sub_other sub_pro sub_storage sub_storage2] []")
	w.WantError(resolve(w.Ctx, w, duplicates.Options{User: "ann", Keep: "sub_other"}), "belongs to another product")
}
