package stripeapi

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/router"
)

// RouteTimeout bounds a request to a route that calls Stripe.
const RouteTimeout = 30 * time.Second

// NoKeyProblem answers a request that needs Stripe when there is no API key.
var NoKeyProblem = httpjson.Errorf(http.StatusNotImplemented, "no_stripe_key", "%v", ErrNoKey)

// Route returns a route for an application's server, whose handler calls Stripe. Its errors pass through [Problem].
func Route(pattern string, handler httpjson.Func) router.Route {
	return router.Route{Pattern: pattern, Role: auth.Server, Timeout: RouteTimeout, Handler: func(w http.ResponseWriter, r *http.Request) error {
		return Problem(r.Context(), handler(w, r))
	}}
}

// Problem turns a failed call to Stripe into an answer.
func Problem(ctx context.Context, err error) error {
	if wrong, ok := errors.AsType[AccountError](err); ok {
		zerolog.Ctx(ctx).Error().Err(err).Msg("the Stripe API key was refused")
		return httpjson.Errorf(http.StatusBadGateway, "stripe_refused", "%v", wrong)
	}
	failure, ok := errors.AsType[*Error](err)
	switch {
	case !ok:
		return err
	case failure.Status == http.StatusBadRequest && failure.Param != "" && !slices.Contains([]string{"customer", "expires_at"}, failure.Param):
		// The caller's to mend, and not logged: Stripe quotes the value, which may be an email.
		return httpjson.Errorf(http.StatusBadRequest, "stripe_refused", "%v", failure)
	case failure.Final() && failure.Status < http.StatusInternalServerError:
		zerolog.Ctx(ctx).Warn().Err(err).Msg("Stripe refused a call")
		return httpjson.Errorf(http.StatusBadGateway, "stripe_refused", "%v", failure)
	}
	zerolog.Ctx(ctx).Warn().Err(err).Msg("a call to Stripe failed")
	return httpjson.Errorf(http.StatusServiceUnavailable, "stripe_unavailable", "%v; trying again is safe", failure)
}
