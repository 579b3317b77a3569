package main

import (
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
