package checkout

import "testing"

func TestThePortalIsNeverGivenThePlaceholder(t *testing.T) {
	for success, want := range map[string]string{
		"https://a.test/done":                                 "https://a.test/done",
		"https://a.test/done?s={CHECKOUT_SESSION_ID}":         "https://a.test/done",
		"https://a.test/?b=%20&s={CHECKOUT_SESSION_ID}&a#top": "https://a.test/?b=%20&a#top",
		"https://a.test/done/{CHECKOUT_SESSION_ID}":           "",
		"https://a.test/#/done?s={CHECKOUT_SESSION_ID}":       "",
	} {
		o := order{requestBody: requestBody{SuccessURL: success}}
		if got := o.successWithoutSession(); got != want {
			t.Errorf("%s: got %q, want %q", success, got, want)
		}
	}
}
