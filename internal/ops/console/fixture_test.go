package console_test

import (
	"encoding/base64"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/app/notify"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/receiver"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

const (
	markup      = `<img src=x onerror=alert(1)>`
	viewerToken = "only-looks"
	plans       = `
default_plan: free
plans:
  pro: {title: Pro, prices: [price_pro, price_year], features: [export], limits: {exports: 500, seats: 5}}
  basic: {title: Basic, prices: [price_basic], limits: {exports: 50, seats: 1}}
  free: {limits: {exports: 5, seats: 1}}
add_ons:
  boost: {title: Boost, prices: [price_boost], per_unit: {exports: 100}}`
)

// A desk is a Pawl with a simulated Stripe account, and an application that takes its notices.
type desk struct {
	*pawltest.Pawl
	stripe      *stripesim.Account
	server      *stripesim.Server
	application *receiver.Receiver
}

func newDesk(t *testing.T) desk {
	account := stripesim.New(stripesim.Config{Start: time.Now().AddDate(0, 0, -70)})
	account.AddPrice(stripesim.Price{ID: "price_pro", Amount: 2900, Currencies: map[string]int64{"eur": 2700}})
	account.AddPrice(stripesim.Price{ID: "price_basic", Amount: 900})
	account.AddPrice(stripesim.Price{ID: "price_year", Amount: 29000, Interval: stripesim.Yearly})
	account.AddPrice(stripesim.Price{ID: "price_boost", Amount: 500})
	account.AddCoupon(stripesim.Coupon{ID: "FREE", PercentOff: 100, Duration: stripesim.Once})
	server, application := stripesim.Must(stripesim.Listen(account)), stripesim.Must(receiver.Start())
	t.Cleanup(server.Close)
	t.Cleanup(application.Stop)
	return desk{pawltest.Start(t, func(c *service.Config) {
		c.StripeKey, c.StripeURL, c.Auth.ViewerToken, c.Policy.Catalog = account.APIKey(), server.URL, viewerToken, pawltest.Catalog(t, plans)
		c.Notify = notify.Config{URLs: []string{application.URL()}, Secrets: []string{receiver.Secret}}
	}), account, server, application}
}

// subscribe starts sub_NAME for a new customer, NAME@example.com. With no user, nothing names its owner.
func (d desk) subscribe(name, user, price string) {
	customer := d.stripe.AddCustomer(stripesim.Customer{ID: "cus_" + name, Email: name + "@example.com"})
	order := stripesim.Order{ID: "sub_" + name, Customer: customer.ID, Price: price}
	if user != "" {
		order.Metadata = stripesim.Metadata{"user_id": user}
	}
	stripesim.Must(d.stripe.Subscribe(order))
}

// catchUp lets Stripe bill until an hour ago, and delivers its events.
func (d desk) catchUp() {
	d.stripe.Advance(time.Since(d.stripe.Now()) - time.Hour)
	d.stripe.RunDue()
	d.deliver()
}

func (d desk) latestCharge(subscription string) string {
	return d.stripe.Invoice(d.stripe.Subscription(subscription).LatestInvoice).Charge
}

func (d desk) deliver() {
	for _, event := range d.stripe.TakeEvents() {
		d.Deliver(event.Payload())
	}
	d.Settle()
}

// newTickets returns a desk with one case for each action:
//   - user_42 has paid for three months, and had part of one refunded;
//   - sub_unowned names no user;
//   - user_twice pays for sub_first and sub_second;
//   - sub_lost's events never came;
//   - dead letter 1 is mended by a retry, and dead letter 2 by none.
func newTickets(t *testing.T) desk {
	d := newDesk(t)
	d.subscribe("buyer", "user_42", "price_pro")
	d.catchUp()
	stripesim.Must(d.stripe.Refund(d.latestCharge("sub_buyer"), 1000))
	d.subscribe("unowned", "", "price_basic")
	d.subscribe("first", "user_twice", "price_pro")
	d.subscribe("second", "user_twice", "price_pro")
	d.deliver()
	d.subscribe("lost", "user_lost", "price_pro")
	d.stripe.TakeEvents()
	d.stripe.Advance(time.Minute)

	d.Exec("ALTER TABLE pawl.users ADD CONSTRAINT obstacle CHECK (id <> 'user_1_3') NOT VALID")
	d.Play(scenario.Named("failure-after-cancellation").Copy("3").Steps[0])
	d.Exec("ALTER TABLE pawl.users DROP CONSTRAINT obstacle")
	d.Play(scenario.Step{Event: pawltest.Event("evt_"+markup, "invoice.paid", 1790812800, `"`+markup+`"`)})
	return d
}

func basic(password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte("support:"+password))
}

// open asks for a page as the operator, and checks its status and that it shows each of the texts.
func open(t *testing.T, p *pawltest.Pawl, path string, status int, texts ...string) pawltest.Answer {
	t.Helper()
	page := p.Call(http.MethodGet, path, "", "Authorization", basic(pawltest.AdminToken))
	shows(t, page, status, texts...)
	return page
}

func shows(t *testing.T, page pawltest.Answer, status int, texts ...string) {
	t.Helper()
	for _, text := range append(texts, "") {
		if page.Status != status || !strings.Contains(html.UnescapeString(page.Body), text) || strings.Contains(page.Body, markup) {
			t.Fatalf("want %d and %q, as text; got %d and:\n%s", status, text, page.Status, page.Body)
		}
	}
}

// A confirmation is an action's form, as a browser would send it from the preview.
type confirmation struct {
	p      *pawltest.Pawl
	path   string
	values url.Values
}

var (
	inputField  = regexp.MustCompile(`<input [^>]*?name="(.*?)" value="(.*?)"`)
	choiceField = regexp.MustCompile(`<select [^>]*?name="(.*?)".*?value="([^"]*)" selected`)
)

// preview opens an action's preview, such as "link?id=sub_1&user=u", and checks that it shows each of the texts.
func preview(t *testing.T, p *pawltest.Pawl, action string, texts ...string) confirmation {
	t.Helper()
	page := open(t, p, "/console/actions/"+action+"&preview=1", http.StatusOK, append(texts, "Confirm")...)
	name, _, _ := strings.Cut(action, "?")
	c := confirmation{p, "/console/actions/" + name, url.Values{}}
	_, form, _ := strings.Cut(page.Body, `<form class="action`)
	for _, kind := range []*regexp.Regexp{inputField, choiceField} {
		for _, field := range kind.FindAllStringSubmatch(form, -1) {
			c.values.Add(field[1], html.UnescapeString(field[2]))
		}
	}
	return c
}

// submit confirms, and follows the redirect.
func (c confirmation) submit(headers ...string) pawltest.Answer {
	usual := []string{"Authorization", basic(pawltest.AdminToken), "Content-Type", "application/x-www-form-urlencoded"}
	return c.p.Call(http.MethodPost, c.path, c.values.Encode(), append(usual, headers...)...)
}
