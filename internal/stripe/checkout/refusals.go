package checkout

import (
	"net/http"
	"strings"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/httpjson"
)

// The refusals that an application can act on. Each has its stable code and its status.

var (
	errNoCustomer = httpjson.Errorf(http.StatusNotFound, "no_customer", "this user has no Stripe customer of their own")
	errNotOwner   = httpjson.Errorf(http.StatusConflict, "not_customer_owner",
		"this user's subscription is billed to a Stripe customer that is not theirs alone, or that only a Payment Link ties to them; "+
			"only a customer's owner may manage its billing, and `pawl link` says who that is")
	errNoUser = httpjson.Errorf(http.StatusUnprocessableEntity, "no_user",
		"the session names no user; link its customer with PUT /v1/customers/{id}/owner")
	errOtherSession = httpjson.Errorf(http.StatusUnprocessableEntity, "not_a_subscription",
		"the session is neither a subscription nor a payment whose metadata.plan names a plan or add-on with one_time")
)

func checkoutOpen(open session) error {
	return httpjson.Errorf(http.StatusConflict, "checkout_open",
		"this user has a different checkout open, for the plan %s, until %s; send replace: true to expire it first",
		open.Plan, open.ExpiresAt.Format(time.RFC3339))
}

func paymentPending(plan string) error {
	return httpjson.Errorf(http.StatusConflict, "payment_pending", "this user's payment for %s is still on its way", plan)
}

func alreadyOwned(plan string) error {
	return httpjson.Errorf(http.StatusConflict, "already_owned", "this user has bought %s for good", plan)
}

func planRequired(addOn rules.Plan) error {
	return httpjson.Errorf(http.StatusConflict, "plan_required", "%s is sold only to a user who has the plan %s", addOn.Name, strings.Join(addOn.SoldWith, " or "))
}

func addsNothing(addOn string) error {
	return httpjson.Errorf(http.StatusConflict, "adds_nothing", "this user already has all that %s would add", addOn)
}

func historyTooLong(limit int, what string) error {
	return httpjson.Errorf(http.StatusUnprocessableEntity, "history_too_long", "this user has over %d %s, too many to ask Stripe about", limit, what)
}
