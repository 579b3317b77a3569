package checkout

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/stripe/stripe-go/v76"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/router"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

const (
	// requestTimeout is below creatingLife, so a request never outlives its own claim on the slot.
	requestTimeout = 30 * time.Second
	// lookupsAtOnce is how many plans' prices one request asks Stripe for at a time.
	lookupsAtOnce = 4
)

var errNoKey = httpjson.Errorf(http.StatusNotImplemented, "no_stripe_key", "%v", stripeapi.ErrNoKey)

// Routes returns the checkout, sync, portal and plans routes.
func (g *Guard) Routes() []router.Route {
	route := func(pattern string, handler httpjson.Func) router.Route {
		return router.Route{Pattern: pattern, Role: auth.Server, Timeout: requestTimeout, Handler: func(w http.ResponseWriter, r *http.Request) error {
			return explain(r.Context(), handler(w, r))
		}}
	}
	return []router.Route{
		route("POST /v1/checkout", g.postCheckout),
		route("POST /v1/checkout/{session_id}/sync", g.postSync),
		route("POST /v1/portal", g.postPortal),
		route("GET /v1/plans", g.getPlans),
	}
}

func (g *Guard) postCheckout(w http.ResponseWriter, r *http.Request) error {
	to, err := g.checkout(w, r)
	if err == nil {
		g.requests.WithLabelValues(string(to.result)).Inc()
		return httpjson.JSON(w, http.StatusOK, to)
	}
	err, result := explain(r.Context(), err), resultFailed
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
		return destination{}, errNoKey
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
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), requestTimeout)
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
		return errNoKey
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
	if stripeapi.Text(fetched, "mode") != "subscription" {
		return httpjson.Errorf(http.StatusUnprocessableEntity, "not_a_subscription", "the session's mode is not subscription, the only one that Pawl handles")
	}
	if _, err := g.settle(ctx, fetched); err != nil {
		return err
	}
	user, err := g.buyer(ctx, fetched)
	if err != nil {
		return err
	}
	entitlement, err := store.Entitlement(ctx, g.queries, user)
	if err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, entitlement)
}

// buyer returns the owner of a session's subscription or, before there is one, the user that the session names.
func (g *Guard) buyer(ctx context.Context, session store.Fetched) (string, error) {
	if owner, err := g.owner(ctx, stripeapi.ID(session, "subscription")); owner != "" || err != nil {
		return owner, err
	}
	policy, err := g.currentPolicy(ctx)
	if err != nil {
		return "", err
	}
	names := schema.Metadata{}
	for key, value := range gjson.GetBytes(session.JSON, "metadata").Map() {
		names[key] = value.Str
	}
	names[schema.ClientReferenceID] = stripeapi.Text(session, "client_reference_id")
	if user := policy.User(names); schema.CheckID(user) == nil {
		return user, nil
	}
	return "", httpjson.Errorf(http.StatusUnprocessableEntity, "no_user", "the session names no user; link its customer with PUT /v1/customers/{id}/owner")
}

func (g *Guard) postPortal(w http.ResponseWriter, r *http.Request) error {
	if g.stripe == nil {
		return errNoKey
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
	customer, err := g.billedCustomer(r.Context(), body.UserID)
	if err != nil {
		return err
	}
	to, err := g.openPortal(r.Context(), customer, body.ReturnURL, url.Values{})
	if err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, struct {
		URL string `json:"url"`
	}{to.URL})
}

type pricedPlan struct {
	Name     string             `json:"name"`
	Features []string           `json:"features"`
	Limits   map[string]float64 `json:"limits"`
	// Prices are those on sale. Without an API key there are none.
	Prices []price `json:"prices"`
}

func (g *Guard) getPlans(w http.ResponseWriter, r *http.Request) error {
	policy, err := g.currentPolicy(r.Context())
	if err != nil {
		return err
	}
	plans := make([]pricedPlan, len(policy.Catalog.Plans))
	group, ctx := errgroup.WithContext(r.Context())
	group.SetLimit(lookupsAtOnce)
	for i, plan := range policy.Catalog.Plans {
		plans[i] = pricedPlan{Name: plan.Name, Features: plan.Features, Limits: plan.Limits}
		if g.stripe != nil {
			group.Go(func() (err error) {
				plans[i].Prices, err = g.prices.onSale(ctx, plan.Prices)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, struct {
		DefaultPlan *string      `json:"default_plan"`
		Plans       []pricedPlan `json:"plans"`
	}{rules.OrNil(policy.Catalog.Default), plans})
}

// explain turns a failed call to Stripe into an answer.
func explain(ctx context.Context, err error) error {
	failure, ok := errors.AsType[*stripeapi.Error](err)
	switch {
	case !ok:
		return err
	case failure.Status == http.StatusBadRequest && failure.Param != "" && !slices.Contains([]string{"customer", "expires_at"}, failure.Param):
		// The caller's to mend, and not logged: Stripe quotes the value, which may be an email.
		return httpjson.Errorf(http.StatusBadRequest, "stripe_refused", "%v", failure)
	case isFinal(failure) && failure.Status < http.StatusInternalServerError:
		warn(ctx, err, "Stripe refused a call")
		return httpjson.Errorf(http.StatusBadGateway, "stripe_refused", "%v", failure)
	}
	warn(ctx, err, "a call to Stripe failed")
	return httpjson.Errorf(http.StatusServiceUnavailable, "stripe_unavailable", "%v; trying again is safe", failure)
}

// isMissing reports whether Stripe lacks the object of a call, or one that its parameters name.
func isMissing(err error) bool {
	failure, ok := errors.AsType[*stripeapi.Error](err)
	return ok && failure.Code == string(stripe.ErrorCodeResourceMissing)
}
