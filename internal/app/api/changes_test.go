package api_test

import (
	"errors"
	"fmt"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

func renewal(user string, n int) []byte {
	return scenario.Snapshot{ID: "sub_" + user, Customer: "cus_" + user, User: user, At: day(n), End: day(n + 30)}.Event(fmt.Sprintf("evt_%s_%d", user, n))
}

func TestALongPollMissesNoChangeUnderConcurrentCommits(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	const users, renewals = 8, 40
	writer := billing.New(billing.Config{Pool: p.Pool})
	var writers errgroup.Group
	for user := range users {
		writers.Go(func() (err error) {
			for n := 0; n < renewals && err == nil; n++ {
				_, err = writer.ApplyEvents(t.Context(), store.SourceWebhook, [][]byte{renewal(fmt.Sprint(user), n)})
			}
			return err
		})
	}

	versions := map[string]int64{}
	counts := map[string]int{}
	for seen, cursor := 0, ""; seen < users*renewals; {
		page := p.Get("/v1/changes?wait=30&after=" + cursor)
		if cursor = page.Get("next").Str; page.Get("changes.#").Int() == 0 {
			t.Fatalf("the poll ended empty after %d changes", seen)
		}
		for _, change := range page.Get("changes").Array() {
			user := change.Get("user_id").Str
			cause := fmt.Sprintf(`["evt_%s_%d"]`, user, counts[user])
			follows := change.Get("before.version").Int() == versions[user] && change.Get("version").Int() > versions[user]
			if !follows || change.Get("causes").Raw != cause {
				t.Fatalf("want the version after %d, by %s, got %s", versions[user], cause, change.Raw)
			}
			versions[user] = change.Get("version").Int()
			counts[user]++
			seen++
		}
	}
	if err := writers.Wait(); err != nil {
		t.Fatal(err)
	}
}

func TestASlowCommitIsNotSkipped(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	gate, err := p.Pool.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer gate.Rollback(t.Context()) //nolint:errcheck // It has ended, unless the test failed.
	_, created := p.Pool.Exec(t.Context(), `
		CREATE FUNCTION pause() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock(1); RETURN NULL; END';
		CREATE TRIGGER pause AFTER INSERT ON pawl.changes FOR EACH ROW WHEN (new.user_id = 'slow') EXECUTE FUNCTION pause()`)
	if _, err := gate.Exec(t.Context(), "SELECT pg_advisory_xact_lock(1)"); err != nil || created != nil {
		t.Fatal(err, created)
	}

	// The slow change has drawn its id, and waits to commit while a later one tries to overtake it.
	var writers errgroup.Group
	for i, user := range []string{"slow", "quick"} {
		writers.Go(func() error {
			_, err := billing.New(billing.Config{Pool: p.Pool}).ApplyEvents(t.Context(), store.SourceWebhook, [][]byte{renewal(user, 0)})
			return err
		})
		pawltest.Eventually(t, "the writer to wait or commit", func() (ok bool) {
			return p.Pool.QueryRow(t.Context(), `SELECT count(*) + (SELECT count(*) FROM pawl.users) > $1
				FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'`, i).Scan(&ok) == nil && ok
		})
	}
	cursor := p.Get("/v1/changes").Get("next").Str
	if err := errors.Join(gate.Rollback(t.Context()), writers.Wait()); err != nil {
		t.Fatal(err)
	}
	expect(t, p.Get("/v1/changes?after="+cursor), 200, "changes.#.user_id", `["slow","quick"]`)
}

func TestACursorFromALostHistoryIsGone(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	empty := p.Get("/v1/changes").Get("next").Str
	p.Deliver(renewal("a", 0), renewal("b", 0))
	p.Settle()
	first := p.Get("/v1/changes?limit=1&after=" + empty)
	expect(t, first, 200, "changes.#", "1", "changes.0.before.has_access", "false", "changes.0.after.has_access", "true")
	end := p.Get("/v1/changes?after=latest").Get("next").Str
	expect(t, p.Get("/v1/changes?after="+first.Get("next").Str), 200, "changes.#", "1", "next", `"`+end+`"`)
	expect(t, p.Call("GET", "/v1/changes?after="+end, "", "Prefer", "wait=0.05"), 200, "changes", "[]", "next", `"`+end+`"`)

	// As after a restore: the newest change is gone, and its id is handed out again.
	if _, err := p.Pool.Exec(t.Context(), "DELETE FROM pawl.changes WHERE id = 2; ALTER TABLE pawl.changes ALTER id RESTART 2"); err != nil {
		t.Fatal(err)
	}
	expect(t, p.Call("GET", "/v1/changes?after="+end, ""), 410, "code", `"cursor_gone"`)
	p.Deliver(renewal("c", 0))
	p.Settle()
	expect(t, p.Call("GET", "/v1/changes?after="+end, ""), 410, "code", `"cursor_gone"`)
	expect(t, p.Get("/v1/changes?after="+first.Get("next").Str), 200, "changes.#.user_id", `["c"]`)
}
