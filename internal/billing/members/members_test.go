package members_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/erasure"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

const plans = `
default_plan: free
plans:
  pro:   {prices: [price_pro], features: [export], limits: {seats: 5}}
  basic: {prices: [price_basic], limits: {seats: 2}}
  solo:  {prices: [price_solo], features: [export]}
  free:  {limits: {projects: 3}}
`

// seated picks the members who have a seat out of a list.
const seated = "members.#(seated==true)#.user_id"

func withPlans(t *testing.T, plans string) func(*service.Config) {
	return func(c *service.Config) { c.Policy.Catalog = pawltest.Catalog(t, plans) }
}

// subscribe puts the team on a price from the given day on.
func subscribe(c *pawltest.Client, team, price string, day int) {
	c.Deliver(scenario.Snapshot{ID: "sub_" + team, Customer: "cus_" + team, User: team, Price: price, At: scenario.Day(day), End: scenario.Day(30)}.
		Event(fmt.Sprint("evt_", team, day)))
	c.Settle()
}

func put(c *pawltest.Client, team, user, body string) pawltest.Answer {
	return c.Call(http.MethodPut, "/v1/users/"+team+"/members/"+user, body)
}

func TestTeams(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t, withPlans(t, plans))
	const team = "[members.#.user_id,members.#.role,seats,seats_used]"

	t.Run("members come, change roles and go", func(t *testing.T) {
		c := p.For(t)
		subscribe(c, "acme", "price_basic", 0)
		put(c, "acme", "bo", `{"role": "editor"}`).Expect(t, http.StatusOK, "user_id", `"bo"`, "role", `"editor"`)
		put(c, "acme", "cy", ``).Expect(t, http.StatusConflict, "code", `"no_seat"`)
		put(c, "acme", "bo", `{}`).Expect(t, http.StatusOK, "role", `"editor"`)
		put(c, "acme", "acme", `{"role": "viewer"}`).Expect(t, http.StatusOK, "role", `"admin"`)
		c.Get("/v1/users/acme/members").Expect(t, http.StatusOK, team, `[["acme","bo"],["admin","editor"],2,2]`, "next", "null")

		c.Call(http.MethodDelete, "/v1/users/acme/members/acme", "").Expect(t, http.StatusConflict, "code", `"is_owner"`)
		for range 2 {
			c.Call(http.MethodDelete, "/v1/users/acme/members/bo", "").Expect(t, http.StatusNoContent)
		}
		put(c, "acme", "cy", ``).Expect(t, http.StatusOK, "role", `"member"`)
		c.Get("/v1/users/acme/members?limit=1").Expect(t, http.StatusOK, team, `[["acme"],["admin"],2,2]`, "next", `"acme"`)
		c.Get("/v1/users/acme/members?limit=1&after=acme").Expect(t, http.StatusOK, team, `[["cy"],["member"],2,2]`, "next", "null")
	})
	t.Run("callers at once get the free seats and no more", func(t *testing.T) {
		c := p.For(t)
		subscribe(c, "rush", "price_pro", 0)
		var admitted, refused atomic.Int64
		var callers sync.WaitGroup
		for n := range 40 {
			callers.Go(func() {
				switch put(c, "rush", fmt.Sprint("user", n), ``).Status {
				case http.StatusOK:
					admitted.Add(1)
				case http.StatusConflict:
					refused.Add(1)
				}
			})
		}
		callers.Wait()
		if admitted.Load() != 4 || refused.Load() != 36 {
			t.Errorf("%d were admitted and %d refused", admitted.Load(), refused.Load())
		}
	})
	t.Run("fewer seats unseat the newest, and members from SQL count", func(t *testing.T) {
		c := p.For(t)
		subscribe(c, "small", "price_pro", 0)
		put(c, "small", "bo", ``).Expect(t, http.StatusOK)
		p.Exec("INSERT INTO pawl.workspace_members (workspace_id, user_id) SELECT id, 'sql' || n FROM pawl.workspaces, generate_series(1, 4) n WHERE owner_id = 'small'")
		put(c, "small", "cy", ``).Expect(t, http.StatusConflict)
		subscribe(c, "small", "price_basic", 1)
		put(c, "small", "bo", `{"role": "editor"}`).Expect(t, http.StatusOK, "role", `"editor"`)
		c.Get("/v1/users/small/members").Expect(t, http.StatusOK, "[members.#,seats,seats_used]", "[6,2,6]", seated, `["bo","small"]`)
		put(c, "small", "sql4", `{"role": "editor"}`).Expect(t, http.StatusOK, "role", `"editor"`, "seated", "false")
		c.Must(http.MethodDelete, "/v1/users/small/members/bo", "")
		c.Get("/v1/users/small/members/sql1").Expect(t, http.StatusOK, "seated", "true")
		c.Call(http.MethodGet, "/v1/users/small/members/bo", "").Expect(t, http.StatusNotFound, "code", `"no_member"`)
	})
	t.Run("a member without a seat has nothing from the team", func(t *testing.T) {
		c := p.For(t)
		subscribe(c, "lapse", "price_pro", 0)
		put(c, "lapse", "fay", ``).Expect(t, http.StatusOK, "seated", "true")
		if got := readableBy(t, p, "fay"); got != "lapse" {
			t.Errorf("a member reads the reports of %q", got)
		}
		subscribe(c, "lapse", "price_solo", 1)
		c.Call(http.MethodGet, "/v1/users/lapse/entitlement", "", "Authorization", c.Bearer("fay")).Expect(t, http.StatusOK,
			"@ugly", `{"user_id":"lapse","has_access":false,"plan":null,"features":[],"limits":{},"add_ons":[],"seated":false}`)
		for user, want := range map[string]string{"fay": "", "lapse": "lapse"} {
			if got := readableBy(t, p, user); got != want {
				t.Errorf("%q reads the reports of %q", user, got)
			}
		}
	})
	t.Run("a plan without seats admits its owner alone", func(t *testing.T) {
		c := p.For(t)
		c.Get("/v1/users/solo/members").Expect(t, http.StatusOK, team, `[["solo"],["admin"],0,1]`)
		put(c, "solo", "bo", ``).Expect(t, http.StatusConflict, "code", `"no_seat"`)
		put(c, "solo", "solo", ``).Expect(t, http.StatusOK, "role", `"admin"`)
	})
	t.Run("bad input names its field and changes nothing", func(t *testing.T) {
		c := p.For(t)
		for body, field := range map[string]string{`{"role": 1}`: "role", `{"role": "a\u0000"}`: "role", `{"rule": "admin"}`: "rule"} {
			put(c, "typo", "typo", body).Expect(t, http.StatusBadRequest, "field", `"`+field+`"`)
		}
		put(c, "typo", strings.Repeat("x", 256), ``).Expect(t, http.StatusBadRequest, "field", `"member"`)
		c.Call(http.MethodGet, "/v1/users/typo/members?after=%ff", "").Expect(t, http.StatusBadRequest, "field", `"after"`)
		if got := p.Ask("SELECT count(*) FROM pawl.workspaces WHERE owner_id = 'typo'"); got != "0" {
			t.Error("a workspace was made")
		}
	})
	t.Run("a member has the team's access, and sees none of its billing", func(t *testing.T) {
		c := p.For(t)
		subscribe(c, "corp", "price_pro", 0)
		put(c, "corp", "dee", ``).Expect(t, http.StatusOK)
		read := func(user, path string) pawltest.Answer {
			return c.Call(http.MethodGet, "/v1/users/corp/"+path, "", "Authorization", c.Bearer(user))
		}
		read("dee", "entitlement").Expect(t, http.StatusOK,
			"@ugly", `{"user_id":"corp","has_access":true,"plan":"pro","features":["export"],"limits":{"seats":5},"add_ons":[],"seated":true}`)
		read("corp", "entitlement").Expect(t, http.StatusOK, "subscription_id", `"sub_corp"`)
		read("dee", "members").Expect(t, http.StatusForbidden)
		read("bo", "entitlement").Expect(t, http.StatusForbidden)

		for user, want := range map[string]string{"dee": "corp", "corp": "corp", "bo": "", "": ""} {
			if got := readableBy(t, p, user); got != want {
				t.Errorf("%q reads the reports of %q", user, got)
			}
		}
		c.Must(http.MethodDelete, "/v1/users/corp/members/dee", "")
		read("dee", "entitlement").Expect(t, http.StatusForbidden)
		if got := readableBy(t, p, "dee"); got != "" {
			t.Errorf("a former member reads the reports of %q", got)
		}
	})
	t.Run("erasure takes a user out of others' teams", func(t *testing.T) {
		c, q := p.For(t), db.New(p.Pool)
		put(c, "corp", "eve", ``).Expect(t, http.StatusOK)
		put(c, "eve", "eve", ``).Expect(t, http.StatusOK)
		id, err := erasure.Request(t.Context(), q, "eve")
		if err != nil {
			t.Fatal(err)
		}
		if progress, err := erasure.Await(t.Context(), q, id, pawltest.Patience); err != nil || progress.Removed != (erasure.Removed{Memberships: 1}) {
			t.Errorf("got %+v, %v", progress, err)
		}
		c.Get("/v1/users/corp/members").Expect(t, http.StatusOK, "members.#.user_id", `["corp"]`)
	})
	t.Run("entitlements are read in a batch, in the order given", func(t *testing.T) {
		c := p.For(t)
		read := func(ids string) pawltest.Answer {
			return c.Call(http.MethodPost, "/v1/entitlements", `{"user_ids": `+ids+`}`)
		}
		read(`["nobody", "corp", "acme", "corp"]`).Expect(t, http.StatusOK, "entitlements.#.plan", `["free","pro","basic","pro"]`,
			"entitlements.1", strings.TrimSpace(c.Get("/v1/users/corp/entitlement").Body))
		read(`[]`).Expect(t, http.StatusOK, "entitlements", `[]`)
		long := `"` + strings.Repeat("x", 255) + `",`
		read(`[`+strings.Repeat(long, 999)+`"corp"]`).Expect(t, http.StatusOK, "entitlements.999.plan", `"pro"`)
		for ids, field := range map[string]string{
			`null`: "user_ids", `"corp"`: "user_ids", `[` + strings.Repeat(`"a",`, 1000) + `"a"]`: "user_ids", `["a", ""]`: "user_ids.1", `["a", 7]`: "user_ids.1",
		} {
			read(ids).Expect(t, http.StatusBadRequest, "field", `"`+field+`"`)
		}
	})
}

// readableBy returns the owners whose rows a signed-in user sees through an application's policy.
func readableBy(t *testing.T, p *pawltest.Pawl, user string) (owners string) {
	t.Helper()
	tx, err := p.Pool.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer tx.Rollback(t.Context()) //nolint:errcheck // It only tidies up.
	_, err = tx.Exec(t.Context(), `
		CREATE ROLE team_reader;
		SELECT pawl.grant_api('team_reader');
		CREATE TABLE reports (owner_id) AS VALUES ('corp'), ('small'), ('lapse'), ('dee'), (NULL);
		ALTER TABLE reports ENABLE ROW LEVEL SECURITY;
		CREATE POLICY paid ON reports USING (pawl_api.has_feature(feature => 'export', owner_id => owner_id));
		GRANT SELECT ON reports TO team_reader;
		SET LOCAL ROLE team_reader;
		SET LOCAL request.jwt.claims = '{"sub": "`+user+`"}'`)
	if err == nil {
		err = tx.QueryRow(t.Context(), "SELECT coalesce(string_agg(coalesce(owner_id, 'null'), ' '), '') FROM reports").Scan(&owners)
	}
	if err != nil {
		t.Fatal(err)
	}
	return owners
}

func TestAWorkspaceThatAMemberBroughtFollowsThePlans(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t, withPlans(t, "{default_plan: free, plans: {free: {limits: {projects: 3}}}}"))
	var callers sync.WaitGroup
	for n := range 8 {
		callers.Go(func() { put(p.Client, "new", fmt.Sprint("user", n), ``).Expect(t, http.StatusOK) })
	}
	callers.Wait()
	p.Get("/v1/users/new/members").Expect(t, http.StatusOK, "[seats,seats_used]", "[null,9]")
	p.Get("/v1/changes").Expect(t, http.StatusOK, "changes", "[]")
	const workspace = "SELECT concat_ws(' ', limits, role) FROM pawl.workspaces JOIN pawl.workspace_members ON workspace_id = id AND user_id = owner_id"
	if got := p.Ask(workspace); got != `{"projects": 3} admin` {
		t.Errorf("got %s", got)
	}

	p.Stop()
	p = pawltest.Start(t, pawltest.Like(p), withPlans(t, "{default_plan: free, plans: {free: {limits: {projects: 4}}}}"))
	if p.Settle(); p.Ask(workspace) != `{"projects": 4} admin` {
		t.Errorf("after a change of plans: %s", p.Ask(workspace))
	}
}
