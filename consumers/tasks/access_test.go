package tasks_test

import (
	"strings"
	"testing"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

// Each takes the id of u1's Monday, and gives the action when its owner calls.
var dayFunctions = []struct{ call, action string }{
	{"switch_task(p_day_id => $1, p_name => 'Mail')", "started"},
	{"insert_task(p_day_id => $1, p_name => 'Call', p_started_at => '2025-03-03 10:00Z', p_ended_at => '2025-03-03 11:00Z')", "inserted"},
	{"delete_task(p_day_id => $1, p_started_at => '2025-03-03 11:00Z', p_ended_at => '2025-03-03 12:00Z')", "deleted"},
	{"clock_out(p_day_id => $1)", "clocked_out"},
}

func TestOnlyTheOwnerChangesADay(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.send(switchTo(monday, "Review", "9h"))
	day, before := f.dayID("u1", monday), f.everything()

	const clockInCall = "SELECT pawl_api.clock_in(p_day => '2025-03-03')->>'day_id'"
	for nobody, want := range map[caller]string{
		{"anon", `{"role": "anon"}`}:                   denied,
		{"anon", signedIn("u1").claims}:                denied,
		{"authenticated", ""}:                          "UNAUTHORIZED",
		{"authenticated", `{"role": "authenticated"}`}: "UNAUTHORIZED",
		signedIn(""):                       "UNAUTHORIZED",
		signedIn(strings.Repeat("u", 256)): "UNAUTHORIZED",
	} {
		f.expect(want, nobody, clockInCall)
		for _, fn := range dayFunctions {
			f.expect(want, nobody, "SELECT pawl_api."+fn.call+"::text", day)
		}
	}
	for _, fn := range dayFunctions {
		f.expect("NO_WORK_DAY", signedIn("u2"), "SELECT pawl_api."+fn.call+"::text", day)
	}
	f.equal(f.everything(), before...)

	// Having a day of the same date gives no way into another's.
	f.equal([]string{f.answer(signedIn("u2"), clockInCall)}, f.dayID("u2", monday))
	f.expect(day, signedIn("u1"), clockInCall)
	for _, fn := range dayFunctions {
		f.expect("NO_WORK_DAY", signedIn("u2"), "SELECT pawl_api."+fn.call+"::text", day)
		f.expect(fn.action, signedIn("u1"), "SELECT pawl_api."+fn.call+"->>'action'", day)
	}
	f.expect("Review Call Review Mail", signedIn("u1"), "SELECT string_agg(task, ' ' ORDER BY started_at) FROM pawl_api.work_entries")
}

func TestDirectArgumentsAreChecked(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.send(switchTo(monday, "Review", "9h"))
	day, before := "'"+f.dayID("u1", monday)+"'", f.everything()
	for call, want := range map[string]string{
		"switch_task(NULL, 'Mail')":                            "NO_WORK_DAY",
		"switch_task(" + day + ", NULL)":                       "TASK_NAME_REQUIRED",
		"switch_task(" + day + ", repeat('x', 501))":           "TASK_NAME_TOO_LONG",
		"switch_task(" + day + ", 'Mail', '')":                 "INVALID_REQUEST_ID",
		"clock_out(" + day + ", repeat('x', 256))":             "INVALID_REQUEST_ID",
		"clock_in(NULL)":                                       "INVALID_RANGE",
		"clock_in('infinity')":                                 "INVALID_RANGE",
		"delete_task(" + day + ", NULL, now())":                "INVALID_RANGE",
		"insert_task(" + day + ", 'Mail', now(), NULL)":        "INVALID_RANGE",
		"insert_task(" + day + ", 'Mail', '-infinity', now())": "INVALID_RANGE",
		"insert_task(" + day + ", 'Mail', now(), 'infinity')":  "INVALID_RANGE",
	} {
		f.expect(want, signedIn("u1"), "SELECT pawl_api."+call+"::text")
	}
	f.equal(f.everything(), before...)
}

func TestUsersReadTheirOwnRowsAndWriteNone(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	other := switchTo(monday, "Secret", "9h")
	other.UserID = "u2"
	f.send(switchTo(monday, "Review", "9h"), other)

	check := func() {
		for _, view := range []string{"work_days", "work_entries", "task_suggestions"} {
			read := "SELECT coalesce(string_agg(user_id, ' '), '') FROM pawl_api." + view
			f.expect("u1", signedIn("u1"), read)
			f.expect("", signedIn("u3"), read)
			f.expect("", caller{"authenticated", ""}, read)
			f.expect(denied, signedIn("u1"), "SELECT user_id FROM pawl."+view)
			for _, write := range []string{
				"UPDATE pawl_api." + view + " SET user_id = 'u1'", "DELETE FROM pawl_api." + view,
				"INSERT INTO pawl_api." + view + " (user_id) VALUES ('u1')",
			} {
				f.expect(denied, signedIn("u1"), write+" RETURNING 'written'")
			}
		}
	}
	check()
	f.expect(denied, caller{"anon", ""}, "SELECT user_id FROM pawl_api.work_days")

	// What Supabase's guide to exposing a schema has people run.
	f.exec("GRANT USAGE ON SCHEMA pawl_api TO anon; GRANT ALL ON ALL TABLES IN SCHEMA pawl_api TO anon, authenticated")
	check()
	f.expect(denied, caller{"anon", ""}, "SELECT user_id FROM pawl_api.work_days")
}

// This reads the catalog, so it also covers what a later migration adds.
func TestPrivileges(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.equal(f.lines(`SELECT oid::regclass::text FROM pg_class
		WHERE relnamespace = 'pawl'::regnamespace AND relkind = 'r' AND NOT relrowsecurity`))
	f.equal(f.lines(`
		SELECT concat_ws(' ', role, privilege, oid::regclass) COLLATE "C"
		FROM pg_class, unnest('{anon,authenticated}'::text[]) role, unnest('{SELECT,INSERT,UPDATE,DELETE,TRUNCATE}'::text[]) privilege
		WHERE relnamespace IN ('pawl'::regnamespace, 'pawl_api'::regnamespace) AND relkind IN ('r', 'v')
		  AND has_table_privilege(role, oid, privilege) ORDER BY 1`),
		"authenticated SELECT pawl.task_suggestions", "authenticated SELECT pawl.work_days", "authenticated SELECT pawl.work_entries",
		"authenticated SELECT pawl_api.task_suggestions", "authenticated SELECT pawl_api.work_days", "authenticated SELECT pawl_api.work_entries")
	f.equal(f.lines(`SELECT oid::regproc::text FROM pg_proc WHERE pronamespace = 'pawl_api'::regnamespace
		AND (has_function_privilege('anon', oid, 'EXECUTE') OR NOT prosecdef OR proconfig IS DISTINCT FROM ARRAY['search_path=""'])`))
	f.equal(f.lines(`SELECT oid::regproc::text FROM pg_proc WHERE pronamespace = 'pawl'::regnamespace
		AND proname ~ 'task|work|grant' AND proname !~ 'workspace' AND has_function_privilege('authenticated', oid, 'EXECUTE')`))
	f.expect(denied, signedIn("u1"), "SELECT pawl.erase_task_history('u2')::text")
}

func TestARoleCreatedAfterTheMigration(t *testing.T) {
	t.Parallel()
	f := fixture{t, dbtest.New(t)}
	f.exec(createRole(`"web user"`))
	late := caller{"web user", signedIn("u1").claims}
	const call = "SELECT pawl_api.clock_in('2025-03-03')->>'action'"
	f.expect(denied, late, call)
	f.exec(`SELECT pawl.grant_api('"web user"')`)
	f.expect("clocked_in", late, call)
	f.expect("u1", late, "SELECT user_id FROM pawl_api.work_days")
}

func TestEntitlementInAnApplicationsPolicy(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	catalog := pawltest.Catalog(t, "plans: {pro: {prices: [price_pro], features: [export, read]}, free: {features: [read]}}\ndefault_plan: free")
	_, _, err := policy.Store(t.Context(), f.pool, policy.Settings{Livemode: new(false), Catalog: catalog})
	f.must(err)
	paidUntil := func(user string, day int) []byte {
		return scenario.Snapshot{ID: "sub_" + user, Customer: "cus_" + user, User: user, Price: "price_pro", At: scenario.Day(day - 30), End: scenario.Day(day)}.Event("evt_" + user)
	}
	_, err = billing.New(billing.Config{Pool: f.pool}).ApplyEvents(t.Context(), store.SourceWebhook, [][]byte{paidUntil("paying", 30), paidUntil("lapsed", -10000)})
	f.must(err)
	f.exec(`
		CREATE TABLE reports AS VALUES ('export'), ('read'), ('paid'), (NULL);
		ALTER TABLE reports ENABLE ROW LEVEL SECURITY;
		CREATE POLICY by_feature ON reports TO authenticated USING (pawl_api.has_feature(column1));
		CREATE POLICY by_access ON reports TO authenticated
			USING (column1 = 'paid' AND (SELECT has_access FROM pawl_api.my_entitlement()))`)

	for as, want := range map[caller]struct{ entitlement, reports string }{
		signedIn("paying"):    {"paying pro t", "export paid read"},
		signedIn("lapsed"):    {"lapsed free f", "read"},
		signedIn("unknown"):   {"unknown free f", "read"},
		{"authenticated", ""}: {"", ""},
		{"anon", ""}:          {denied, ""},
	} {
		f.expect(want.entitlement, as, "SELECT concat_ws(' ', user_id, plan, has_access) FROM pawl_api.my_entitlement()")
		f.expect(want.reports, as, "SELECT coalesce(string_agg(column1, ' ' ORDER BY column1), '') FROM reports")
	}
	f.expect("false", caller{"authenticated", ""}, "SELECT pawl_api.has_feature('read')::text")
	f.expect(denied, signedIn("lapsed"), "SELECT plan FROM pawl.entitlement('paying')")
}
