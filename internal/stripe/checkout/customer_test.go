package checkout_test

import (
	"net/http"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

func (s *shopUser) putCustomer(body string) pawltest.Answer {
	return s.Call(http.MethodPut, "/v1/users/"+url.PathEscape(s.user)+"/customer", body)
}

// customers returns the ids of the user's customers at Stripe that Pawl made and nobody deleted.
func (s *shopUser) customers() string {
	var ids []string
	for _, customer := range s.stripe.Customers() {
		if customer.Metadata["user_id"] == s.user && !customer.Deleted {
			ids = append(ids, customer.ID)
		}
	}
	return strings.Join(ids, " ")
}

// wantOneCustomer puts the customer, and returns its id.
func (s *shopUser) wantOneCustomer(body string) string {
	s.t.Helper()
	answer := s.putCustomer(body)
	want(s.t, "the status of "+answer.Body, answer.Status, http.StatusOK)
	want(s.t, "the customers at Stripe", s.customers(), answer.Get("customer_id").Str)
	return s.customers()
}

func TestAUserGetsOneCustomer(t *testing.T) {
	t.Parallel()
	// No metadata key names users here, which is the harder case for a customer.
	shop := openShop(t, func(config *service.Config) { config.Policy.UserKeys = []string{"client_reference_id"} })
	strand := func(t *testing.T, s *shopUser) {
		s.api.LoseReply(stripesim.CreateCustomer, stripesim.Always)
		wantProblem(t, s.putCustomer(""), http.StatusServiceUnavailable, "stripe_unavailable")
		s.api.Heal()
	}
	for name, story := range map[string]func(*testing.T, *shopUser){
		"it is made, changed and sold to": func(t *testing.T, s *shopUser) {
			id := s.wantOneCustomer(`{"email": " ann@app.test ", "name": "Ann"}`)
			want(t, "a new name", s.putCustomer(`{"name": "Ann & Co"}`).Get("[email,name]").Raw, `["ann@app.test","Ann & Co"]`)
			want(t, "the name at Stripe", s.stripe.Customer(id).Name, "Ann & Co")
			want(t, "Checkout's customer", s.checkout(s.user, pro).Customer, id)
		},
		"many requests at once": func(t *testing.T, s *shopUser) {
			var all sync.WaitGroup
			for range 5 {
				all.Go(func() { want(t, "the status", s.putCustomer(`{"name": "Bob"}`).Status, http.StatusOK) })
			}
			all.Wait()
			s.wantOneCustomer("")
		},
		"the reply is lost, and Checkout comes next": func(t *testing.T, s *shopUser) {
			strand(t, s)
			want(t, "Checkout's customer", s.checkout(s.user, pro).Customer, s.wantOneCustomer(""))
		},
		"the reply is lost, and the next request comes much later": func(t *testing.T, s *shopUser) {
			strand(t, s)
			s.exec(ageRows)
			s.wantOneCustomer("")
		},
		"Stripe fails after making it": func(_ *testing.T, s *shopUser) {
			s.api.FailAfterWork(stripesim.CreateCustomer, 1)
			s.wantOneCustomer("")
		},
		"an open Checkout would make one too": func(t *testing.T, s *shopUser) {
			open := s.checkout(s.user, pro)
			wantProblem(t, s.putCustomer(""), http.StatusConflict, "checkout_open")
			s.wantOneCustomer(`{"replace": true}`)
			want(t, "the session", s.stripe.Checkout(open.ID).Status, stripesim.CheckoutExpired)
		},
		"Checkout has just made one": func(t *testing.T, s *shopUser) {
			paid := stripesim.Must(s.stripe.PayCheckout(s.checkout(s.user, pro).ID))
			want(t, "the customer, ahead of the webhooks", s.putCustomer(`{"name": "Cat"}`).Get("customer_id").Str, paid.Customer)
		},
		"it was deleted": func(_ *testing.T, s *shopUser) {
			stripesim.Must(s.stripe.DeleteCustomer(s.wantOneCustomer("")))
			s.wantOneCustomer("")
		},
		"bad input makes none": func(t *testing.T, s *shopUser) {
			want(t, "the field", s.putCustomer(`{"email": "nobody"}`).Get("field").Str, "email")
			want(t, "the field", s.putCustomer(`{"name": "two\nlines"}`).Get("field").Str, "name")
			wantProblem(t, s.putCustomer(`{"email": "a@@b"}`), http.StatusBadRequest, "stripe_refused")
			want(t, "customers", s.customers(), "")
			s.checkout(s.user, pro)
		},
	} {
		shop.tell(t, name, story)
	}
}
