package shadow_test

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/shadow"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

const (
	users = "SELECT string_agg(id, ' ' ORDER BY id) FROM pawl.users"
	// catalog changes if a schema or a table is renamed, added, dropped or made anew.
	catalog = `SELECT string_agg(concat(nspname, relname, c.oid), ' ' ORDER BY n.oid, c.oid)
		FROM pg_namespace n LEFT JOIN pg_class c ON relnamespace = n.oid WHERE nspname ~ '^(pawl|app)'`
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func exec(t *testing.T, on db.DBTX, statements string) {
	t.Helper()
	_, err := on.Exec(t.Context(), statements)
	check(t, err)
}

func ask(t *testing.T, on db.DBTX, query string) (answer string) {
	t.Helper()
	check(t, on.QueryRow(t.Context(), "SELECT coalesce(("+query+")::text, '')").Scan(&answer))
	return answer
}

func expect(t *testing.T, on db.DBTX, query, want string) {
	t.Helper()
	if got := ask(t, on, query); got != want {
		t.Errorf("%s\ngives %q\nwant  %q", query, got, want)
	}
}

// newDatabase has the user ann, and an application's view of the users.
func newDatabase(t *testing.T) *pgxpool.Pool {
	t.Parallel()
	pool := dbtest.New(t)
	exec(t, pool, "INSERT INTO pawl.users (id) VALUES ('ann'); CREATE SCHEMA app; CREATE VIEW app.users AS SELECT id FROM pawl.users")
	return pool
}

func begin(t *testing.T, pool *pgxpool.Pool) *shadow.Shadow {
	t.Helper()
	s, err := shadow.Begin(t.Context(), pool, pgx.ReadCommitted)
	check(t, err)
	t.Cleanup(func() { _ = s.Rollback(context.Background()) }) // Most tests have ended it.
	_, err = s.Migrate(t.Context())
	check(t, err)
	return s
}

func TestARunningPawlNeitherSeesTheCopyNorWaitsForIt(t *testing.T) {
	pool := newDatabase(t)
	s := begin(t, pool)
	exec(t, s, "INSERT INTO pawl.users (id) VALUES ('copy'); LOCK pawl.users")
	check(t, db.New(s).LockPolicy(t.Context()))

	exec(t, pool, `SET LOCAL lock_timeout = '5s'; SELECT pg_advisory_xact_lock(hashtextextended('pawl.policy', 0));
		INSERT INTO pawl.users (id) VALUES ('bob')`)
	expect(t, pool, users, "ann bob")
	expect(t, s, users, "copy")
	expect(t, s, "SELECT count(*) FROM "+shadow.Real.Table("users"), "2")
}

func TestHoweverItEndsTheRealSchemasAreAsTheyWere(t *testing.T) {
	pool := newDatabase(t)
	before := ask(t, pool, catalog)
	for _, ending := range []struct {
		end  func(*shadow.Shadow)
		want string
	}{
		{func(s *shadow.Shadow) { check(t, s.Rollback(t.Context())) }, "ann"},
		{func(s *shadow.Shadow) { check(t, s.Conn().PgConn().Conn().Close()) }, "ann"},
		{func(s *shadow.Shadow) { check(t, s.Commit(t.Context())) }, "ann real"},
	} {
		s := begin(t, pool)
		exec(t, s, "INSERT INTO pawl.users (id) VALUES ('copy'); INSERT INTO pawl_real.users (id) VALUES ('real')")
		ending.end(s)
		expect(t, pool, catalog, before)
		expect(t, pool, "SELECT string_agg(id, ' ' ORDER BY id) FROM app.users", ending.want)
	}
}

func TestASecondShadowWaitsForTheFirst(t *testing.T) {
	pool := newDatabase(t)
	first := begin(t, pool)
	ended := make(chan error)
	go func() {
		second, err := shadow.Begin(t.Context(), pool, pgx.ReadCommitted)
		if err == nil {
			err = second.Rollback(t.Context())
		}
		ended <- err
	}()
	pawltest.Eventually(t, "the second to wait", func() bool {
		return ask(t, pool, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory'") == "1"
	})
	check(t, first.Commit(t.Context()))
	check(t, <-ended)
}

func TestRefillingFiresNoTriggerAndSetsNoSequenceBack(t *testing.T) {
	pool := newDatabase(t)
	exec(t, pool, `CREATE FUNCTION app.refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''the trigger ran''; END';
		CREATE TRIGGER usual BEFORE INSERT ON pawl.users EXECUTE FUNCTION app.refuse();
		CREATE TRIGGER always BEFORE INSERT ON pawl.users EXECUTE FUNCTION app.refuse();
		CREATE TRIGGER off BEFORE INSERT ON pawl.users EXECUTE FUNCTION app.refuse();
		ALTER TABLE pawl.users ENABLE ALWAYS TRIGGER always, DISABLE TRIGGER off;
		SELECT setval('pawl.changes_id_seq', 50), setval('pawl.dead_letters_id_seq', 5)`)
	s := begin(t, pool)
	exec(t, s, `INSERT INTO pawl.users (id) VALUES ('copy');
		WITH w AS (INSERT INTO pawl.workspaces (id, owner_id) VALUES (gen_random_uuid(), 'copy') RETURNING id)
		INSERT INTO pawl.workspace_members (workspace_id, user_id) SELECT id, 'copy' FROM w;
		SELECT setval('pawl.changes_id_seq', 7), setval('pawl.dead_letters_id_seq', 70)`)
	tables, err := s.Tables(t.Context())
	check(t, err)
	// A member cannot be inserted before their workspace, so this also takes the tables to be in order.
	check(t, s.Refill(t.Context(), shadow.Real, tables, func() error {
		for _, table := range tables {
			exec(t, s, table.Insert(shadow.Copy, shadow.Real))
		}
		return nil
	}))
	check(t, s.AdvanceSequences(t.Context(), shadow.Copy, shadow.Real))
	check(t, s.Commit(t.Context()))

	expect(t, pool, users, "copy")
	expect(t, pool, "SELECT user_id FROM pawl.workspace_members", "copy")
	expect(t, pool, "SELECT string_agg(concat(tgname, tgenabled), ' ' ORDER BY tgname) FROM pg_trigger WHERE tgfoid = 'app.refuse'::regproc", "alwaysA offD usualO")
	expect(t, pool, "SELECT concat(nextval('pawl.changes_id_seq'), ' ', nextval('pawl.dead_letters_id_seq'))", "51 71")
}
