package subscriptions

import (
	"errors"
	"net/http"
	"time"

	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/schema"
)

// The refusals that an application can act on. Each has its stable code and its status.
var (
	errNoSubscription = httpjson.Errorf(http.StatusNotFound, "no_subscription", "this user has no subscription; send them to checkout")
	errBusy           = httpjson.Unavailable("another change to this subscription is under way; try again")

	errEnded     = conflict("subscription_ended", "the subscription has ended; send the user to checkout")
	errSeveral   = conflict("several_subscriptions", "this user has several subscriptions that could be meant; name one in subscription_id")
	errNotPaidUp = conflict("not_paid_up",
		"the subscription is unpaid, paused or refunded; the user can pay what is owed in the portal, resume it, or cancel it")
	errUnpaidCredit = conflict("not_paid_up", "the change would credit time that has not been paid for; "+
		`try again once an open invoice is paid, or use the items route with "at": "period_end" or "bill": "none"`)
	errHasSchedule = conflict("has_schedule",
		"the subscription has a schedule with terms of the merchant's; change it in Stripe's Dashboard. It can still be canceled")
	errTermEnds         = conflict("has_schedule", "the subscription has an end date of the merchant's; change it in Stripe's Dashboard")
	errTrialScheduled   = conflict("has_schedule", "the subscription has a schedule, which counts on the trial's end; take back what is scheduled first")
	errSetToCancel      = conflict("set_to_cancel", "the subscription is set to end, so nothing can be scheduled; resume it first")
	errCollectionPaused = conflict("collection_paused", "the merchant has paused the collection of payments; resume it in Stripe's Dashboard")
	// errSeveralPlanItems refuses a change to one item that would leave the user billed for two plans.
	errSeveralPlanItems = conflict("several_plan_items", "the subscription has several items that each sell a plan; change it in Stripe's Dashboard")

	errAwaitsPayment = httpjson.Errorf(http.StatusPaymentRequired, "payment_pending",
		"the payment was declined or needs the customer's approval; the change waits until its invoice is paid, at the billing page's pending_change.pay_url")
	errDeclined = httpjson.Errorf(http.StatusPaymentRequired, "payment_declined",
		"the payment was declined or needs the customer's approval, and nothing has changed; the user can update their payment method in the portal")
)

func conflict(code, detail string) error {
	return httpjson.Errorf(http.StatusConflict, code, "%s", detail)
}

func tooManyChanges(until schema.Time) error {
	return conflict("too_many_changes", "Stripe makes no more invoices for this subscription until "+until.UTC().Format(time.RFC3339)+
		`; nothing has changed, and a change with "bill": "next_invoice" needs none`)
}

// isRefusal reports whether an error is an answer that the same order would only get again.
func isRefusal(err error) bool {
	problem, ok := errors.AsType[*httpjson.Problem](err)
	return ok && problem.Status < http.StatusInternalServerError
}
