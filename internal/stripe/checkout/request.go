package checkout

import (
	"cmp"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

// Stripe's own limits, checked here so that the answer names the field.
const (
	maxUserLength = 200
	maxURLBytes   = 5000
	maxEmailBytes = 800
	maxTrialDays  = 730
)

// A Request asks for a Checkout. It is the body of POST /v1/checkout.
type Request struct {
	UserID       string         `json:"user_id"`
	Plan         string         `json:"plan"`
	Price        string         `json:"price"`
	AllowHidden  bool           `json:"allow_hidden"`
	SuccessURL   string         `json:"success_url"`
	CancelURL    string         `json:"cancel_url"`
	Email        string         `json:"email"`
	Quantity     *int64         `json:"quantity"`
	TrialDays    *int           `json:"trial_days"`
	StripeParams jsontext.Value `json:"stripe_params,omitzero"`
	Replace      bool           `json:"replace"`
}

func (r *Request) check() error {
	r.Email = strings.TrimSpace(r.Email)
	err := cmp.Or(httpjson.CheckID("user_id", r.UserID), checkURL("success_url", r.SuccessURL), checkURL("cancel_url", r.CancelURL))
	if err != nil {
		return err
	}
	switch {
	case utf8.RuneCountInString(r.UserID) > maxUserLength:
		return httpjson.Invalid("user_id", "is over %d characters long, which Checkout does not take", maxUserLength)
	case r.Plan == "" && r.Price == "":
		return httpjson.Invalid("plan", "or price must be given")
	case r.SuccessURL == "":
		return httpjson.Invalid("success_url", "is missing")
	case r.Email != "" && !isEmail(r.Email):
		return httpjson.Invalid("email", "is not an email address")
	case outside(r.Quantity, 1, stripeapi.MaxQuantity):
		return httpjson.Invalid("quantity", "must be from 1 to %d", stripeapi.MaxQuantity)
	case outside(r.TrialDays, 0, maxTrialDays):
		return httpjson.Invalid("trial_days", "must be from 0 to %d", maxTrialDays)
	case r.Price != "":
		return httpjson.CheckID("price", r.Price)
	}
	return nil
}

func isEmail(text string) bool { return len(text) <= maxEmailBytes && strings.Contains(text, "@") }

// outside reports whether a number is given, and is not in its range.
func outside[N int | int64](n *N, least, most N) bool {
	if n == nil {
		return false
	}
	return *n < least || *n > most
}

// checkURL lets any scheme through, for a mobile app's own, and lets the URL be left out.
func checkURL(field, address string) error {
	if address == "" {
		return nil
	}
	parsed, err := url.Parse(address)
	whole := err == nil && parsed.Scheme != "" && parsed.Opaque == ""
	if !whole || len(address) > maxURLBytes {
		return httpjson.Invalid(field, "must be a whole URL of at most %d bytes, such as https://app.example.com/billing", maxURLBytes)
	}
	return nil
}
