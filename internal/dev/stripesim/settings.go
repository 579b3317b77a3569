package stripesim

import (
	"cmp"
	"fmt"
	"net/http"
)

// Settings are the account's choices that decide which requests its API takes.
type Settings struct {
	// AccountID is what GET /v1/account shows. Without one that route does not exist.
	AccountID string
	// ManagedPayments makes Checkout refuse API versions before basil.
	ManagedPayments bool
	// Permissions are those of [Account.RestrictedKey], by resource.
	Permissions map[string]Access
}

// OrganizationKey is a second key that a [Server] accepts, in requests whose Stripe-Context is its AccountID.
func (a *Account) OrganizationKey() string { return "sk_org_" + a.mode() + "_simulated" }

// Configure replaces the server's settings.
func (s *Server) Configure(settings Settings) { s.settings.Store(&settings) }

// applySettings answers the requests that the settings decide, and reports whether it did.
func (s *Server) applySettings(w http.ResponseWriter, r *http.Request) (answered bool) {
	settings := cmp.Or(s.settings.Load(), &Settings{})
	if r.Header.Get("Authorization") == "Bearer "+s.account.OrganizationKey() {
		if context := r.Header.Get("Stripe-Context"); context == "" || context != settings.AccountID {
			failure(refuse("An organization's key needs a Stripe-Context that names one of its accounts.")).write(w)
			return true
		}
		r.Header.Set("Authorization", "Bearer "+s.account.APIKey())
	}
	if r.Header.Get("Authorization") == "Bearer "+s.account.RestrictedKey() {
		if !settings.permits(r) {
			failure(errForbidden).write(w)
			return true
		}
		r.Header.Set("Authorization", "Bearer "+s.account.APIKey())
	}
	switch version := r.Header.Get("Stripe-Version"); {
	case settings.ManagedPayments && r.Method+" "+r.URL.Path == string(CreateCheckout) && version != "" && version < basilVersion:
		failure(refuse("Managed Payments is not supported on API version %s.", version)).write(w)
	case settings.AccountID != "" && r.URL.Path == "/v1/account":
		answer := reply{status: http.StatusOK, body: fmt.Appendf(nil, `{"id":%q,"object":"account"}`, settings.AccountID)}
		if _, err := s.read(r); err != nil {
			answer = failure(err)
		}
		answer.write(w)
	default:
		return false
	}
	return true
}
