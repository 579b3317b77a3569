package stripeapi

import "slices"

// EssentialEventTypes are those without which Pawl misses payments, cancellations or owners.
var EssentialEventTypes = []string{
	"customer.subscription.created", "customer.subscription.updated", "customer.subscription.deleted",
	"checkout.session.completed", "checkout.session.async_payment_succeeded", "checkout.session.async_payment_failed", "checkout.session.expired",
	"invoice.paid", "invoice.payment_failed", "invoice.voided", "invoice.marked_uncollectible", "invoice_payment.paid",
	"charge.refunded", "charge.dispute.created", "charge.dispute.updated", "charge.dispute.closed",
	"customer.created", "customer.updated", "customer.deleted",
}

// CorrectingEventTypes tell that a refund was canceled or has failed, and when a
// failed payment is tried again if Stripe's automations are on.
var CorrectingEventTypes = []string{"invoice.updated", "refund.created", "refund.updated", "refund.failed", "charge.refund.updated"}

// BillEventTypes tell of the bills that go wrong with no declined payment, and of money that is sent back outside Stripe.
var BillEventTypes = []string{
	"invoice.finalized", "invoice.finalization_failed", "invoice.payment_action_required", "credit_note.created", "credit_note.voided",
}

// ScheduleEventTypes tell of a change that is scheduled for later, which the billing page shows.
var ScheduleEventTypes = []string{"subscription_schedule.created", "subscription_schedule.updated"}

// NeededEventTypes are those that a webhook endpoint must send for Pawl to miss nothing.
var NeededEventTypes = slices.Concat(EssentialEventTypes, CorrectingEventTypes, BillEventTypes, ScheduleEventTypes)

// SpareEventTypes are those that Pawl also applies, but that only repeat what the needed ones say.
var SpareEventTypes = []string{
	"customer.subscription.paused", "customer.subscription.resumed", "customer.subscription.trial_will_end",
	"customer.subscription.pending_update_applied", "customer.subscription.pending_update_expired",
	"invoice.payment_succeeded", "invoice.sent", "invoice.overdue", "credit_note.updated",
	"charge.dispute.funds_withdrawn", "charge.dispute.funds_reinstated",
}
