package main

import (
	"os"
	"path/filepath"
	"testing"
)

func TestGrant(t *testing.T) {
	t.Parallel()
	f := newOverrideFixture(t)
	const give = "grant user_1 --plan pro --until 2090-01-01 --note speaker"
	f.run(give+" --dry-run", "").expect(t, 0, "user_1/pro", "speaker", "has_access", "nothing was written")
	f.expectAccess("user_1", "ended 2025-02-01T00:00:00Z")
	f.run(give, "").expect(t, 0)
	f.expectAccess("user_1", "granted 2090-01-01T00:00:00Z")
	f.run(give, "").expect(t, 0, "Values changed: 0")

	f.run("grant user_2 --plan pro", "").expect(t, 1, "--until is missing")
	f.run("grant user_2 --plan gold --until never", "").expect(t, 1, `--plan is "gold"`)
	f.run("grant --csv -", "user_id,plan,until\nuser_2,pro,never\nuser_3,gold,never").expect(t, 1, `row 3: plan is "gold"`)
	f.expectAccess("user_2", "none")
	given := f.run("grant --csv - --plan basic --json", "user_id,until\nuser_2,never\nuser_1,2020-01-01")
	f.expectJSON(given, "[new_users,ended]", `[["user_2"],1]`)
	f.expectAccess("user_2", "granted 9999-01-01T00:00:00Z")

	f.run("grant --csv - --lift", "user_id,plan\nuser_1,pro\nnobody,pro").expect(t, 0, "No such grant to lift: nobody/pro")
	f.expectAccess("user_1", "ended 2025-02-01T00:00:00Z")
	if got := f.Ask("SELECT string_agg(id, ' ' ORDER BY id) FROM pawl.users"); got != "user_1 user_2" {
		t.Errorf("the users are %s", got)
	}
}

func TestGrantOwnLimits(t *testing.T) {
	t.Parallel()
	f := newOverrideFixture(t)
	f.run("grant ann --limits monthly=5000 --until never", "").expect(t, 0, "ann/own:monthly", "monthly=5000")
	f.run("grant --csv - --limits monthly=7 --until never", "user_id\nann").expect(t, 0, "monthly=7")
	f.run("grant ann --limits monthly=9 --until 2090-01-01", "").expect(t, 1, "nothing was written")
	f.run("explain ann", "").expect(t, 0, "has no access", "monthly=7")
	for flags, want := range map[string]string{
		"--limits monthly=10,000": `--limits has "000"`, "--limits monthly=10.000": "thousands", "--limits monthly=1,monthly=2": "twice",
		"--limits montly=1": `--limits has "montly"`, "--features export": "--features has", "--limits monthly=1 --while-plan gold": "--while-plan is",
	} {
		f.run("grant ann --until never "+flags, "").expect(t, 1, want)
	}
	if got := f.Entitlement("ann").Limits["monthly"]; got != 7 {
		t.Errorf("the limit is %v", got)
	}
}

func TestAGiftTakesNothingAway(t *testing.T) {
	t.Parallel()
	f := newOverrideFixture(t)
	f.run("grant founder --plan pro --until never", "").expect(t, 0)
	f.run("grant former --plan pro --quantity 5 --until 2020-01-01", "").expect(t, 0)

	const everyone = "user_id\nfounder\nformer\nnewcomer"
	f.run("grant --csv - --plan pro --until 2090-01-01 --quantity 2", everyone).expect(t, 1, "nothing was written", "founder/pro", "another --key")
	f.expectAccess("newcomer", "none")
	f.expectJSON(f.run("grant --csv - --plan pro --until 2090-01-01 --json", everyone).expect(t, 0), "kept", `["founder/pro"]`)
	f.expectAccess("former", "granted 2090-01-01T00:00:00Z")
	f.run("grant --csv - --plan basic --key pro --until never", "user_id\nfounder").expect(t, 0, "already have more: founder/pro")
	f.run("grant founder --plan pro --quantity 0 --until never", "").expect(t, 0, "already have more")
	f.expectAccess("founder", "granted 9999-01-01T00:00:00Z")

	f.run("grant founder --plan pro --until 2090-01-01 --replace", "").expect(t, 0)
	f.expectAccess("founder", "granted 2090-01-01T00:00:00Z")
	f.run("grant founder --plan pro --key pro --until 2080-01-01", "").expect(t, 0)
	f.expectAccess("founder", "granted 2080-01-01T00:00:00Z")

	f.run("protect sub_A --started-at 2090-01-01 --days 30", "").expect(t, 0)
	f.run("protect --csv - --started-at now", "subscription_id\nsub_A").expect(t, 0, "already have more: sub_A")
	f.expectAccess("user_1", "protected 2090-01-31T00:00:00Z")
	f.run("protect --csv - --started-at now --replace", "subscription_id\nsub_A").expect(t, 0, "Floors lowered or lifted: 1")
}

func TestMigrateRefusesASlipAndPreviewsIt(t *testing.T) {
	t.Parallel()
	f := newOverrideFixture(t)
	f.run("grant user_1 --plan pro --until never", "").expect(t, 0)
	plans := filepath.Join(t.TempDir(), "plans.yaml")
	if err := os.WriteFile(plans, []byte("plans: {basic: {prices: [price_basic]}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	f.run("migrate --stripe-mode live", "").expect(t, 1, "--allow-mode-change")
	f.run("migrate --plans "+plans, "").expect(t, 1, "pro (manual grants: 1)", "--allow-dropped-plans")
	f.run("migrate --dry-run --plans "+plans, "").expect(t, 1, "user_1", "other_features_or_limits: 1", "would be refused")
	f.expectJSON(f.run("migrate --dry-run --json --allow-dropped-plans --plans "+plans, "").expect(t, 0), "users.#.user_id", `["user_1"]`)
	if got := f.Ask("SELECT concat(livemode, (SELECT count(*) FROM pawl.plans)) FROM pawl.policy"); got != "f2" {
		t.Errorf("the policy is now %s", got)
	}
	f.run("migrate --allow-dropped-plans --plans "+plans, "").expect(t, 0)
	if f.Settle(); len(f.Entitlement("user_1").Features) > 0 {
		t.Error("the plans were not taken")
	}
}
