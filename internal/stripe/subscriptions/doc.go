// Package subscriptions cancels and resumes a user's subscription, and changes its items, its trial and its discount.
//
// A request names the state that it wants, never a step such as "one more seat". Pawl reads the subscription
// from Stripe (refresh.go), makes only the calls that are still needed, reads it again and applies what it sees.
// Repeating a request is therefore harmless. A call that can charge is also stored before it is sent (slot.go).
//
// A change of items goes through these steps (items.go):
//
//	edits.go    which items differ from what was asked for
//	phases.go   what that means for the changes that are scheduled
//	quote.go    what Stripe would bill, and so the call to make
//	paid.go     whether that would credit time that nobody paid for
//
// No change may unseat a member of the team (seats.go), and a quantity can follow their number (follow.go).
// A plan's overage prices go with it, and usage is reported before they do (meters.go).
//
// Pawl changes only what it was asked to. Stripe replaces a schedule whole, so all that its phases hold
// is read and sent back (terms.go, schedule.go), and what a cancellation cuts off is kept (cut.go).
package subscriptions
