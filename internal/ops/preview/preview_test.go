package preview_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/preview"
	"github.com/pawl/pawl/internal/ops/shadow"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/pgtest"
	"github.com/pawl/pawl/internal/testkit/released"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

// everything returns a digest of Pawl's rows, tables and sequences.
func everything(t *testing.T, pool *pgxpool.Pool) (digest string) {
	t.Helper()
	if err := pool.QueryRow(t.Context(), `SELECT md5(concat(schema_to_xml('pawl', true, false, ''),
		(SELECT array_agg(nspname ORDER BY nspname) FROM pg_namespace), (SELECT array_agg(s ORDER BY sequencename) FROM pg_sequences s)))`).Scan(&digest); err != nil {
		t.Fatal(err)
	}
	return digest
}

func effects(report preview.Report) string {
	var parts []string
	for _, u := range report.Users {
		parts = append(parts, fmt.Sprint(u.ID, " ", u.Effect))
	}
	return strings.Join(parts, ", ")
}

func TestAnUpgradeIsPreviewedOnTheReleasesDatabase(t *testing.T) {
	t.Parallel()
	for release, want := range map[released.Release]string{
		released.First:  "failed-debit ends_sooner, declined-upgrade other_plan, second-subscription other_plan, refunded-add-on ends_later",
		released.Second: "credit-note ends_sooner, unpaid-year ends_sooner, charged-back-upgrade other_plan, refunded-last-month ends_later",
	} {
		pool := dbtest.Open(t, release.NewDatabase(t))
		before := everything(t, pool)
		report, err := preview.Run(t.Context(), pool, policy.Settings{})
		if err != nil {
			t.Fatal(err)
		}
		if effects(report) != want || report.Migrations == 0 || report.Refusal != "" {
			t.Errorf("%s: got %s in %+v", release, effects(report), report)
		}
		if everything(t, pool) != before {
			t.Errorf("the preview changed the database of %s", release)
		}
	}
}

func TestAPlansFileIsPreviewed(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	subscribe := func(user, price string) {
		p.Deliver(scenario.Snapshot{ID: "sub_" + user, Customer: "cus_" + user, User: user, Price: price, At: scenario.Day(0), End: scenario.Day(30)}.Event("evt_" + user))
		p.Settle()
	}
	subscribe("u1", "price_pro")
	subscribe("u2", "price_basic")
	entitlement := p.Entitlement("u2")

	for plans, want := range map[string]string{
		scenario.Plans: "",
		strings.Replace(scenario.Plans, "1000}", "500}", 1):                                "u2 other_features_or_limits",
		strings.Replace(scenario.Plans, "price_basic", "typo", 1) + "other_prices: ignore": "u2 loses_access",
	} {
		report, err := preview.Run(t.Context(), p.Pool, policy.Settings{Catalog: pawltest.Catalog(t, plans)})
		if got := effects(report); err != nil || got != want || strings.Contains(report.Refusal, "price_basic") != strings.Contains(plans, "typo") {
			t.Errorf("%s\ngot %+v, %v; want %s", plans, report, err, want)
		}
	}
	if got := p.Entitlement("u2"); got.Version != entitlement.Version || !got.HasAccess {
		t.Errorf("the preview changed u2 to %+v", got)
	}

	t.Run("events are applied while the copy holds all of its locks", func(t *testing.T) {
		s, err := shadow.Begin(t.Context(), p.Pool, pgx.RepeatableRead)
		if err != nil {
			t.Fatal(err)
		}
		defer s.Rollback(t.Context()) //nolint:errcheck // The test is over.
		if _, err := s.Migrate(t.Context()); err != nil {
			t.Fatal(err)
		}
		if _, _, err := policy.Store(t.Context(), s.Tx, policy.Settings{Livemode: new(false)}); err != nil {
			t.Fatal(err)
		}
		event := scenario.Snapshot{User: "in the copy", At: scenario.Day(0), End: scenario.Day(30)}.Event("evt_u3")
		if _, err := billing.New(billing.Config{Pool: s.Tx}).ApplyEvents(t.Context(), "webhook", [][]byte{event}); err != nil {
			t.Fatal(err)
		}
		// The writer's own limit on a silent transaction must not be what lets the event through.
		if _, err := s.Exec(t.Context(), "RESET idle_in_transaction_session_timeout; RESET application_name"); err != nil {
			t.Fatal(err)
		}
		subscribe("u3", "price_pro")
		if _, err := db.New(s).GetAccessClock(t.Context()); err != nil || !p.Entitlement("u3").HasAccess || p.Entitlement("in the copy").HasAccess {
			t.Errorf("the copy and the real tables are not apart: %v", err)
		}
	})
}

func TestAnEmptyDatabaseIsPreviewed(t *testing.T) {
	t.Parallel()
	report, err := preview.Run(t.Context(), dbtest.Open(t, pgtest.NewDatabase(t)), policy.Settings{Catalog: pawltest.Catalog(t, scenario.Plans)})
	if err != nil || report.Migrations == 0 || len(report.Users) > 0 {
		t.Errorf("got %+v, %v", report, err)
	}
}
