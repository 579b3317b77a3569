package checkout

import (
	"testing"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/stripe/prices"
	"github.com/pawl/pawl/schema"
)

func TestThePortalIsNeverGivenThePlaceholder(t *testing.T) {
	for success, want := range map[string]string{
		"https://a.test/done":                                 "https://a.test/done",
		"https://a.test/done?s={CHECKOUT_SESSION_ID}":         "https://a.test/done",
		"https://a.test/?b=%20&s={CHECKOUT_SESSION_ID}&a#top": "https://a.test/?b=%20&a#top",
		"https://a.test/done/{CHECKOUT_SESSION_ID}":           "",
		"https://a.test/#/done?s={CHECKOUT_SESSION_ID}":       "",
	} {
		o := order{Request: Request{SuccessURL: success}}
		if got := o.successWithoutSession(); got != want {
			t.Errorf("%s: got %q, want %q", success, got, want)
		}
	}
}

func TestAMeteredPriceIsSentNoQuantity(t *testing.T) {
	metered := prices.Price{ID: "price_calls", Metered: true}
	o := order{policy: new(rules.DefaultPolicy()), price: metered}
	session := o.sessionParams("", true, time.Now())
	if session.Get("line_items[0][price]") != "price_calls" || session.Has("line_items[0][quantity]") {
		t.Errorf("the session: %v", session)
	}
	if change := o.change(&subscription{items: []schema.Item{{ID: "si_1", Price: "price_flat", Quantity: 3}}}, ""); change.Price != "price_calls" || change.Quantity != 0 {
		t.Errorf("the portal's change: %+v", change)
	}
}
