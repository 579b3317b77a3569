// Package rules decides what Stripe's events mean for access. It does no I/O and never reads the clock.
//
//	events -> facts -> grants -> entitlement
//
// An event is first turned into facts about a subscription, an invoice, a payment, a purchase or a
// customer. Every Merge method gives the same result in any order and with any repeats, so the order
// of delivery cannot matter. The JSON form of the facts is stored, so its names must never change.
//
// Derive turns a subscription's facts into grants. Purchases and operators give grants too, and Entitle
// folds all of a user's grants into their entitlement.
//
// # Access is what the money pays for
//
// Derive judges each item of a subscription by itself:
//
//   - An invoice has one fate: it is kept, unpaid, refunded, or none of these (fate.go).
//   - A line of an invoice buys its own time, at a rate: its amount over its length. A credit has a
//     negative rate. The lines of one second are one change (line.go).
//   - The position at a moment is what the lines that cover it add up to: whether one is a debt, and
//     which order the kept money pays for (position.go). An order is a price and a quantity (order.go).
//   - With no debt, the user has what Stripe shows. In debt they have what is paid for (verdict.go),
//     and for a short while what they held before (grace.go), unless all of it went back (revocation.go).
//
// For example, at 100 a seat for the year:
//
//	January  +500              5 seats, kept
//	April    -375 +3750        a change to 50 seats, unpaid
//	July     -2500 +2550       seat 51, kept
//
// From July on, the money is the 500 a year that was held before the debt, plus the 100 a year that was
// paid since. That pays for six seats, although Stripe shows 51.
package rules
