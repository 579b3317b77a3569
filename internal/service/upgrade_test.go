package service_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/released"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/internal/testkit/stripetest"
	"github.com/pawl/pawl/migrations"
)

// A recording's changes.json lists the users whose answer differs once this version has run. All others must keep theirs.
type change struct {
	// Source is that of the user's new entries in the feed: upgrade, or webhook for the backlog.
	Source string         `json:"source"`
	Expect jsontext.Value `json:"expect"`
}

func TestAnUpgradeFromEachRelease(t *testing.T) {
	t.Parallel()
	const (
		answers = "SELECT json_object_agg(user_id, a) FROM app.accounts a"
		ids     = "SELECT string_agg(id::text, ' ' ORDER BY id) FROM pawl.workspaces WHERE owner_id NOT IN ('newcomer', 'held')"
	)
	for _, release := range released.All() {
		t.Run(string(release), func(t *testing.T) {
			t.Parallel()
			var changes map[string]change
			var before, workspaces string
			var lastChange int64
			url := release.NewDatabase(t)
			if err := errors.Join(
				json.Unmarshal(release.File(t, "changes.json"), &changes),
				dbtest.Open(t, url).QueryRow(t.Context(), "SELECT ("+answers+")::text, ("+ids+"), max(id) FROM pawl.changes").Scan(&before, &workspaces, &lastChange),
			); err != nil {
				t.Fatal(err)
			}

			p := pawltest.Start(t, func(c *service.Config) {
				c.DatabaseURL, c.NATS.DataDir, c.Policy.Catalog = url, release.NewDataDir(t), nil
			})
			settled := p.Settle()

			after := gjson.Parse(p.Ask(answers)).Map()
			for user := range changes {
				if !after[user].Exists() {
					t.Errorf("%s is unknown", user)
				}
			}
			for user, answer := range after {
				want, changed := changes[user]
				sources := p.Ask("SELECT coalesce(string_agg(DISTINCT source, ' '), '') FROM pawl.changes WHERE user_id = $1 AND id > $2", user, lastChange)
				if sources != want.Source {
					t.Errorf("%s has new entries in the feed from %q, want %q", user, sources, want.Source)
				}
				if was := gjson.Get(before, user).Raw; !changed && answer.Raw != was {
					t.Errorf("%s changed from\n%s to\n%s", user, was, answer.Raw)
				}
				if err := (scenario.Scenario{Expect: want.Expect}).Check(p.Entitlement(user)); err != nil {
					t.Errorf("%s: %v", user, err)
				}
				// The API and the SQL function each build their answer from the row.
				overHTTP := p.Get("/v1/users/" + user + "/entitlement").Body
				if p.Ask("SELECT jsonb_populate_record(NULL::pawl.entitlements, $1) = pawl.entitlement($2)", overHTTP, user) != "true" {
					t.Errorf("the API gives %s and SQL gives %s", overHTTP, p.Ask("SELECT to_json(pawl.entitlement($1))", user))
				}
			}
			if got := p.Ask("SELECT count(*) - count(DISTINCT user_id) FROM pawl.changes WHERE source = 'upgrade'"); got != "0" {
				t.Errorf("the feed shows %s steps between an old answer and the new", got)
			}

			released.CheckApplication(t, p.Pool)
			if got := p.Ask(ids); got != workspaces {
				t.Errorf("the workspaces are %s, and were %s", got, workspaces)
			}
			if got := p.Get("/v1/users/steady/work-days/2025-03-03").Get("entries.#.duration_sec").Raw; got != "[3600,7200]" {
				t.Errorf("the work day has the durations %s", got)
			}
			if got := p.Ask("SELECT string_agg(event_id, ' ') FROM pawl.dead_letters"); got != "evt_damaged_1" || p.Metric(`pawl_consumer_gaps_total{stream="stripe"}`) != 0 {
				t.Errorf("the dead letters are %s, and the status is %s", got, settled.Body)
			}
		})
	}
}

// The recording has the usual facts of version 1, and these are the others.
func TestFactsOfVersion1AreConverted(t *testing.T) {
	t.Parallel()
	pool := dbtest.Open(t, released.First.NewDatabase(t))
	lines := map[string]string{
		// Two items share what was paid, to the cent.
		`"items":[{"price":"a","quantity":5},{"price":"b"}],"whole_period":true,"amount_paid":1001`: `[["a",5,500,false],["b",501,false]]`,
		// A paid change, a renewal that the customer's balance paid, and a trial.
		`"items":[{"price":"a"}],"amount_paid":70`:    `[["a",70,true]]`,
		`"items":[{"price":"a"}],"whole_period":true`: `[["a",1,false]]`,
		`"items":[{"price":"a"}]`:                     `[["a",0,false]]`,
		// An invoice whose lines named no price.
		`"whole_period":true,"amount_paid":70`: `[["",70,false]]`,
	}
	for summary := range lines {
		_, err := pool.Exec(t.Context(), "INSERT INTO pawl.invoices (id, facts) VALUES ($1, $2)", summary, `{"created":10,"period_end":20,`+summary+`}`)
		check(t, err)
	}
	_, err := migrations.Up(t.Context(), pool)
	check(t, err)
	facts := func(table, id string) gjson.Result {
		var text string
		check(t, pool.QueryRow(t.Context(), "SELECT facts::text FROM pawl."+table+" WHERE id = $1", id).Scan(&text))
		return gjson.Parse(text).Get("@ugly")
	}
	for summary, want := range lines {
		stripetest.Equal(t, summary, facts("invoices", summary).Get("lines.#.[price,quantity,amount,proration]").Raw, want)
		stripetest.Equal(t, "its period", facts("invoices", summary).Get("[lines.0.period_start,lines.0.period_end,period_end]").Raw, "[10,20]")
	}
	stripetest.Equal(t, "past due", facts("subscriptions", "sub_pruned-debt").Get("[past_due_at,good_at]").Raw, "[[3789590400]]")
	stripetest.Equal(t, "in good standing", facts("subscriptions", "sub_pruned-year").Get("[past_due_at,good_at]").Raw, "[3786912000]")
}

func TestARowThatWasHeldBeforeAnUpgradeIsReleasedAfterIt(t *testing.T) {
	t.Parallel()
	url := released.Second.NewDatabase(t)
	pool := dbtest.Open(t, url)
	_, err := pool.Exec(t.Context(), `UPDATE pawl.workspaces SET limits = '{}' WHERE owner_id = 'steady';
		INSERT INTO pawl.held_rows (kind, id, source, cause) VALUES ('user', 'steady', 'repair', 'it was locked')`)
	check(t, err)
	_, err = migrations.Up(t.Context(), pool)
	check(t, err)
	const query = "SELECT concat((SELECT kind || ' ' || id FROM pawl.held_rows), limits) FROM pawl.workspaces WHERE owner_id = 'steady'"
	var before, after string
	check(t, pool.QueryRow(t.Context(), query).Scan(&before))
	check(t, billing.New(billing.Config{Pool: pool}).RetryHeld(t.Context()))
	check(t, pool.QueryRow(t.Context(), query).Scan(&after))
	stripetest.Equal(t, "what is held, and the limits", before+" -> "+after, `user steady{} -> {"monthly": 10000}`)
}

// An older release names its transactions, and gives another version of the facts or none.
// It sets an event aside for SQLSTATEs of the classes 22, 23 and 54, and waits after any other.
func TestAnOlderReleaseCannotWriteFacts(t *testing.T) {
	t.Parallel()
	pool := dbtest.New(t)
	writes := []string{"UPDATE pawl.recomputation SET stage = stage + 1", "DELETE FROM pawl.recomputation", "UPDATE pawl.cursors SET sequence = 1"}
	for _, table := range []string{"stripe_events", "payments", "invoices", "checkouts", "customers", "subscriptions", "purchases", "users"} {
		writes = append(writes, "INSERT INTO pawl."+table+" (id) SELECT '' WHERE false")
	}
	for version := range rules.FactsVersion + 1 {
		for _, write := range writes {
			_, err := pool.Exec(t.Context(), fmt.Sprintf(
				"SELECT set_config('application_name', 'pawl transaction', true), set_config('pawl.facts_version', '%d', true); %s", version, write))
			refusal, _ := errors.AsType[*pgconn.PgError](err)
			refused := refusal != nil && refusal.Code == "55000"
			if refused != (version < rules.FactsVersion) {
				t.Errorf("version %d: %s: %v", version, write, err)
			}
		}
	}
}
