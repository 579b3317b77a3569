package checkout_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/ops/erasure"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

func (s *shop) manage(user string) pawltest.Answer {
	s.t.Helper()
	return s.Call(http.MethodPost, "/v1/portal", fmt.Sprintf(`{"user_id": %q}`, user))
}

func TestOnlyACustomersOwnerReachesItsPortal(t *testing.T) {
	t.Parallel()
	shop := openShop(t)
	subscribe := func(s *shopUser, customer, user string) stripesim.Subscription {
		s.stripe.Advance(time.Minute)
		defer s.deliver()
		order := stripesim.Order{Customer: customer, Price: "price_pro"}
		if user != "" {
			order.Metadata = stripesim.Metadata{"user_id": user}
		}
		return stripesim.Must(s.stripe.Subscribe(order))
	}
	wantNoPortal := func(t *testing.T, s *shopUser) {
		t.Helper()
		visits := len(s.stripe.PortalSessions())
		want(t, "access", s.Entitlement(s.user).HasAccess, true)
		wantProblem(t, s.click(s.user, pro), http.StatusConflict, "not_customer_owner")
		wantProblem(t, s.click(s.user, basic), http.StatusConflict, "not_customer_owner")
		wantProblem(t, s.manage(s.user), http.StatusNotFound, "no_customer")
		want(t, "portals opened", len(s.stripe.PortalSessions())-visits, 0)
		want(t, "sessions", s.sessions(s.user), 0)
	}
	for name, story := range map[string]func(*testing.T, *shopUser){
		"a second subscription names another user": func(t *testing.T, s *shopUser) {
			customer := s.buy("payer", pro).Customer
			guest := subscribe(s, customer, s.user)
			wantNoPortal(t, s)
			want(t, "the owner's portal", s.wantPortal(s.manage("payer")).Customer, customer)

			stripesim.Must(s.stripe.Cancel(guest.ID))
			s.deliver()
			want(t, "the customer whose saved card Checkout offers", s.checkout(s.user, pro).Customer, "")
		},
		"only Stripe knows the owner": func(t *testing.T, s *shopUser) {
			customer := s.stripe.AddCustomer(stripesim.Customer{Metadata: stripesim.Metadata{"user_id": "an earlier payer"}})
			s.webhooks.Take()
			subscribe(s, customer.ID, s.user)
			wantNoPortal(t, s)
		},
		"a customer with no owner pays for two users": func(t *testing.T, s *shopUser) {
			own := subscribe(s, "", "")
			s.exec(fmt.Sprintf(`UPDATE pawl.subscriptions SET user_id = '%s' WHERE id = '%s'`, s.user, own.ID))
			want(t, "the portal while it pays for one", s.wantPortal(s.manage(s.user)).Customer, own.Customer)
			s.exec(fmt.Sprintf(`INSERT INTO pawl.subscriptions (id, user_id, customer_id) VALUES ('sub_linked', 'somebody', '%s')`, own.Customer))
			wantProblem(t, s.manage(s.user), http.StatusNotFound, "no_customer")
		},
		"a stranger pays a Payment Link in the user's name": func(t *testing.T, s *shopUser) {
			link := stripesim.CheckoutParams{Order: stripesim.Order{Price: "price_pro"}, ClientReferenceID: s.user, PaymentLink: "plink_1"}
			paid := stripesim.Must(s.stripe.PayCheckout(stripesim.Must(s.stripe.OpenCheckout(link)).ID))
			s.deliver()
			want(t, "access", s.Entitlement(s.user).HasAccess, true)
			wantProblem(t, s.click(s.user, basic), http.StatusConflict, "not_customer_owner")
			wantProblem(t, s.manage(s.user), http.StatusNotFound, "no_customer")
			change := s.Call(http.MethodPut, "/v1/users/"+url.PathEscape(s.user)+"/subscription/items/pro", `{"quantity": 2}`)
			wantProblem(t, change, http.StatusConflict, "not_customer_owner")
			want(t, "owns_customer", s.Get("/v1/users/"+url.PathEscape(s.user)+"/billing").Get("subscription.owns_customer").Raw, "false")

			stripesim.Must(s.stripe.Cancel(paid.Subscription))
			s.deliver()
			want(t, "the customer on which Checkout saves the user's card", s.checkout(s.user, pro).Customer, "")

			s.Must(http.MethodPut, "/v1/customers/"+paid.Customer+"/owner", fmt.Sprintf(`{"user_id": %q}`, s.user))
			want(t, "the portal, once the application vouches for it", s.wantPortal(s.manage(s.user)).Customer, paid.Customer)
		},
		"a guest has a customer of their own too": func(t *testing.T, s *shopUser) {
			former := s.buy(s.user, basic)
			stripesim.Must(s.stripe.Cancel(former.Subscription))
			subscribe(s, s.buy("host", pro).Customer, s.user)
			want(t, "the portal", s.wantPortal(s.manage(s.user)).Customer, former.Customer)
		},
	} {
		shop.tell(t, name, story)
	}
}

func TestCheckoutWorksWithManagedPayments(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.api.Configure(stripesim.Settings{ManagedPayments: true})
	paid := s.buy("u1", pro)
	want(t, "access", s.Entitlement("u1").HasAccess, true)
	want(t, "opting out, which would make the seller owe the tax", paid.Form.Has("managed_payments[enabled]"), false)
}

func TestErasureLeavesNoCheckoutToPay(t *testing.T) {
	t.Parallel()
	s := openShop(t)
	s.webhooks.Release()
	erase := func(user string) error {
		id := stripesim.Must(erasure.Request(t.Context(), db.New(s.Pool), user))
		progress, err := erasure.Await(t.Context(), db.New(s.Pool), id, pawltest.Patience)
		if err == nil && !progress.Done {
			t.Fatalf("the erasure is held up: %s", progress.Obstacle)
		}
		return err
	}
	open := s.checkout("u1", pro+`, "email": "u1@app.test"`)
	want(t, "the erasure's error", erase("u1"), nil)
	want(t, "the session", s.stripe.Checkout(open.ID).Status, stripesim.CheckoutExpired)
	s.Settle()
	want(t, "stored sessions", s.Ask("SELECT count(*)::text FROM pawl.checkout_sessions"), "0")
	want(t, "events, and those with a payload", s.Ask("SELECT (count(*) > 0, count(payload))::text FROM pawl.stripe_events"), "(t,0)")

	s.webhooks.Hold()
	stripesim.Must(s.stripe.PayCheckout(s.checkout("u2", pro).ID))
	if _, refused := errors.AsType[erasure.Refusal](erase("u2")); !refused {
		t.Error("a buyer who had just paid was erased")
	}
}
