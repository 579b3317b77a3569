package convergence

import (
	"slices"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

// money says what became of an amount that was asked for.
type money int

const (
	awaited   money = iota // Stripe has not collected it yet, and may still.
	waived                 // The invoice was voided before any attempt to pay it.
	defaulted              // The payment failed, and the invoice was then voided or written off.
	kept                   // It was paid, and the seller still has some of it.
	returning              // It was refunded, but the bank sent a refund back. The seller owes it to the customer.
	returned               // It was paid, and all of it went back.
)

func (m money) paid() bool { return m == kept || m == returning || m == returned }

// moneyOf says what became of a successful charge. An empty id stands for a payment that needed no charge.
func (a *Auditor) moneyOf(chargeID string) (m money, chargedBack bool) {
	charge := a.stripe.Charge(chargeID)
	if charge.Status != stripesim.ChargeSucceeded {
		return kept, false
	}
	back, all := charge.AmountRefunded, charge.Amount
	if dispute := a.stripe.Dispute(charge.Dispute); dispute.Status == stripesim.DisputeLost {
		// Exchange rates move the amount of a dispute, so nine tenths count as all.
		back, all, chargedBack = back+dispute.Amount, (all*9+9)/10, true
	}
	if back >= all {
		return returned, chargedBack
	}
	for _, refund := range a.stripe.RefundsOf(chargeID) {
		if refund.Status == stripesim.RefundFailed {
			back += refund.Amount
		}
	}
	if back >= all {
		return returning, chargedBack
	}
	return kept, false
}

// A bill is an invoice with what became of its money.
type bill struct {
	stripesim.Invoice
	money       money
	chargedBack bool
	failures    []time.Time
	// proposal marks the invoice of a pending update. Until it is paid, the change that it bills has not happened.
	proposal bool
}

func (a *Auditor) billsOf(r *record) []*bill {
	var bills []*bill
	for _, id := range a.stripe.Subscription(r.id).Invoices {
		b := &bill{Invoice: a.stripe.Invoice(id), failures: r.failures[id], proposal: r.proposals[id]}
		switch {
		case b.Status == stripesim.InvoicePaid:
			b.money, b.chargedBack = a.moneyOf(b.Charge)
		case b.Unsettled():
			b.money = awaited
		case len(b.failures) > 0:
			b.money = defaulted
		default:
			b.money = waived
		}
		bills = append(bills, b)
	}
	return bills
}

// inDebt reports whether the customer failed to pay the bill for something that they got.
func (b *bill) inDebt() bool { return len(b.failures) > 0 && !b.money.paid() && !b.proposal }

// An entry is an invoice line in the books: a charge for a stretch of time, or a credit for it.
type entry struct {
	stripesim.Line
	bill *bill
}

func (e entry) isCharge() bool { return e.Amount > 0 }
func (e entry) isCredit() bool { return e.Amount < 0 }

// opensPeriod tells the charge for a whole period from that for a change within one.
func (e entry) opensPeriod() bool { return e.isCharge() && !e.Proration }

// A ledger holds the entries for one thing that a subscription sells, its plan or one add-on, in the order in
// which they were made. Entries that cost nothing, as those of a trial do, are left out.
type ledger []entry

func ledgerOf(item stripesim.Item, bills []*bill) (l ledger) {
	for _, b := range bills {
		for _, line := range b.Lines {
			if line.Amount != 0 && limitOf(productOf(line.Item.Price)) == limitOf(productOf(item.Price)) && (!b.proposal || b.money.paid()) {
				l = append(l, entry{line, b})
			}
		}
	}
	return l
}

// since returns the entries from the last one that matches on, or all of them if none does.
func (l ledger) since(matches func(entry) bool) ledger {
	for i, e := range slices.Backward(l) {
		if matches(e) {
			return l[i:]
		}
	}
	return l
}

// endOf returns the end of the time that entry i bought. A later credit cuts it short if its bill's money is as given.
func (l ledger) endOf(i int, crediting ...money) time.Time {
	end := l[i].End
	for _, later := range l[i+1:] {
		if later.isCredit() && later.End.Equal(l[i].End) && slices.Contains(crediting, later.bill.money) {
			end = earliest(end, later.Start)
		}
	}
	return end
}

func latest(a, b time.Time) time.Time {
	if b.After(a) {
		return b
	}
	return a
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
