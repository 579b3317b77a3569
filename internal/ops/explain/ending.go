package explain

import (
	"fmt"
	"maps"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/schema"
)

// An ending says why a subscription gives no access once its deadline has passed, and what would bring access back.
type ending struct {
	// cause completes "access ended, because". plainCause, if set, says the same without an id.
	cause, plainCause string
	customer          string
	step              Step
}

// What a customer can do.
const (
	buyAgain    = "To have access again, they need to buy again."
	payInvoice  = "They need to update their payment method and pay the open invoice. Access returns as soon as it is paid."
	waitForUs   = "If they have paid, they need do nothing more: the next step is ours."
	waitForBank = "They need to wait for their bank. Access starts when the money arrives, which takes some days."
)

func (d derivation) ending() ending {
	fetch := Step{
		Text: "If Stripe shows a later payment, its events never reached Pawl.", Action: ActionFetch, Subject: d.ID,
		Command: fmt.Sprintf("Run `pawl fetch %s --apply` or, for all users, `pawl catch-up` or `pawl reconcile --apply`.", d.ID),
	}
	back := d.Decisive.Reversal
	switch {
	case d.Reason == rules.ReasonRevoked && back.Charge != "" && !back.Disputed:
		return ending{reversal(back), "its payment was refunded in full", buyAgain, Step{
			Text:   "A full refund revokes on purpose, protected or not. If the refund was a favor and they should keep access, give them a grant.",
			Action: ActionGrant, Subject: d.User, Command: "Use `pawl grant` or, to let refunds keep access for all users, set `--on-refund=keep`.",
		}}
	case d.Reason == rules.ReasonRevoked:
		return ending{cause: reversal(back), customer: buyAgain, step: Step{Text: "Access returns with a won dispute, the next paid invoice or a new subscription."}}
	case d.Reason == rules.ReasonProtected:
		return ending{cause: "its protection ran out, and Stripe gives nothing later", customer: buyAgain, step: fetch}
	case d.Reason == rules.ReasonEnded:
		fetch.Text = "If they have bought again, the new subscription has not reached this user. Search for their email, or fetch from Stripe."
		fetch.Subject, fetch.Command = d.User, fmt.Sprintf("Use `pawl fetch %s`.", d.User)
		return ending{cause: "it was canceled in Stripe", customer: buyAgain, step: fetch}
	case d.Decisive.UnpaidSince != 0:
		return ending{cause: "its invoice was never paid, although Stripe calls it active", customer: "They need a working payment method. Access returns with the next paid invoice.", step: Step{
			Text: "To forgive the invoice, give them a grant.", Action: ActionGrant, Subject: d.User, Command: "Use `pawl grant`.",
		}}
	case d.Status == rules.StatusUnpaid:
		return ending{cause: "its payment failed, and its status in Stripe is unpaid", customer: payInvoice, step: fetch}
	case d.Reason == rules.ReasonPayment && !d.Live:
		return ending{cause: "the time that was paid for ran out, and its status in Stripe is " + d.Status, customer: d.customerStep(), step: fetch}
	case d.Decisive.Steps.Cancellation != d.Decisive.Steps.Payment:
		return ending{cause: "its scheduled cancellation took effect", customer: buyAgain, step: fetch}
	case d.Reason == rules.ReasonGrace:
		return ending{cause: "a renewal failed and the grace ran out", customer: payInvoice, step: fetch}
	case d.Reason != rules.ReasonNone:
		return ending{cause: "nothing has come from Stripe about the time after that", customer: waitForUs, step: fetch}
	case slices.ContainsFunc(slices.Collect(maps.Values(d.stored.Facts.Checkouts)), func(c rules.Checkout) bool { return c.State == schema.CheckoutPending }):
		fetch.Text = "A bank debit takes days. Access starts with checkout.session.async_payment_succeeded, so check that the endpoint is sent that event."
		return ending{cause: "its Checkout is complete but the money has not arrived", customer: waitForBank, step: fetch}
	case d.Snapshot == nil:
		return ending{cause: "Stripe has reported neither its status nor a payment", customer: waitForUs, step: fetch}
	}
	return ending{cause: "its status in Stripe is " + d.Status, customer: d.customerStep(), step: fetch}
}

func (d derivation) customerStep() string {
	switch d.Status {
	case rules.StatusPastDue:
		return payInvoice
	case rules.StatusIncomplete:
		return "Their first payment has not gone through. They need to confirm it with their bank, or pay another way."
	case rules.StatusPaused:
		return "Their trial ended with no payment method. They need to add one, and resume the subscription."
	}
	return buyAgain
}

// reversal says what revoked an item.
func reversal(back rules.Reversal) string {
	switch {
	case back.Charge == "":
		return "the payment of its Checkout failed"
	case back.Disputed:
		return "a dispute over its payment was lost"
	}
	return fmt.Sprintf("its payment %s was refunded in full", back.Charge)
}
