//go:build browser

package sandbox_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/pawl/pawl/internal/testkit/browsertest"
)

// Every step is taken by keyboard, on a phone's screen.
func TestHostedPagesInChromium(t *testing.T) {
	f, b := start(t), browsertest.Open(t, browsertest.PhoneWidth, 900)
	back := f.box.PageURL()
	checkout := func(user, plan string, quantity int) string {
		return f.Must(http.MethodPost, "/v1/checkout", fmt.Sprintf(`{"user_id":%q,"plan":%q,"quantity":%d,"success_url":%q}`, user, plan, quantity, back+"?done=Thanks")).Get("url").Str
	}
	portal := func(user string) browsertest.Step {
		return chromedp.Navigate(f.Must(http.MethodPost, "/v1/portal", fmt.Sprintf(`{"user_id":%q,"return_url":%q}`, user, back)).Get("url").Str)
	}
	limit := func(user, name, want string) {
		t.Helper()
		if got := f.Get("/v1/users/" + user + "/entitlement").Get("limits." + name).Raw; got != want {
			t.Fatalf("%s has %s %s, want %s", user, got, name, want)
		}
	}

	trial := checkout("ann", "pro", 1)
	b.Visit("checkout", "The first 14 days are free", chromedp.Navigate(trial))
	b.Press("declined", "Try a card", "Your card was declined")
	f.has("ann", "free none")
	b.Press("paid", "Pay", "Thanks")
	f.has("ann", "pro trial")
	if again := f.Do(http.MethodPost, trial, "card=good"); again.Status != http.StatusOK || !strings.Contains(again.Body, "Thanks") {
		t.Errorf("the second of two clicks on Pay gives %d:\n%s", again.Status, again.Body)
	}
	b.Visit("complete", "Simulated Stripe", chromedp.Navigate(trial))
	b.Press("back", "Back", "Thanks")

	b.Visit("seats", "3 × Team: $150.00 a month", chromedp.Navigate(checkout("bob", "team", 3)))
	b.Press("seats-paid", "Pay", "Thanks")
	b.Visit("portal", "Team (active)", portal("bob"))
	b.TabTo("Quantity")
	b.Do(chromedp.KeyEvent("5"))
	b.Press("confirm", "Update subscription", "To 5 × Team")
	b.Press("updated", "Confirm", "5 × Team")
	limit("bob", "seats", "5")
	b.Press("canceled", "Cancel subscription", "It ends on")
	b.Press("kept", "Don't cancel", "It renews on")
	if got := f.Get("/v1/users/bob/entitlement").Get("cancel_at").Raw; got != "null" {
		t.Errorf("it is still set to cancel at %s", got)
	}
	b.Press("bad-card", "Use a card that is declined", "A test card that is declined")
	f.run("advance 32")
	f.has("bob", "team grace")
	b.Visit("past-due", "Team (past_due)", portal("bob"))
	b.Press("recovered", "Use a card that works", "Team (active)")
	f.has("bob", "team active")
	f.run("fail bob", "advance 30")
	b.Visit("invoice", "$250.00, open", chromedp.Navigate(f.Get("/v1/users/bob/billing").Get("subscription.failed_payment.pay_url").Str))
	b.Press("invoice-paid", "Pay", "$250.00, paid")
	f.has("bob", "team active")

	b.Visit("add-on", "2 × storage", chromedp.Navigate(checkout("cy", "storage", 2)))
	b.Press("add-on-paid", "Pay", "Thanks")
	limit("cy", "gigabytes", "100")
	b.Visit("purchase", "Due today: $20.00", chromedp.Navigate(checkout("dee", "pass", 1)))
	b.Press("purchase-paid", "Pay", "Thanks")
	f.has("dee", "pass purchase")

	b.Visit("unknown", "No such Checkout session", chromedp.Navigate(f.box.URL+"/pay/cs_none"))
	b.Press("sandbox", "Back", "Has pro until")
	b.TabTo("User id")
	b.Do(chromedp.KeyEvent("<b>aa"))
	b.Press("subscribed", "Subscribe", "<b>aa subscribed to team")
	b.Press("refunded", "Refund", "was refunded")
	b.Press("refused", "Dispute", "Nothing was changed")
	b.Press("advanced", "Advance", "It is now")
	f.has("dee", "free purchase")
}
