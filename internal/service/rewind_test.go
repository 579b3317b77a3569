package service_test

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/app/notify"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/receiver"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

// backUp stops Pawl and copies its database. goBack puts the copy in the database's place, whoever is connected.
func backUp(t *testing.T, p *pawltest.Pawl) (goBack func()) {
	t.Helper()
	p.Stop()
	p.Pool.Reset()
	address, err := url.Parse(p.Config.DatabaseURL)
	check(t, err)
	name := strings.TrimPrefix(address.Path, "/")
	address.Path = "postgres"
	admin := dbtest.Open(t, address.String())
	exec := func(statement string) {
		_, err := admin.Exec(t.Context(), strings.ReplaceAll(statement, "$db", name))
		check(t, err)
	}
	exec("CREATE DATABASE $db_copy TEMPLATE $db")
	return func() {
		exec("DROP DATABASE $db WITH (FORCE)")
		exec("ALTER DATABASE $db_copy RENAME TO $db")
	}
}

func awaitView(t *testing.T, app *receiver.Receiver, want string, users ...string) {
	t.Helper()
	pawltest.Eventually(t, fmt.Sprint("the application to have ", want, " for ", users), func() bool {
		view := app.View()
		var got []string
		for _, user := range users {
			got = append(got, view[user].Get("has_access").Raw)
		}
		return strings.Join(got, " ") == want
	})
}

func awaitRewound(t *testing.T, p *pawltest.Pawl) (since time.Time) {
	t.Helper()
	pawltest.Eventually(t, "the concern", func() bool {
		since = p.Call("GET", "/v1/status", "").Get(`concern_details.#(kind=="rewound").since`).Time()
		return !since.IsZero()
	})
	return since
}

func TestTheApplicationEndsRightWhenTheDatabaseGoesBackUnderARunningPawl(t *testing.T) {
	t.Parallel()
	app, err := receiver.Start()
	check(t, err)
	t.Cleanup(app.Stop)
	const gift = `{"plan":"pro","until":"2040-01-01T00:00:00Z"}`
	p := pawltest.Start(t, func(c *service.Config) {
		c.Notify = notify.Config{URLs: []string{app.URL()}, Secrets: []string{receiver.Secret}}
	})
	p.Must("PUT", "/v1/users/ann/grants/gift", gift)
	p.Must("PUT", "/v1/users/bob/grants/gift", gift)
	p.Must("PUT", "/v1/users/eve/grants/gift", gift)
	p.Deliver(scenario.Snapshot{User: "dan", At: scenario.Day(0), End: scenario.Day(30)}.Event("evt_dan"))
	p.Settle()
	stopped := time.Now()
	goBack := backUp(t, p)
	backedUp := time.Now()

	p = pawltest.Start(t, pawltest.Like(p))
	for year := 2041; year < 2044; year++ {
		p.Must("PUT", "/v1/users/ann/grants/gift", strings.Replace(gift, "2040", fmt.Sprint(year), 1))
	}
	p.Must("DELETE", "/v1/users/bob/grants/gift", "")
	p.Must("PUT", "/v1/users/cat/grants/gift", gift)
	p.Deliver(scenario.Invoice{Type: "payment_failed", At: scenario.Day(30), End: scenario.Day(60)}.Event("evt_failed"))
	awaitView(t, app, "true false true", "ann", "bob", "cat")
	pawltest.Eventually(t, "the email", func() bool { return len(app.Distinct("payment.failed")) == 1 })
	cursor := p.Get("/v1/changes?after=latest").Get("next").Str
	if status := p.Settle(); status.Get("concern_details.#").Int() > 0 {
		t.Fatalf("a restart alone raises %s", status.Body)
	}
	const evesVersion = "SELECT version FROM pawl.entitlements WHERE user_id = 'eve'"
	eve := p.Ask(evesVersion)

	goBack()
	p.Pool.Reset()
	pawltest.Eventually(t, "ann to lose her gift", func() bool { return p.Call("DELETE", "/v1/users/ann/grants/gift", "").Status/100 == 2 })
	if since := awaitRewound(t, p); since.Before(stopped) || since.After(backedUp) {
		t.Errorf("things must be redone since %s, but the backup was taken at %s", since, backedUp)
	}
	// Bob's gift is back, and Cat's is gone along with her row.
	awaitView(t, app, "false true false true", "ann", "bob", "cat", "dan")
	pawltest.Eventually(t, "the failure to be told again", func() bool {
		return p.Ask("SELECT count(*) FROM pawl.notices WHERE type = 'payment.failed' AND state = 'delivered'") == "1"
	})
	if emails := len(app.Distinct("payment.failed")); emails != 1 {
		t.Errorf("dan got %d emails", emails)
	}
	if p.Ask(evesVersion) != eve {
		t.Error("eve lost nothing, and was told again")
	}
	p.Call("GET", "/v1/changes?after="+cursor, "").Expect(t, http.StatusGone)
}

func TestARewindThatChangesNoEntitlementIsNoticedAndThePlansReturn(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	goBack := backUp(t, p)
	p = pawltest.Start(t, pawltest.Like(p), func(c *service.Config) {
		c.Policy.Catalog = pawltest.Catalog(t, "plans: {max: {prices: [price_max]}}")
		c.SleepAfter = time.Second
	})
	pawltest.Eventually(t, "Pawl to sleep", func() bool { return p.Metric("pawl_asleep") == 1 })
	goBack()
	p.Pool.Reset()
	awaitRewound(t, p)
	pawltest.Eventually(t, "the plans", func() bool { return p.Ask("SELECT string_agg(name, ' ') FROM pawl.plans") == "max" })
}
