package stripeapi

import (
	"errors"
	"fmt"
	"strings"
)

const organizationPrefix = "sk_org_"

// ErrNoKey reports that there is no API key to call Stripe with.
var ErrNoKey = errors.New("no Stripe API key is set: give --stripe-api-key or PAWL_STRIPE_API_KEY")

// ModeName is the value of --stripe-mode for a mode.
func ModeName(livemode bool) string {
	if livemode {
		return "live"
	}
	return "test"
}

// IsLiveKey reports whether a key may be used in live mode.
func IsLiveKey(key string) bool { return CheckKey(key, true) == nil }

// CheckKey says what is wrong with a key, for the given mode, without calling Stripe.
func CheckKey(key string, livemode bool) error {
	key = strings.TrimSpace(key)
	kind, rest, _ := strings.Cut(key, "_")
	mode, _, _ := strings.Cut(strings.TrimPrefix(rest, "org_"), "_")
	hasMode := mode == "live" || mode == "test"
	switch {
	case key == "":
		return ErrNoKey
	case kind == "pk":
		return errors.New("the Stripe API key is a publishable key (pk_): give a secret key (sk_) or a restricted key (rk_)")
	case kind == "whsec":
		return errors.New("the Stripe API key is a webhook's signing secret (whsec_): give a secret key (sk_) or a restricted key (rk_)")
	case strings.HasPrefix(key, organizationPrefix) && !hasMode:
		return nil // Stripe documents no more of such a key than its prefix.
	case kind != "sk" && kind != "rk", !hasMode:
		return errors.New("the Stripe API key does not begin with sk_live_, sk_test_, rk_live_, rk_test_ or sk_org_")
	case mode != ModeName(livemode):
		return fmt.Errorf("the Stripe API key is for %s mode, but --stripe-mode is %s: change one of them", mode, ModeName(livemode))
	}
	return nil
}
