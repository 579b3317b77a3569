package deploy_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/pgtest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

// A host like Supabase has PostgREST's roles, and gives them every new table. Neither Pawl nor the application is a superuser.
const hostSetUp = `
CREATE ROLE anon;
CREATE ROLE authenticated;
CREATE ROLE service_role BYPASSRLS;
CREATE ROLE app_owner;
CREATE ROLE app_server;
CREATE ROLE app_reader;
GRANT CREATE ON SCHEMA public TO app_owner;
ALTER DEFAULT PRIVILEGES FOR ROLE app_owner GRANT ALL ON TABLES TO anon, authenticated, service_role, app_server, app_reader;
SET ROLE app_owner;
CREATE TABLE users (id text, plan text);
CREATE TABLE projects (owner_id text, title text);
CREATE TABLE exports (team_id text, is_public boolean);
INSERT INTO exports VALUES ('nobody', true), ('payer', false);
ALTER TABLE exports ENABLE ROW LEVEL SECURITY;
CREATE POLICY public_exports ON exports FOR SELECT USING (is_public);
RESET ROLE`

// manualSQL holds the manual's blocks of SQL that have not been run yet.
type manualSQL []string

func readManualSQL(t *testing.T) (blocks manualSQL) {
	pages, err := filepath.Glob("../docs/*.md")
	must(t, err)
	for _, page := range append(pages, "../README.md") {
		for _, match := range regexp.MustCompile("(?s)```sql\n(.*?)```").FindAllStringSubmatch(read(t, page), -1) {
			blocks = append(blocks, strings.ReplaceAll(match[1], "…", "secret"))
		}
	}
	return blocks
}

// run runs the blocks that hold some text, as the role that the manual has run them.
func (m *manualSQL) run(t *testing.T, conn *pgx.Conn, role, text string) {
	t.Helper()
	before := len(*m)
	*m = slices.DeleteFunc(*m, func(block string) bool {
		if !strings.Contains(block, text) {
			return false
		}
		if _, err := conn.Exec(t.Context(), "SET ROLE "+role+";"+block+"\n;RESET ROLE"); err != nil {
			t.Fatalf("as %s: %v\n%s", role, err, block)
		}
		return true
	})
	if len(*m) == before {
		t.Fatalf("the manual has no SQL with %q", text)
	}
}

func TestTheManualsSQLWorksUnderSupabasesRoles(t *testing.T) {
	// Roles belong to a whole server, so this test has its own.
	config, err := pgx.ParseConfig(pgtest.NewServer(t).URL())
	must(t, err)
	admin, err := pgx.ConnectConfig(t.Context(), config)
	must(t, err)
	_, err = admin.Exec(t.Context(), "CREATE DATABASE app")
	must(t, err)
	must(t, admin.Close(t.Context()))
	config.Database = "app"
	conn, err := pgx.ConnectConfig(t.Context(), config)
	must(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), hostSetUp)
	must(t, err)

	manual := readManualSQL(t)
	manual.run(t, conn, "NONE", "CREATE ROLE")
	p := pawltest.Start(t, func(c *service.Config) {
		c.DatabaseURL = fmt.Sprintf("host=%s port=%d dbname=app user=pawl password=secret sslmode=disable", config.Host, config.Port)
		c.Policy.Catalog = pawltest.Catalog(t, "{default_plan: free, plans: {pro: {prices: [price_pro], features: [export]}, free: {limits: {projects: 3}}}}")
	})
	p.Deliver(scenario.Snapshot{User: "payer", Price: "price_pro", At: scenario.Day(0), End: scenario.Day(30)}.Event("evt_1"))
	p.Settle()
	manual.run(t, conn, "pawl", "GRANT ")
	manual.run(t, conn, "app_owner", "CREATE POLICY")
	manual.run(t, conn, "app_server", "pawl.consume")
	manual.run(t, conn, "app_reader", "pawl.entitlement")
	manual.run(t, conn, "pawl", "")

	const (
		readExports = "SELECT string_agg(team_id, ' ' ORDER BY team_id) FROM exports"
		addExport   = "INSERT INTO exports VALUES ('nobody', true) RETURNING 'added'"
		refused     = "violates row-level security"
		everyCall   = `SELECT concat(pawl_api.has_feature('export'), pawl_api.has_feature('export'::varchar), pawl_api.has_feature(p_feature => 'export'),
			pawl_api.has_feature(feature => 'export'::text), pawl_api.has_feature(feature => 'export', owner_id => 'payer'))`
	)
	for _, c := range []struct{ role, user, query, want string }{
		{"anon", "", readExports, "^nobody$"},
		{"anon", "", addExport, refused},
		{"authenticated", "stranger", readExports, "^nobody$"},
		{"authenticated", "stranger", addExport, refused},
		{"authenticated", "stranger", everyCall, "^fffff$"},
		{"authenticated", "payer", readExports, "^nobody payer$"},
		{"authenticated", "payer", addExport, "^added$"},
		{"authenticated", "payer", everyCall, "^ttttt$"},
		{"service_role", "", readExports, "^nobody payer$"},
		{"app_owner", "", readExports, "^nobody payer$"},
	} {
		tx, err := conn.Begin(t.Context())
		must(t, err)
		_, err = tx.Exec(t.Context(), "SELECT set_config('role', $1, true), set_config('request.jwt.claims', $2, true)", c.role, `{"sub":"`+c.user+`"}`)
		must(t, err)
		var got string
		if err := tx.QueryRow(t.Context(), c.query).Scan(&got); err != nil {
			got = err.Error()
		}
		if !regexp.MustCompile(c.want).MatchString(got) {
			t.Errorf("%s %s: %s\ngot %s, want %s", c.role, c.user, c.query, got, c.want)
		}
		must(t, tx.Rollback(t.Context()))
	}
}
