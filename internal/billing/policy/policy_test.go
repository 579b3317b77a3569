package policy_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/testkit/dbtest"
)

var catalog = rules.Catalog{Default: "free", Plans: []rules.Plan{
	{Name: "pro", Prices: []string{"price_1", "pro_yearly"}, Features: []string{"export"}, Limits: map[string]float64{"monthly": 10000}},
	{Name: "free", Prices: []string{}, Features: []string{}, Limits: map[string]float64{}},
}}

func TestPlansAsPeopleWriteThem(t *testing.T) {
	const block = "default_plan: free\nplans:\n  pro:\n    prices:\n      - price_1\n      - pro_yearly\n    limits:\n      monthly: 10000\n    features: [export]\n  free:\n"
	for name, text := range map[string]string{
		"blocks":         block,
		"from Windows":   "\uFEFF" + strings.ReplaceAll(block, "\n", "\r\n"),
		"JSON":           `{"plans": {"pro": {"prices": ["price_1", "pro_yearly"], "limits": {"monthly": "1e4"}, "features": ["export"]}, "free": {}}, "default_plan": "free"}`,
		"without a list": "---\nDefault_Plan: free\nPlans:\n  pro:\n    Prices: price_1, pro_yearly\n    limits: {monthly: 10_000}\n    features: export\n  free: {}\n---\n",
	} {
		got, err := policy.ParsePlans([]byte(text))
		if diff := cmp.Diff(catalog, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestABadPlansFileNamesItsFault(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "lists no plans",
		"plans:\n  pro: {price: [a]}":            `line 2: unknown key "price" in plan pro`,
		"plans:\n  pro: {}\n  pro: {}":           `line 3: "pro" stands twice`,
		"plans: [pro]":                           "line 1: plans must be written as",
		"plans:\n  pro: {limits: {a: many}}":     "line 2: limit a of plan pro must be a plain number",
		"plans: {pro: {}}\ndefault_plan: gratis": `default_plan is "gratis"`,
		"plans:\n\tpro: {}":                      "indent with spaces",
	} {
		if _, err := policy.ParsePlans([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestOnlyWhatIsGivenIsStored(t *testing.T) {
	pool := dbtest.New(t)
	want := rules.DefaultPolicy()
	store := func(settings policy.Settings) {
		t.Helper()
		if _, _, err := policy.Store(t.Context(), pool, settings); err != nil {
			t.Fatal(err)
		}
		got, err := policy.Load(t.Context(), pool)
		if diff := cmp.Diff(&want, got); err != nil || diff != "" {
			t.Fatalf("%v\n%s", err, diff)
		}
	}
	store(policy.Settings{})
	want.Catalog, want.Leeway = catalog, time.Hour
	store(policy.Settings{Catalog: &catalog, Leeway: new(time.Hour)})
	store(policy.Settings{Catalog: &catalog})
	want.KeepOnRefund = true
	store(policy.Settings{KeepOnRefund: new(true)})
}

func TestTentativeSettingsLeaveALiveDatabaseAlone(t *testing.T) {
	pool := dbtest.New(t)
	store := func(livemode, tentative bool) error {
		_, _, err := policy.Store(t.Context(), pool, policy.Settings{Livemode: &livemode, Tentative: tentative})
		return err
	}
	if err := errors.Join(store(false, true), store(true, false)); err != nil {
		t.Fatalf("an empty database: %v", err)
	}
	if _, err := pool.Exec(t.Context(), "INSERT INTO pawl.subscriptions (id) VALUES ('sub_1')"); err != nil {
		t.Fatal(err)
	}
	if err := store(false, true); !errors.Is(err, policy.ErrLive) {
		t.Errorf("got %v, want %v", err, policy.ErrLive)
	}
	if stored, err := policy.Load(t.Context(), pool); err != nil || !stored.Livemode {
		t.Errorf("the policy is now %+v, %v", stored, err)
	}
	if err := store(false, false); err != nil {
		t.Errorf("an operator's own choice: %v", err)
	}
}
