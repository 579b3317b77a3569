package sandbox_test

import (
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

// A tab is a page as a browser holds it.
type tab struct {
	f       fixture
	address string
	body    string
}

var hiddenField = regexp.MustCompile(`<input type="hidden" name="(view|shown)" value="([^"]*)">`)

func (f fixture) open(address string) tab { return tab{f: f, address: address}.send(nil) }

// press sends fields, written as a query, with the hidden ones of the page. It returns the page that follows.
func (t tab) press(fields string) tab {
	form := stripesim.Must(url.ParseQuery(fields))
	for _, field := range hiddenField.FindAllStringSubmatch(t.body, -1) {
		form.Set(field[1], html.UnescapeString(field[2]))
	}
	return t.send(form)
}

func (t tab) send(form url.Values) tab {
	request := stripesim.Must(http.NewRequest(http.MethodGet, t.address, nil))
	if form != nil {
		request = stripesim.Must(http.NewRequest(http.MethodPost, t.address, strings.NewReader(form.Encode())))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	}
	response, err := t.f.HTTP.Do(request)
	if err != nil {
		t.f.t.Error(err)
		return t
	}
	defer response.Body.Close()
	return tab{t.f, response.Request.URL.String(), string(stripesim.Must(io.ReadAll(response.Body)))}
}

func (t tab) shows(text string) tab {
	t.f.t.Helper()
	if _, main, _ := strings.Cut(t.body, "<main>"); !strings.Contains(html.UnescapeString(main), text) {
		t.f.t.Errorf("the page does not show %q:\n%s", text, main)
	}
	return t
}

func (f fixture) charged(want string) {
	f.t.Helper()
	var amounts []string
	for _, charge := range f.box.Stripe.Charges() {
		if charge.Status == stripesim.ChargeSucceeded {
			amounts = append(amounts, stripesim.Dollars(charge.Amount))
		}
	}
	if got := strings.Join(amounts, " "); got != want {
		f.t.Errorf("the charges are %s, want %s", got, want)
	}
}

func (f fixture) checkout(user, plan string) tab {
	order := fmt.Sprintf(`{"user_id":%q,"plan":%q,"success_url":%q}`, user, plan, f.box.PageURL())
	return f.open(f.Must(http.MethodPost, "/v1/checkout", order).Get("url").Str)
}

func TestAPageChargesWhatItShowed(t *testing.T) {
	t.Parallel()
	f := start(t)
	f.run("subscribe ann basic")
	bought := f.box.Stripe.Subscriptions()[0]
	portal := f.open(f.Must(http.MethodPost, "/v1/portal", `{"user_id":"ann"}`).Get("url").Str)
	propose := func(seats string) tab {
		return portal.press("price=price_team_monthly&quantity=" + seats + "&update=" + bought.ID)
	}

	small := propose("1").shows("Due today: $20.00")
	large := propose("12").shows("To 12 × Team")
	f.Must(http.MethodPost, "/v1/sim/advance", `{"seconds":3000}`)
	small.press("confirm=yes").shows("1 × Team")
	small.press("confirm=yes").shows("1 × Team")
	f.charged("$30.00 $20.00")
	large.press("confirm=yes").shows("out of date").shows("From 1 × Team")
	f.charged("$30.00 $20.00")

	f.run("fail ann", "advance 32")
	debt := f.open(portal.address).shows("Due today: $50.00")
	debt.press("card=good").shows("Team (active)")
	f.charged("$30.00 $20.00 $50.00")

	f.run("cancel ann")
	stripesim.Must(f.box.Stripe.GrantCredit(bought.Customer, 1000))
	order := f.checkout("ann", "basic").shows("Due today: $20.00")
	stripesim.Must(f.box.Stripe.GrantCredit(bought.Customer, -400))
	order.press("card=good").shows("out of date").shows("Due today: $24.00").press("card=good")
	f.charged("$30.00 $20.00 $50.00 $24.00")
}

func TestADoubleClickRunsAControlOnce(t *testing.T) {
	t.Parallel()
	f := start(t)
	for _, step := range [][2]string{
		{"control=subscribe&user_id=ann&price=team_yearly&quantity=1", "ann subscribed to team"},
		{"control=advance&days=31", "It is now"},
		{"control=advance&days=31", "It is now"},
		{"control=refund&user_id=ann", "of $500.00, was refunded"},
	} {
		page := f.open(f.box.PageURL())
		var clicks sync.WaitGroup
		for range 2 {
			clicks.Go(func() { page.press(step[0]).shows(step[1]) })
		}
		clicks.Wait()
	}
	if days := f.box.Stripe.Ahead() / (24 * time.Hour); days != 62 {
		t.Errorf("two double clicks on 31 days moved the clock by %d", days)
	}
}

func TestPricesFollowThePlans(t *testing.T) {
	t.Parallel()
	f := start(t)
	offers := func(want string) {
		t.Helper()
		if got := f.Get("/v1/plans").Get("plans.#.prices.0.unit_amount").Raw; got != want {
			t.Errorf("the plans cost %s, want %s", got, want)
		}
	}
	offers("[5000,4000,3000,2000]")
	f.run("subscribe ann basic")
	stale := f.checkout("bob", "team").shows("Due today: $50.00")

	edited := pawltest.Catalog(t, `
resets: {exports: month}
plans:
  basic:
    prices: [price_basic]
    limits: {exports: 2}
    overage: {exports: {price: extra_exports, max: 100}}
  team: {prices: [team_yearly, team_monthly], hidden_prices: [team_2024]}
add_ons:
  pack: {prices: [credit_pack], one_time: forever, per_unit: {credits: 1000}}
`)
	if _, _, err := policy.Store(t.Context(), f.pool, policy.Settings{Catalog: edited}); err != nil {
		t.Fatal(err)
	}
	offers("[2000,10000]")
	stale.press("card=good").shows("expired")
	f.Must(http.MethodPost, "/v1/sim/subscribe", `{"user_id":"cy","price":"team_2024"}`)
	f.has("cy", "team active")
	f.run("subscribe cy pack", "subscribe cy pack", "cancel cy", "advance 32")
	f.charged("$30.00 $8.00 $5.00 $5.00 $30.00") // Ann keeps her price.
	if metered := f.box.Stripe.Price("price_extra_exports"); metered.Meter == "" || metered.LookupKey != "extra_exports" {
		t.Errorf("the price of overage is %+v", metered)
	}
}
