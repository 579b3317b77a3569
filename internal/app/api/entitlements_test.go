package api_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

func grantUntil(p *pawltest.Pawl, user, plan string, until time.Time) {
	p.Must("PUT", "/v1/users/"+user+"/grants/"+plan, fmt.Sprintf(`{"plan":%q,"until":%q}`, plan, until.Format(time.RFC3339)))
}

func TestReadsThatShareAQueryAreNeverStale(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	var callers sync.WaitGroup
	for n := range 24 {
		user := fmt.Sprint("user_", n)
		grantUntil(p, user, "pro", time.Now().Add(time.Hour))
		callers.Go(func() {
			for version := int64(100); version < 120; version++ {
				// As another instance would, this commits without telling the reader.
				p.Exec(fmt.Sprintf("UPDATE pawl.users SET version = %d WHERE id = '%s'", version, user))
				if got := p.Entitlement(user); got.UserID != user || got.Version != version {
					t.Errorf("%s has version %d, and got version %d of %s", user, version, got.Version, got.UserID)
				}
			}
		})
		// Others keep a query about the same user under way.
		callers.Go(func() {
			for range 40 {
				p.Entitlement(user)
			}
		})
	}
	callers.Wait()
}

func TestADamagedRowFailsOnlyItsOwnReads(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	grantUntil(p, "ann", "pro", time.Now().Add(time.Hour))
	p.Exec("INSERT INTO pawl.users (id, phases) VALUES ('damaged', '[]')")
	var callers sync.WaitGroup
	for range 8 {
		for user, want := range map[string]int{"ann": http.StatusOK, "damaged": http.StatusInternalServerError} {
			callers.Go(func() {
				for range 20 {
					if got := p.Call("GET", "/v1/users/"+user+"/entitlement", "").Status; got != want {
						t.Errorf("%s: got %d, want %d", user, got, want)
						return
					}
				}
			})
		}
	}
	callers.Wait()
}

func TestTheETagFollowsTheClockToo(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	const path = "/v1/users/ann/entitlement"
	unknown := p.Get(path).Header.Get("ETag")
	grantUntil(p, "ann", "pro", time.Now().Add(time.Hour))
	grantUntil(p, "ann", "basic", time.Now().Add(2*time.Hour))
	first := p.Call("GET", path, "", "If-None-Match", unknown)
	first.Expect(t, http.StatusOK, "plan", `"pro"`)
	tag := first.Header.Get("ETag")
	for _, known := range []string{tag, "W/" + tag, unknown + ", " + tag} {
		if again := p.Call("GET", path, "", "If-None-Match", known); again.Status != http.StatusNotModified || again.Header.Get("ETag") != tag {
			t.Errorf("with %s: got %d and the tag %s", known, again.Status, again.Header.Get("ETag"))
		}
	}
	// Without a due time no sweep comes, so the version stays as it is.
	p.Exec("UPDATE pawl.users SET due_at = NULL; SELECT pawl.set_clock_ahead(5400)")
	p.Call("GET", path, "", "If-None-Match", tag).Expect(t, http.StatusOK, "plan", `"basic"`, "version", first.Get("version").Raw)
}

func TestReadsGoOnWhileWritersHoldEveryConnection(t *testing.T) {
	t.Parallel()
	config := pawltest.NewConfig(t)
	p := pawltest.Start(t, func(c *service.Config) { c.DatabaseURL = config.DatabaseURL + "&pool_max_conns=4" })
	grantUntil(p, "ann", "pro", time.Now().Add(time.Hour))
	lock, err := p.Pool.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var writers sync.WaitGroup
	defer writers.Wait()
	defer lock.Rollback(t.Context()) //nolint:errcheck // It only lets the writers go.
	if _, err := lock.Exec(t.Context(), "SELECT FROM pawl.users FOR UPDATE"); err != nil {
		t.Fatal(err)
	}
	for range 8 {
		writers.Go(func() { grantUntil(p, "ann", "basic", time.Now().Add(time.Hour)) })
	}
	pawltest.Eventually(t, "the writers to wait", func() bool {
		return p.Ask("SELECT count(*) >= 2 FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'") == "true"
	})
	p.Get("/v1/users/ann/entitlement").Expect(t, http.StatusOK, "plan", `"pro"`)
	p.Call("POST", "/v1/entitlements", `{"user_ids":["ann"]}`).Expect(t, http.StatusOK, "entitlements.0.plan", `"pro"`)
}
