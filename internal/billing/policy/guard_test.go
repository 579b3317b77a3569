package policy_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

func TestASlipIsRefusedUnlessItIsMeant(t *testing.T) {
	const plans = `
plans:
  pro: {prices: [price_pro]}
  basic: {prices: [price_basic]}
  old: {prices: [price_old]}
  life: {prices: [price_life], one_time: forever}
  gift: {}
`
	pool := dbtest.New(t)
	if _, _, err := policy.Store(t.Context(), pool, policy.Settings{Livemode: new(false), Catalog: pawltest.Catalog(t, plans)}); err != nil {
		t.Fatal(err)
	}
	writer := billing.New(billing.Config{Pool: pool})
	_, eventsErr := writer.ApplyEvents(t.Context(), store.SourceWebhook, [][]byte{
		scenario.Snapshot{User: "u1", At: scenario.Day(0), End: scenario.Day(30)}.Event("evt_1"),
		scenario.Snapshot{ID: "sub_old", User: "u2", Price: "price_old", Status: "canceled", At: 1e9, End: 1e9 + 1}.Event("evt_2"),
		scenario.Event("evt_3", "checkout.session.completed", 1e9, `{"id":"cs_1","mode":"payment","payment_status":"paid","client_reference_id":"u3","metadata":{"plan":"life"}}`),
	})
	_, grantErr := writer.ApplyOverrides(t.Context(), []store.Override{{User: "u4", GrantKey: "k", Grant: &rules.ManualGrant{Plan: "gift", Until: rules.NoEnd}}}, false)
	if err := errors.Join(eventsErr, grantErr); err != nil {
		t.Fatal(err)
	}

	edited := func(old, replacement string) policy.Settings {
		return policy.Settings{Catalog: pawltest.Catalog(t, strings.Replace(plans, old, replacement, 1))}
	}
	meant := edited("price_pro", "typo")
	meant.AllowDroppedPlans = true
	for _, c := range []struct {
		settings policy.Settings
		refusal  string
	}{
		{policy.Settings{Livemode: new(true), AllowDroppedPlans: true}, "--allow-mode-change"},
		{policy.Settings{UserKeys: []string{"client_reference_id", "userid"}}, `pay for: sub_A from "u1";`},
		{policy.Settings{UserKeys: []string{"user_id"}}, `pay for: cs_1 from "u3";`},
		{policy.Settings{UserKeys: []string{"org_id", "user_id", "client_reference_id"}}, ""},
		{policy.Settings{UserKeys: []string{"user_id", "client_reference_id"}}, ""},
		{policy.Settings{UserKeys: []string{"org_id"}, AllowOwnerChange: true}, ""},
		{policy.Settings{UserKeys: []string{"client_reference_id", "user_id"}}, ""},
		{edited("price_pro", "typo"), `the price "price_pro" of pro (subscriptions: 1)`},
		{edited(", one_time: forever", ""), "life with one_time (purchases: 1)"},
		{edited("forever", "365d"), "life with as long a one_time (purchases: 1)"},
		{edited("gift", "present"), "gift (manual grants: 1)"},
		{edited("prices: [price_pro]", "hidden_prices: [price_pro]"), ""},
		{edited("price_pro", "typo"), `the price "price_pro" of pro (subscriptions: 1)`},
		{edited("price_basic", "unused"), ""},
		{edited("price_old", "ended"), ""},
		{edited("pro:", "renamed:"), ""},
		{meant, ""},
		{edited("price_pro", "already_unlisted"), ""},
		{policy.Settings{Livemode: new(true), AllowModeChange: true}, ""},
		{policy.Settings{Livemode: new(false)}, "of live mode"},
	} {
		was, is, err := policy.Store(t.Context(), pool, c.settings)
		refusal, refused := errors.AsType[policy.Refusal](err)
		if refused != (c.refusal != "") || refused != (err != nil) || refused != (was == is) || !strings.Contains(string(refusal), c.refusal) {
			t.Errorf("%+v: got %v, want %q", c.settings, err, c.refusal)
		}
	}
}
