package subscriptions

import (
	"context"
	"errors"
	"net/http"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/router"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

// maxQuantity is the most that Stripe takes.
const maxQuantity = 999_999

// Routes returns the routes that change a subscription.
func (c *Changer) Routes() []router.Route {
	return []router.Route{
		c.route("POST /v1/users/{id}/subscription/cancel", (*request).postCancel),
		c.route("POST /v1/users/{id}/subscription/resume", (*request).postResume),
		c.route("PUT /v1/users/{id}/subscription/items/{name}", (*request).putItem),
	}
}

func (c *Changer) route(pattern string, handle func(*request, http.ResponseWriter, *http.Request) error) router.Route {
	return stripeapi.Route(pattern, func(w http.ResponseWriter, in *http.Request) (err error) {
		if c.stripe == nil {
			return stripeapi.NoKeyProblem
		}
		// A caller who hangs up does not leave a change made at Stripe and not yet applied.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(in.Context()), stripeapi.RouteTimeout)
		defer cancel()
		r := &request{Changer: c}
		if r.user, err = httpjson.PathID(in, "id"); err != nil {
			return err
		}
		if r.policy, err = policy.Load(ctx, c.pool); err != nil {
			return err
		}
		return handle(r, w, in.WithContext(ctx))
	})
}

func (r *request) postCancel(w http.ResponseWriter, in *http.Request) error {
	var body struct {
		At             string `json:"at"`
		SubscriptionID string `json:"subscription_id"`
	}
	if err := httpjson.ReadOptionalJSON(w, in, &body); err != nil {
		return err
	}
	var meant func(rules.State) bool
	switch body.At {
	case "", "period_end":
	case "now":
		// With two plans, the second would become current, and a repeated request would end that too.
		meant = func(s rules.State) bool { return s.Kind == rules.KindPlan }
	default:
		return httpjson.Invalid("at", `must be "period_end" or "now"`)
	}
	if err := r.choose(in.Context(), body.SubscriptionID, meant); err != nil {
		return err
	}
	return r.answer(w, in, r.cancel(in.Context(), body.At == "now"))
}

func (r *request) postResume(w http.ResponseWriter, in *http.Request) error {
	var body struct {
		SubscriptionID string `json:"subscription_id"`
	}
	if err := httpjson.ReadOptionalJSON(w, in, &body); err != nil {
		return err
	}
	if err := r.choose(in.Context(), body.SubscriptionID, nil); err != nil {
		return err
	}
	return r.answer(w, in, r.resume(in.Context()))
}

func (r *request) putItem(w http.ResponseWriter, in *http.Request) error {
	var body struct {
		Quantity       *int64 `json:"quantity"`
		Price          string `json:"price"`
		Preview        bool   `json:"preview"`
		SubscriptionID string `json:"subscription_id"`
	}
	if err := httpjson.ReadOptionalJSON(w, in, &body); err != nil {
		return err
	}
	plan, listed := r.policy.Catalog.PlanOrAddOn(in.PathValue("name"))
	ctx, item := in.Context(), &itemRequest{request: r, plan: plan, quantity: body.Quantity, price: body.Price}
	switch {
	case !listed:
		return httpjson.Invalid("name", "is no plan or add-on in the plans file")
	case body.Quantity != nil && (*body.Quantity < 0 || *body.Quantity > maxQuantity):
		return httpjson.Invalid("quantity", "must be from 0 to %d", maxQuantity)
	case item.removes() && !plan.AddOn:
		return httpjson.Invalid("quantity", "must be at least 1 for a plan; to end the plan, cancel the subscription")
	}
	if body.Preview {
		if err := item.chooseSubscription(ctx, body.SubscriptionID); err != nil {
			return err
		}
		answer, err := item.preview(ctx)
		if err != nil {
			return err
		}
		return httpjson.JSON(w, http.StatusOK, answer)
	}

	if err := item.closeCheckout(ctx); err != nil {
		return err
	}
	err := item.chooseSubscription(ctx, body.SubscriptionID)
	switch {
	case err == nil:
		err = item.change(ctx)
	case item.removes() && errors.Is(err, errNoSubscription):
		err = nil // The add-on's own subscription may have been the user's only one.
	}
	return r.answer(w, in, err)
}

// answer replies with the user's entitlement, unless the change has failed.
func (r *request) answer(w http.ResponseWriter, in *http.Request, failure error) error {
	if failure != nil {
		return failure
	}
	entitlement, err := store.Entitlement(in.Context(), r.queries, r.user)
	if err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, entitlement)
}
