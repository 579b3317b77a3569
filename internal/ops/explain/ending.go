package explain

import (
	"fmt"

	"github.com/pawl/pawl/internal/billing/rules"
)

// An ending says why a subscription gives no access once its deadline has passed, and what would bring access back.
type ending struct {
	// cause completes "access ended, because". plainCause says the same without an id.
	cause, plainCause string
	customer          string
	steps             []Step
}

// What a customer can do.
const (
	buyAgain      = "To have access again, they need to buy again."
	payInvoice    = "They need to update their payment method and pay the open invoice. Access returns as soon as it is paid."
	waitForUs     = "If they have paid, they need do nothing more: the next step is ours."
	waitForCancel = "They cannot buy again yet, because the subscription goes on in Stripe. They can once it is canceled. Otherwise its next payment brings access back."
	buyAPlan      = "An add-on gives no access by itself. To have access, they need to buy a plan."
	waitForBank   = "They need to wait for their bank. Access starts when the money arrives, which takes some days."
)

// endings puts each of the rules' endings into words, and says what the customer can do about it.
var endings = map[rules.Ending]struct{ cause, customer string }{
	rules.EndingPeriod: {"nothing has come from Stripe about the time after that", waitForUs},
	rules.EndingTrial:  {"its trial ran out, and nothing has come from Stripe about the time after that", waitForUs},
	rules.EndingDue:    {"the invoice that was sent is not paid, and its grace ran out", "They need to pay the invoice that was sent to them."},
	rules.EndingUnpaid: {"its payment failed, and the invoice is still unpaid", payInvoice},
	rules.EndingVoided: {
		"its invoice was never paid, and has been voided",
		"They need a working payment method. Access returns with the next period.",
	},

	rules.EndingScheduled:          {"its scheduled cancellation took effect", buyAgain},
	rules.EndingCanceled:           {"it was canceled in Stripe", buyAgain},
	rules.EndingCanceledForDebt:    {"Stripe canceled it after its payment failed", "They need a working payment method, and to buy again."},
	rules.EndingCanceledForDispute: {"Stripe canceled it after its payment was disputed", buyAgain},
	rules.EndingPaused:             {"it was paused in Stripe", "They need to resume the subscription."},
	rules.EndingPausedForDebt:      {"Stripe paused it after its payment failed", "They need to update their payment method, and resume the subscription."},
	rules.EndingPausedAfterTrial: {
		"its trial ended with no payment method, and Stripe paused it",
		"They need to add a payment method, and resume the subscription.",
	},

	rules.EndingRefunded:     {"its payment was refunded in full", buyAgain},
	rules.EndingChargedBack:  {"a dispute over its payment was lost", buyAgain},
	rules.EndingDebitFailed:  {"the payment of its Checkout failed", buyAgain},
	rules.EndingDebitPending: {"its Checkout is complete but the money has not arrived", waitForBank},
	rules.EndingIncomplete:   {"its first payment has not gone through", "They need to confirm the payment with their bank, or pay another way."},
	rules.EndingExpired:      {"its first payment never went through", buyAgain},

	rules.EndingProtection:  {"its protection ran out, and Stripe gives nothing later", buyAgain},
	rules.EndingNoSnapshot:  {"Stripe has reported neither its status nor a later payment", waitForUs},
	rules.EndingOtherStatus: {"its status in Stripe gives no access", buyAgain},
}

func (d derivation) ending(owes bool) ending {
	last := d.Decisive.Last.Ending
	words := endings[last]
	e := ending{cause: endingOf(d.Decisive), plainCause: words.cause, customer: words.customer, steps: []Step{d.step()}}
	// Checkout sells nothing to someone whom Stripe may bill again.
	goesOn := rules.Billing(d.Status) || d.Status == rules.StatusPaused
	if e.customer != buyAgain || !goesOn || last == rules.EndingScheduled {
		return e
	}
	switch {
	case owes:
		e.customer = payInvoice
	case d.RevokedAt == 0 && d.Status == rules.StatusPaused:
		e.customer = endings[rules.EndingPaused].customer
	case d.RevokedAt == 0:
		e.customer = waitForUs
	default:
		e.customer = waitForCancel
		e.steps = append(e.steps, Step{
			Text:    "To let them buy again, and to stop its bills, cancel the subscription.",
			Action:  ActionCancel,
			Subject: d.ID,
			Command: "Do that in the console, or in Stripe.",
		})
	}
	return e
}

// endingOf says what ends an item, and names the payment if that went back.
func endingOf(item rules.Verdict) string {
	if charge := item.Reversal.Charge; charge != "" && item.Last.Ending == rules.EndingRefunded {
		return fmt.Sprintf("its payment %s was refunded in full", charge)
	}
	return endings[item.Last.Ending].cause
}

// step returns what an operator can do about the subscription's ending.
func (d derivation) step() Step {
	fetch := Step{
		Text:    "If Stripe shows a later payment, its events never reached Pawl.",
		Action:  ActionFetch,
		Subject: d.ID,
		Command: fmt.Sprintf("Run `pawl fetch %s --apply` or, for all users, `pawl catch-up` or `pawl reconcile --apply`.", d.ID),
	}
	switch d.Decisive.Last.Ending {
	case rules.EndingRefunded:
		return Step{
			Text:    "A full refund revokes on purpose, protected or not. If the refund was a favor and they should keep access, give them a grant.",
			Action:  ActionGrant,
			Subject: d.User,
			Command: "Use `pawl grant` or, to let refunds keep access for all users, set `--on-refund=keep`.",
		}
	case rules.EndingChargedBack, rules.EndingDebitFailed:
		return Step{Text: "Access returns if the money does, as with a won dispute."}
	case rules.EndingVoided:
		return Step{Text: "To forgive the invoice, give them a grant.", Action: ActionGrant, Subject: d.User, Command: "Use `pawl grant`."}
	case rules.EndingCanceled, rules.EndingCanceledForDebt, rules.EndingCanceledForDispute:
		fetch.Text = "If they have bought again, the new subscription has not reached this user. Search for their email."
		fetch.Subject = d.User
		fetch.Command = fmt.Sprintf("Use `pawl fetch %s`.", d.User)
	case rules.EndingDebitPending:
		fetch.Text = "A bank debit takes days. Access starts with checkout.session.async_payment_succeeded, so check that the endpoint is sent that event."
	}
	return fetch
}
