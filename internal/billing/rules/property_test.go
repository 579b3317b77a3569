package rules_test

import (
	"flag"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

// The same histories are drawn at every run. -rapid.seed=0 draws new ones.
func init() {
	_, _ = flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "1500") // rapid has defined both.
}

func TestOrderAndRepetitionDoNotMatter(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		events := scenario.RandomEvents(t)
		a, b := gather(t, events...), gather(t, scenario.Disorder(t, events)...)
		if diff := cmp.Diff(a, b, cmpopts.EquateEmpty()); diff != "" {
			t.Fatalf("the facts differ:\n%s", diff)
		}
		if diff := cmp.Diff(a.derive(rules.DefaultPolicy()), b.derive(rules.DefaultPolicy()), cmpopts.EquateEmpty(), cmpopts.EquateComparable(rules.Ruling{})); diff != "" {
			t.Fatalf("the states differ:\n%s", diff)
		}
	})
}

func TestOnlyARevocationCutsBelowTheFloor(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		f := gather(t, scenario.RandomEvents(t)...)
		unprotected := f.derive(rules.DefaultPolicy())
		days := rapid.IntRange(1, 90).Draw(t, "days")
		f.Subscription.Protection = &rules.Protection{Start: scenario.Day(0), Days: days}

		want := max(unprotected.Until, scenario.Day(days))
		if unprotected.RevokedAt != 0 {
			want = min(want, unprotected.RevokedAt)
		}
		if got := f.derive(rules.DefaultPolicy()); got.Until != want {
			t.Fatalf("the deadline is %s (%s), want %s", got.Until, got.Reason, want)
		}
	})
}
