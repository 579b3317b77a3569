package stripeapi

// NeededEventTypes are those that a webhook endpoint must send for Pawl to miss nothing.
var NeededEventTypes = []string{
	"customer.subscription.created", "customer.subscription.updated", "customer.subscription.deleted",
	"checkout.session.completed", "checkout.session.async_payment_succeeded", "checkout.session.async_payment_failed", "checkout.session.expired",
	"invoice.paid", "invoice.payment_failed", "invoice.voided", "invoice.marked_uncollectible", "invoice_payment.paid",
	"charge.refunded", "charge.dispute.created", "charge.dispute.updated", "charge.dispute.closed",
	"customer.created", "customer.updated", "customer.deleted",
}

// SpareEventTypes are those that Pawl also applies, but that only repeat what the needed ones say.
var SpareEventTypes = []string{
	"customer.subscription.paused", "customer.subscription.resumed", "customer.subscription.trial_will_end",
	"customer.subscription.pending_update_applied", "customer.subscription.pending_update_expired",
	"invoice.payment_succeeded", "charge.dispute.funds_withdrawn", "charge.dispute.funds_reinstated",
}
