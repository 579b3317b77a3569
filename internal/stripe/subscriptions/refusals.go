package subscriptions

import (
	"net/http"

	"github.com/pawl/pawl/internal/platform/httpjson"
)

// The refusals that an application can act on. Each has its stable code and its status.
var (
	errNoSubscription = httpjson.Errorf(http.StatusNotFound, "no_subscription", "this user has no subscription; send them to checkout")
	errBusy           = httpjson.Unavailable("another change to this subscription is under way; try again")

	errEnded        = conflict("subscription_ended", "the subscription has ended; send the user to checkout")
	errSeveral      = conflict("several_subscriptions", "this user has several subscriptions that could be meant; name one in subscription_id")
	errNotPaidUp    = conflict("not_paid_up", "the subscription is unpaid, paused or refunded, so its items cannot be changed; it can still be canceled")
	errUnpaidCredit = conflict("not_paid_up", "an invoice for this period is not paid yet, and the change would credit its time; try again once it is paid")
	// errSeveralPlanItems refuses a change to one item that would leave the user billed for two plans.
	errSeveralPlanItems = conflict("several_plan_items", "the subscription has several items that each sell a plan; change it in Stripe's Dashboard")

	errAwaitsPayment = httpjson.Errorf(http.StatusPaymentRequired, "payment_pending",
		"the payment was declined or needs the customer's approval; the change waits until its invoice is paid, at the billing page's pending_change.pay_url")
	errDeclined = httpjson.Errorf(http.StatusPaymentRequired, "payment_declined",
		"the payment was declined, and nothing has changed; the user can update their payment method in the portal")
)

func conflict(code, detail string) error {
	return httpjson.Errorf(http.StatusConflict, code, "%s", detail)
}
