package policy_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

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
		"from a page":    strings.ReplaceAll(block, " ", "\u00A0"),
		"JSON":           `{"plans": {"pro": {"prices": ["price_1", "pro_yearly"], "limits": {"monthly": "1e4"}, "features": ["export"]}, "free": {}}, "default_plan": "free"}`,
		"without a list": "---\nDefault_Plan: free\nPlans:\n  pro:\n    Prices: price_1, pro_yearly\n    limits: {monthly: 10_000}\n    features: export\n  free: {}\n---\n",
	} {
		got, err := policy.ParsePlans([]byte(text))
		if diff := cmp.Diff(catalog, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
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
		"```yaml\nplans: {pro: {}}\n```":         "line 1: ```",

		"plans:\n  free: {}\n  pro: {limits: {a: 1}\n  max: {}": "line 3: did not find expected ',' or '}'",
		"plans:\n  free: {}\n  pro: {prices: [a}\n  max: {}":    "line 3: did not find expected ',' or ']'",

		"plans: {pro: {}}\nother_prices: deny":                      "line 2: other_prices must be access or ignore",
		"plans: {pro: {}}\nadd_ons:\n  pro: {}":                     `line 3: "pro" is both a plan and an add-on`,
		"add_ons: {x: {prices: [a]}}\nplans:\n  pro: {prices: [a]}": "line 3: both x and pro list a",
		"default_plan: x\nplans: {pro: {}}\nadd_ons: {x: {}}":       `line 1: default_plan is "x"`,
		"plans:\n  pass: {one_time: 30}":                            "line 2: one_time of plan pass must be forever, or",
		"plans:\n  pass: {one_time: 0d}":                            "line 2: one_time of plan pass",
		"plans: {pro: {}}\nadd_ons:\n  x: {per_unit: {a: lots}}":    "line 3: limit a of add-on x",
		"plans:\n  pro: {trial_days: 1000}":                         "line 2: trial_days of plan pro",
		"plans:\n  pro: {trial_days: 014}":                          "line 2: trial_days of plan pro",
		"plans:\n  pro: {prices: [price_1 price_2]}":                "put a comma between",
		"plans:\n  pro: {prices: [a], Prices: [b]}":                 `line 2: "prices" stands twice`,
		"plans: {pro: {}}\n---\nadd_ons: {x: [}":                    "line",
		"plans: {pro: {limits: {a: 1}}}\nresets: {b: day}":          `line 2: resets names "b"`,
		"plans: {pro: {limits: {a: 1}}}\nresets: {a: fortnight}":    "line 2: the reset of a must be day or month",

		"plans: {pro: {}}\nalerts: [0.8]":                             `line 2: the alert "0.8" must be a whole percentage`,
		"plans: {pro: {}}\nalerts: {tokens: 80}":                      "line 2: alerts must be a list",
		"plans: {pro: {}}\nowner_takes_seat: never":                   "line 2: owner_takes_seat must be true or false",
		"plans:\n  pro: {prices: [a], hidden_prices: [a]}":            "line 2: a is in both prices and hidden_prices",
		"plans: {pro: {hidden_prices: a}}\nadd_ons: {x: {prices: a}}": "line 2: both pro and x list a",
		"plans: {pro: {}}\nadd_ons: {sso: {plans: [team]}}":           `line 2: add-on sso is sold with "team"`,
		"plans:\n  pro: {plans: [pro]}":                               `line 2: unknown key "plans" in plan pro`,
		"plans:\n  pro: {seats_follow_members: true}":                 "line 2: seats_follow_members of plan pro needs seats",

		"plans:\n  pro: {overage: {a: {price: m, max: 5}}}":                            `line 2: the overage of plan pro names "a", but it has no such limit`,
		"plans:\n  pro: {limits: {a: 1}, overage: {a: {price: m}}}":                    "line 2: the overage of a in plan pro needs a price, and a max",
		"plans:\n  pro: {limits: {a: 1}, overage: {a: {price: m, max: 5,000}}}":        "line 2: 5,000 has a comma",
		"plans:\n  pro: {prices: m, limits: {a: 1}, overage: {a: {price: m, max: 5}}}": "line 2: m is the overage price of plan pro",
	} {
		if _, err := policy.ParsePlans([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestALimitIsReadAsItWasMeantOrRefused(t *testing.T) {
	parse := func(number string) (rules.Catalog, error) {
		return policy.ParsePlans([]byte("plans:\n  pro: {limits: {a: " + number + "}}"))
	}
	for number, want := range map[string]float64{
		"0": 0, "100": 100, "'100'": 100, "100.0": 100, "0.125": 0.125, ".5": 0.5, "1.5000": 1.5, "1234.567": 1234.567, "1_000": 1000, "1E+6": 1e6,
	} {
		if got, err := parse(number); err != nil || got.Plans[0].Limits["a"] != want {
			t.Errorf("%s: got %+v, %v", number, got.Plans, err)
		}
	}
	for number, want := range map[string]string{
		"10.000":           "write 10000 or 10.0000",
		"'1.500'":          "write 1500",
		"1.000.000":        "plain number",
		"10,000":           "10,000 has a comma",
		"1,5":              "1,5 has a comma",
		"10 000":           "plain number",
		"0100":             "leading zero",
		"089":              "leading zero",
		"0o17":             "plain number",
		"0x10":             "plain number",
		"0b11":             "plain number",
		"-1":               "write unlimited",
		"-0.5":             "write unlimited",
		".inf":             "or unlimited",
		"9999999999999999": "write unlimited",
		"10k":              "plain number",
		"":                 "plain number",
	} {
		if _, err := parse(number); err == nil || !strings.HasPrefix(err.Error(), "line 2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", number, err, want)
		}
	}
}

func TestEveryKeyIsReadAndStored(t *testing.T) {
	parsed, err := policy.ParsePlans([]byte(`
resets: {exports: Day}
other_prices: ignore
alerts: [100, 80%]
owner_takes_seat: False
add_ons:
  storage: {prices: [price_storage], one_time: 30 days, per_unit: {gigabytes: 50}, plans: [team]}
plans:
  team: {title: Team, trial_days: 14, limits: {exports: Unlimited}, per_unit: {seats: 1}, seats_follow_members: true}
  pro: {hidden_prices: [pro_2024], overage: {tokens: {price: tokens_metered, max: 500}}, limits: {tokens: 100}}
  lifetime: {one_time: forever}
`))
	if err != nil {
		t.Fatal(err)
	}
	pool := dbtest.New(t)
	if _, _, err := policy.Store(t.Context(), pool, policy.Settings{Catalog: &parsed}); err != nil {
		t.Fatal(err)
	}
	want := rules.Catalog{
		IgnoreOtherPrices: true, Resets: map[string]rules.Reset{"exports": rules.ResetDay}, Alerts: []int32{80, 100}, OwnerTakesNoSeat: true,
		Plans: []rules.Plan{
			{Name: "team", Title: "Team", TrialDays: 14, Limits: map[string]float64{"exports": 9007199254740991}, PerUnit: map[string]float64{"seats": 1}, SeatsFollowMembers: true},
			{Name: "pro", HiddenPrices: []string{"pro_2024"}, Limits: map[string]float64{"tokens": 100}, Overage: map[string]rules.Overage{"tokens": {Price: "tokens_metered", Max: 500}}},
			{Name: "lifetime", OneTime: rules.Forever},
		},
		AddOns: []rules.Plan{{Name: "storage", AddOn: true, Prices: []string{"price_storage"}, OneTime: 720 * time.Hour, PerUnit: map[string]float64{"gigabytes": 50}, SoldWith: []string{"team"}}},
	}
	was, is, err := policy.Store(t.Context(), pool, policy.Settings{Catalog: &parsed})
	if err != nil || was != is {
		t.Fatalf("storing the same file again counts as a change: %v", err)
	}
	if diff := cmp.Diff(want, is.Catalog, cmpopts.EquateEmpty()); diff != "" {
		t.Error(diff)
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
		if diff := cmp.Diff(&want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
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
	for _, use := range []string{
		"INSERT INTO pawl.stripe_accounts (livemode, id, chosen) VALUES (true, 'acct_1', false)",
		"DELETE FROM pawl.stripe_accounts; INSERT INTO pawl.usage_counts (user_id, name) VALUES ('ann', 'exports')",
		"DELETE FROM pawl.usage_counts; INSERT INTO pawl.users (id) VALUES ('ann')",
		"DELETE FROM pawl.users; INSERT INTO pawl.subscriptions (id) VALUES ('sub_1')",
	} {
		if _, err := pool.Exec(t.Context(), use); err != nil {
			t.Fatal(err)
		}
		if err := store(false, true); !errors.Is(err, policy.ErrLive) {
			t.Fatalf("after %s: got %v, want %v", use, err, policy.ErrLive)
		}
	}
	if stored, err := policy.Load(t.Context(), pool); err != nil || !stored.Livemode {
		t.Errorf("the policy is now %+v, %v", stored, err)
	}
}
