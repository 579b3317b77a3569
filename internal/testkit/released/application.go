package released

import (
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
)

// CheckApplication fails the test unless all that the recorded application built on Pawl's SQL objects still does its job.
func CheckApplication(t testing.TB, pool *pgxpool.Pool) {
	t.Helper()
	tx, err := pool.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer tx.Rollback(t.Context()) //nolint:errcheck // It only read.
	if _, err := tx.Exec(t.Context(), "SET LOCAL ROLE app_reader"); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ what, query, want string }{
		{"view", "SELECT plan FROM app.accounts WHERE user_id = 'steady'", "pro"},
		{"function", "SELECT app.plan_of('steady') || ' ' || app.plan_of('nobody')", "pro free"},
		{"restrictive policy", "SELECT string_agg(owner_id, ' ') FROM app.projects WHERE owner_id IN ('steady', 'canceled')", "steady"},
		{"policies", "SELECT count(*)::text FROM pg_policies WHERE schemaname = 'app'", "3"},
		{"foreign key", "SELECT confrelid::regclass::text FROM pg_constraint WHERE conname = 'projects_workspace_id_fkey' AND convalidated", "pawl.workspaces"},
		{"member", `SELECT m.user_id FROM app.projects p JOIN pawl.workspaces w ON w.id = p.workspace_id JOIN pawl.workspace_members m ON m.workspace_id = w.id
			JOIN pawl.entitlements e ON e.user_id = w.owner_id WHERE m.role = 'member'`, "colleague"},
	} {
		var got string
		if err := tx.QueryRow(t.Context(), c.query).Scan(&got); err != nil || got != c.want {
			t.Errorf("the application's %s gives %q, %v; want %q", c.what, got, err, c.want)
		}
	}
}
