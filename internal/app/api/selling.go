package api

import (
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/router"
	"github.com/pawl/pawl/internal/stripe/checkout"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/internal/stripe/subscriptions"
)

// SellingConfig configures the routes that call Stripe.
type SellingConfig struct {
	Pool   *pgxpool.Pool
	Writer *billing.Writer
	// Stripe is nil without an API key.
	Stripe *stripeapi.Client
	// Registry may be nil.
	Registry prometheus.Registerer
}

type sellingAPI struct {
	queries   *db.Queries
	guard     *checkout.Guard
	changer   *subscriptions.Changer
	hasKey    bool
	checkouts *prometheus.CounterVec
}

// SellingRoutes returns the routes that call Stripe: to show prices, to sell, and to change a subscription.
func SellingRoutes(config SellingConfig) []router.Route {
	guard := checkout.New(checkout.Config{Pool: config.Pool, Writer: config.Writer, Stripe: config.Stripe})
	s := sellingAPI{
		queries:   db.New(config.Pool),
		guard:     guard,
		changer:   subscriptions.New(subscriptions.Config{Pool: config.Pool, Stripe: config.Stripe, Checkout: guard}),
		hasKey:    config.Stripe != nil,
		checkouts: newCheckoutCounter(config.Registry),
	}
	guard.CheckChange = s.changer.CheckChange
	return []router.Route{
		stripeRoute("GET /v1/plans", s.listPlans),
		stripeRoute("POST /v1/checkout", s.countFailures(s.needsKey(s.checkout))),
		stripeRoute("POST /v1/checkout/{session_id}/sync", s.needsKey(s.sync)),
		stripeRoute("POST /v1/portal", s.needsKey(s.portal)),
		stripeRoute("PUT /v1/users/{id}/customer", s.needsKey(s.putCustomer)),
		stripeRoute("POST /v1/users/{id}/subscription/cancel", s.change(s.cancel)),
		stripeRoute("POST /v1/users/{id}/subscription/resume", s.change(s.resume)),
		stripeRoute("PUT /v1/users/{id}/subscription/items/{name}", s.change(s.putItem)),
		stripeRoute("POST /v1/users/{id}/subscription/end-trial", s.change(s.endTrial)),
		stripeRoute("PUT /v1/users/{id}/subscription/discount", s.change(s.putDiscount)),
		stripeRoute("DELETE /v1/users/{id}/subscription/discount", s.change(s.deleteDiscount)),
	}
}

// stripeRoute returns a route for an application's server, whose handler calls Stripe.
func stripeRoute(pattern string, handler httpjson.Func) router.Route {
	return router.Route{
		Pattern: pattern,
		Role:    auth.Server,
		Timeout: stripeapi.RequestTimeout,
		Handler: func(w http.ResponseWriter, r *http.Request) error {
			return stripeProblem(r.Context(), handler(w, r))
		},
	}
}

func (s sellingAPI) needsKey(handler httpjson.Func) httpjson.Func {
	if s.hasKey {
		return handler
	}
	return func(http.ResponseWriter, *http.Request) error {
		return httpjson.Errorf(http.StatusNotImplemented, "no_stripe_key", "%v", stripeapi.ErrNoKey)
	}
}

func (s sellingAPI) answerEntitlement(w http.ResponseWriter, r *http.Request, user string) error {
	entitlement, err := store.Entitlement(r.Context(), s.queries, user)
	if err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, entitlement)
}

// stripeProblem turns a failed call to Stripe into an answer.
func stripeProblem(ctx context.Context, err error) error {
	if wrong, ok := errors.AsType[stripeapi.AccountError](err); ok {
		zerolog.Ctx(ctx).Error().Err(err).Msg("the Stripe API key was refused")
		return httpjson.Errorf(http.StatusBadGateway, "stripe_refused", "%v", wrong)
	}
	failure, ok := errors.AsType[*stripeapi.Error](err)
	switch {
	case !ok:
		return err
	case blamesCaller(failure):
		// The caller's to mend, and not logged: Stripe quotes the value, which may be an email.
		return httpjson.Errorf(http.StatusBadRequest, "stripe_refused", "%v", failure)
	case failure.Final() && failure.Status < http.StatusInternalServerError:
		zerolog.Ctx(ctx).Warn().Err(err).Msg("Stripe refused a call")
		return httpjson.Errorf(http.StatusBadGateway, "stripe_refused", "%v", failure)
	}
	zerolog.Ctx(ctx).Warn().Err(err).Msg("a call to Stripe failed")
	return httpjson.Errorf(http.StatusServiceUnavailable, "stripe_unavailable", "%v; trying again is safe", failure)
}

// blamesCaller reports whether Stripe refused a parameter that the caller chose, and not one of Pawl's own.
func blamesCaller(failure *stripeapi.Error) bool {
	notTheCallers := []string{"", "customer", "expires_at"}
	return failure.Status == http.StatusBadRequest && !slices.Contains(notTheCallers, failure.Param)
}
