//go:build browser

package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/browsertest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

// lowestContrast is the lowest contrast ratio, as WCAG defines it, between any text on the page and what is behind it.
const lowestContrast = `Math.min(...[...document.querySelectorAll("body :not(svg, svg *, script)")]
	.filter(e => e.checkVisibility() && [...e.childNodes].some(n => n.nodeType == Node.TEXT_NODE && n.data.trim())).map(e => {
		const canvas = new OffscreenCanvas(1, 1).getContext("2d");
		const paint = color => {
			canvas.fillStyle = color;
			canvas.fillRect(0, 0, 1, 1);
			const [r, g, b] = [...canvas.getImageData(0, 0, 1, 1).data].map(v => v / 255).map(v => v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4);
			return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
		};
		const behind = e => (e.parentElement && behind(e.parentElement), paint(getComputedStyle(e).backgroundColor));
		const back = behind(e), text = paint(getComputedStyle(e).color);
		return Math.max(back / text, text / back);
	}))`

func signIn(t *testing.T, p *pawltest.Pawl, width, height int64) browsertest.Browser {
	b := browsertest.Open(t, width, height)
	b.Visit("signed-in", "Overview", chromedp.Navigate(strings.Replace(p.Private, "//", "//support:"+pawltest.AdminToken+"@", 1)+"/console"))
	return b
}

// A phone is a small screen on which support works by the keyboard alone.
type phone struct {
	browsertest.Browser
	desk desk
}

func newPhone(t *testing.T) phone {
	d := newTickets(t)
	return phone{signIn(t, d.Pawl, browsertest.PhoneWidth, 900), d}
}

func (b phone) search(text, want string) {
	b.Ask(`document.querySelector("[name=q]").value = ""`)
	b.Visit("found", want, chromedp.SendKeys(chromedp.CSS("[name=q]"), text+"\r"))
}

func (b phone) fill(label, text string) {
	b.TabTo(label)
	b.Do(chromedp.KeyEvent(text))
}

func (b phone) confirm(name, want string) {
	b.fill("Note", "ticket 7")
	b.Press(name+"-done", "Confirm", want)
	b.Visit(name+"-done", "Done:", chromedp.Reload())
}

func (b phone) records() string {
	return b.desk.Ask("SELECT count(*)::text FROM pawl.actions WHERE outcome = 'done' AND note = 'ticket 7'")
}

func TestPawlsOwnActionsOnAPhone(t *testing.T) {
	b := newPhone(t)
	b.search("unowned@example.com", "Nobody has access")
	b.Press("link", "Link to a user", "Id in Stripe")
	b.fill("User", "user_7")
	b.Press("link-preview", "Preview", "Link sub_unowned to user_7")
	b.confirm("link", "Has Basic until")

	b.Press("grant", "Give a grant", "Plan or add-on")
	b.fill("Until", "never")
	b.Press("grant-preview", "Preview", "Grant pro with no end")
	b.confirm("grant", "Has Pro with no end")
	b.Press("ungrant", "Remove", "Remove the grant pro")
	b.confirm("ungrant", "Has Basic until")

	b.Press("protect", "Protect", "Days")
	b.Press("protect-preview", "Preview", "for 90 days")
	b.confirm("protect", "is protected until then")
	b.Press("unprotect", "Remove protection", "less protection")
	b.confirm("unprotect", "renews by itself")

	b.Press("resend", "Resend", "Resend the notice")
	b.confirm("resend", "deliveries queued: 1")

	b.Press("dead-letters", "Dead letters", "obstacle")
	b.Press("retry", "Retry", "Retry dead letter 1")
	b.confirm("retry", "(applied)")
	b.Press("discard", "Discard", "cannot be undone")
	b.confirm("discard", "There are no dead letters")
	stripetest.Equal(t, "records", b.records(), "8")

	elsewhere := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `<!doctype html><form method=post action="%s/console/actions/retry"><button name=id value=1>Go</button></form>`, b.desk.Private)
	}))
	defer elsewhere.Close()
	b.Visit("elsewhere", "Go", chromedp.Navigate(elsewhere.URL))
	b.Press("refused", "Go", "cross-origin")
}

func TestActionsInStripeOnAPhone(t *testing.T) {
	b := newPhone(t)
	d := b.desk
	b.search("cus_lost", "knows nothing")
	b.Press("fetch", "Fetch this id", "user_lost")
	b.confirm("fetch", "Has Pro until")

	b.Press("findings", "Findings", "duplicate subscription")
	b.Press("duplicate", "Resolve the duplicate", "Keep")
	b.Press("duplicate-preview", "Preview", "29.00 USD goes back")
	b.fill("Refund", "N")
	b.Press("duplicate-edited", "Confirm", "Nothing is refunded")
	b.fill("Refund", "W")
	b.Press("duplicate-preview", "Preview", "29.00 USD goes back")
	b.confirm("duplicate", "29.00 USD refunded")

	b.search("Buyer <buyer@example.com>", "Has Pro until")
	b.Press("free-month", "Give a grant", "Plan or add-on")
	b.Press("free-month-preview", "Preview", "Stripe will charge them all the same")
	b.Press("discount", "Give a discount instead", "Coupon")
	b.fill("Coupon", "FREE")
	b.Press("discount-preview", "Preview", "100% off their next bill")
	b.confirm("discount", "Put the coupon FREE on sub_buyer")

	stripesim.Must(d.stripe.Refund(d.latestCharge("sub_buyer"), 0))
	d.deliver()
	b.search("user_42", "They cannot buy again yet")
	b.Press("cancel", "Cancel the subscription", "they can buy again")
	b.confirm("cancel", "they need to buy again")

	stripetest.Equal(t, "records", b.records(), "4")
}

// With -screenshots, user-light-1220.png and the top of business-light-1220.png are the pictures in the docs.
func TestPagesAreLegible(t *testing.T) {
	d := newTickets(t)
	p := d.Pawl
	d.subscribe("leaving", "user_leaving", "price_basic")
	stripesim.Must(d.stripe.CancelAt("sub_leaving", time.Now().AddDate(0, 0, 9)))
	stripesim.Must(d.stripe.Subscribe(stripesim.Order{Price: "price_pro", TrialDays: 14, Metadata: stripesim.Metadata{"user_id": "user_trying"}}))
	stripesim.Must(d.stripe.Subscribe(stripesim.Order{Price: "price_pro", Currency: "eur", Metadata: stripesim.Metadata{"user_id": "user_euro"}}))
	d.deliver()
	p.Deliver(pawltest.Event("evt_name", "customer.updated", time.Now().Unix(), `{"id":"cus_buyer","name":"Example Ltd","metadata":{"user_id":"user_42"}}`))
	p.Settle()
	p.Must(http.MethodPut, "/v1/users/user_42/grants/boost", `{"plan":"boost","quantity":2,"until":null,"note":"For the outage, ticket 1042"}`)
	p.Must(http.MethodPost, "/v1/users/user_42/usage/exports", `{"amount":212}`)
	p.Must(http.MethodPut, "/v1/users/user_42/members/user_43", `{}`)
	b := signIn(t, p, 1220, 1150)
	for _, size := range [][2]int64{{1220, 1150}, {browsertest.PhoneWidth, 1900}} {
		for _, theme := range []string{"light", "dark"} {
			b.Do(chromedp.EmulateViewport(size[0], size[1]), browsertest.Theme(theme))
			for name, path := range map[string]string{
				"overview": "", "business": "/business", "people": "/people", "user": "/search?q=user_42", "twice": "/search?q=user_twice", "blocked": "/search?q=user_1_3",
				"findings": "/findings", "letters": "/dead-letters", "letter": "/dead-letters/2", "record": "/record", "member": "/search?q=user_43",
				"preview": "/actions/grant?user=user_42&plan=pro&preview=1",
			} {
				name = fmt.Sprint(name, "-", theme, "-", size[0])
				b.Visit(name, "all times are UTC", chromedp.Navigate(p.Private+"/console"+path))
				b.Ask(`document.querySelectorAll("details").forEach(d => d.open = true)`)
				if wide := b.Ask(`[...document.querySelectorAll("main *")].find(e => e.getBoundingClientRect().right > innerWidth)?.outerHTML ?? ""`); wide != "" {
					t.Errorf("%s: this runs off the screen: %s", name, wide)
				}
				if b.Ask(lowestContrast+" >= 4.5") != "true" {
					t.Errorf("%s: some text has a contrast of %s", name, b.Ask(lowestContrast))
				}
			}
		}
	}
}

func TestARefreshKeepsWhatIsBeingTyped(t *testing.T) {
	d := newDesk(t)
	b := signIn(t, d.Pawl, 1220, 900)
	b.Visit("live", "stop refreshing", chromedp.Navigate(d.Private+"/console?live"))
	b.Do(chromedp.SendKeys(chromedp.CSS("[name=q]"), "half an addr"))
	d.subscribe("unowned", "", "price_pro")
	d.deliver()
	pawltest.Eventually(t, "the refresh", func() bool { return strings.Contains(b.Ask("document.body.innerText"), "need a decision") })
	if typed := b.Ask("document.activeElement.value"); typed != "half an addr" {
		t.Errorf("the search box holds %q", typed)
	}
}
