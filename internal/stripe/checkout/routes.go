package checkout

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/router"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// Routes returns the checkout, sync, portal and plans routes.
func (g *Guard) Routes() []router.Route {
	return []router.Route{
		stripeapi.Route("POST /v1/checkout", g.postCheckout),
		stripeapi.Route("POST /v1/checkout/{session_id}/sync", g.postSync),
		stripeapi.Route("POST /v1/portal", g.postPortal),
		stripeapi.Route("GET /v1/plans", g.getPlans),
	}
}

func (g *Guard) postCheckout(w http.ResponseWriter, r *http.Request) error {
	to, err := g.checkout(w, r)
	if err == nil {
		g.requests.WithLabelValues(string(to.result)).Inc()
		return httpjson.JSON(w, http.StatusOK, to)
	}
	err, result := stripeapi.Problem(r.Context(), err), resultFailed
	switch problem, ok := errors.AsType[*httpjson.Problem](err); {
	case ok && problem.Status == http.StatusConflict:
		result = resultConflict
	case ok && problem.Status < http.StatusInternalServerError:
		result = resultInvalid
	}
	g.requests.WithLabelValues(string(result)).Inc()
	return err
}

func (g *Guard) checkout(w http.ResponseWriter, r *http.Request) (destination, error) {
	if g.stripe == nil {
		return destination{}, stripeapi.NoKeyProblem
	}
	var body requestBody
	if err := httpjson.ReadJSON(w, r, &body); err != nil {
		return destination{}, err
	}
	if err := body.check(); err != nil {
		return destination{}, err
	}
	key, err := json.Marshal(body)
	if err != nil {
		return destination{}, err
	}
	led := false
	value, err, _ := g.inFlight.Do(string(key), func() (any, error) {
		led = true
		// A buyer who closes the tab leaves no session half made, and fails nobody who waits with them.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), stripeapi.RouteTimeout)
		defer cancel()
		order, err := g.newOrder(ctx, body)
		if err != nil {
			return destination{}, err
		}
		return (&checkoutRequest{Guard: g, order: order}).decide(ctx)
	})
	to := value.(destination)
	if !led && to.result == resultCreated {
		to.result = resultReused
	}
	return to, err
}

// postSync needs only Stripe and the database, so it works while the stream is down or behind.
func (g *Guard) postSync(w http.ResponseWriter, r *http.Request) error {
	if g.stripe == nil {
		return stripeapi.NoKeyProblem
	}
	ctx := r.Context()
	id, err := httpjson.PathID(r, "session_id")
	if err != nil {
		return err
	}
	fetched, err := g.stripe.Get(ctx, stripeapi.CheckoutSession, id)
	if stripeapi.NotFound(err) {
		return httpjson.NotFound("Stripe has no Checkout session %s", id)
	}
	if err != nil {
		return err
	}
	policy, err := g.currentPolicy(ctx)
	if err != nil {
		return err
	}
	if event, _ := fetched.Decode(); event.Purchase != nil && !policy.Catalog.SellsOnce(event.Purchase.Metadata["plan"]) {
		return errOtherSession
	}
	if _, err := g.settle(ctx, fetched); err != nil {
		return err
	}
	user, err := g.buyer(ctx, policy, fetched)
	if err != nil {
		return err
	}
	entitlement, err := store.Entitlement(ctx, g.queries, user)
	if err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, entitlement)
}

// buyer returns the owner of what a session bought or, before it is paid, the user that the session names.
func (g *Guard) buyer(ctx context.Context, policy *rules.Policy, fetched schema.Fetched) (string, error) {
	session, err := decodeSession(fetched)
	if err != nil {
		return "", err
	}
	user, err := g.owner(ctx, session.Subscription)
	if err != nil {
		return "", err
	}
	purchases, err := g.queries.ListPurchasesByID(ctx, []string{session.ID})
	if len(purchases) > 0 {
		user = purchases[0].UserID
	}
	if user = cmp.Or(user, policy.User(session.Metadata)); user != "" || err != nil {
		return user, err
	}
	return "", httpjson.Errorf(http.StatusUnprocessableEntity, "no_user", "the session names no user; link its customer with PUT /v1/customers/{id}/owner")
}

func (g *Guard) postPortal(w http.ResponseWriter, r *http.Request) error {
	if g.stripe == nil {
		return stripeapi.NoKeyProblem
	}
	var body struct {
		UserID    string `json:"user_id"`
		ReturnURL string `json:"return_url"`
	}
	if err := httpjson.ReadJSON(w, r, &body); err != nil {
		return err
	}
	if err := cmp.Or(httpjson.CheckID("user_id", body.UserID), checkURL("return_url", body.ReturnURL)); err != nil {
		return err
	}
	address, err := g.openOwnPortal(r.Context(), body.UserID, body.ReturnURL)
	if err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, struct {
		URL string `json:"url"`
	}{address})
}

func (g *Guard) getPlans(w http.ResponseWriter, r *http.Request) error {
	policy, err := g.currentPolicy(r.Context())
	if err != nil {
		return err
	}
	return g.prices.ServePlans(w, r, policy.Catalog)
}
