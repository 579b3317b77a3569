package migrations_test

import (
	"slices"
	"testing"

	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/released"
	"github.com/pawl/pawl/migrations"
)

// The application has given signed-in users some of Pawl's objects, and taken one function of the API from them.
// Its host hands every new object to PostgREST's roles.
const application = `
DO $$ BEGIN CREATE ROLE anon; EXCEPTION WHEN duplicate_object OR unique_violation THEN END $$;
DO $$ BEGIN CREATE ROLE authenticated; EXCEPTION WHEN duplicate_object OR unique_violation THEN END $$;
SELECT pawl.grant_api('authenticated');
REVOKE EXECUTE ON FUNCTION pawl_api.delete_task FROM authenticated;
GRANT USAGE ON SCHEMA pawl, pawl_api TO authenticated, anon;
GRANT SELECT ON pawl.entitlements, pawl.workspace_members TO authenticated WITH GRANT OPTION;
GRANT SELECT (id) ON pawl.workspaces TO anon;
GRANT SELECT ON pawl.plans TO PUBLIC;
GRANT EXECUTE ON FUNCTION pawl.entitlement(text) TO authenticated;
ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO anon, authenticated;
ALTER DEFAULT PRIVILEGES GRANT ALL ON SEQUENCES TO anon, authenticated;
ALTER DEFAULT PRIVILEGES GRANT ALL ON FUNCTIONS TO anon, authenticated;`

// The application also counts uses, and has bound a view to the function that does it.
const countingApplication = `
GRANT EXECUTE ON FUNCTION pawl.consume TO authenticated WITH GRANT OPTION;
CREATE VIEW public.counted AS SELECT * FROM pawl.consume('counter', (SELECT min(name) FROM pawl.limit_names WHERE name <> 'seats'), 0);`

// It lists what roles other than the owner hold. PUBLIC may run a function unless its migration says otherwise, so that is left out.
const listPrivileges = `
SELECT ARRAY(
    SELECT concat_ws(' ', grantee::regrole, privilege_type, name, CASE WHEN is_grantable THEN 'and may grant it' END) COLLATE "C"
    FROM (SELECT oid, nspname::text, nspacl FROM pg_namespace
          UNION ALL SELECT relnamespace, oid::regclass::text, relacl FROM pg_class
          UNION ALL SELECT relnamespace, c.oid::regclass || '.' || attname, attacl FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
          UNION ALL SELECT pronamespace, oid::regprocedure::text, proacl FROM pg_proc) objects (schema, name, acl), aclexplode(acl)
    WHERE schema IN ('pawl'::regnamespace, 'pawl_api'::regnamespace) AND grantee <> grantor
      AND NOT (grantee = 0 AND name LIKE 'pawl.%(%')
    ORDER BY 1)`

func TestAnUpgradeKeepsTheApplicationsPrivileges(t *testing.T) {
	for _, release := range released.All() {
		pool := dbtest.Open(t, release.NewDatabase(t))
		privileges := func() (all []string) {
			if err := pool.QueryRow(t.Context(), listPrivileges).Scan(&all); err != nil {
				t.Fatal(err)
			}
			return all
		}
		if _, err := pool.Exec(t.Context(), application); err != nil {
			t.Fatal(err)
		}
		want := append(privileges(), "authenticated EXECUTE pawl_api.has_feature(pawl_api.feature_name)")
		if release == released.First {
			want = append(want, "authenticated EXECUTE pawl_api.has_feature(text,text)")
		} else {
			if _, err := pool.Exec(t.Context(), countingApplication); err != nil {
				t.Fatal(err)
			}
			want = append(want,
				"authenticated EXECUTE pawl.consume(text,text,bigint,text,boolean,text) and may grant it",
				"authenticated EXECUTE pawl.consume_4(text,text,bigint,text) and may grant it")
		}
		slices.Sort(want)

		if _, err := migrations.Up(t.Context(), pool); err != nil {
			t.Fatal(err)
		}
		if got := privileges(); !slices.Equal(got, want) {
			t.Errorf("from %s, the privileges are\n%q, want\n%q", release, got, want)
		}
		if release == released.First {
			continue
		}
		if _, err := pool.Exec(t.Context(), "SELECT allowed FROM public.counted"); err != nil {
			t.Errorf("from %s, the application's view fails: %v", release, err)
		}
	}
}
