package rules

import (
	"cmp"
	"maps"
	"slices"

	"github.com/pawl/pawl/schema"
)

// Invoice holds the facts about an invoice.
type Invoice struct {
	Bill
	FirstSeen schema.Time `json:"first_seen,omitzero"`
	PaidAt    schema.Time `json:"paid_at,omitzero"`
	// Failures holds the failed attempts by their second, while the invoice is open.
	Failures map[int64]Failure `json:"failures,omitempty"`
	// PaidBy holds the payments known to have paid it: under a payment intent's id,
	// else a charge's, the charge if one is named.
	PaidBy map[string]string `json:"paid_by,omitempty"`
	// Returns holds, by charge, the payments on which money has gone back or is disputed.
	Returns map[string]Return `json:"returns,omitempty"`
}

// A Bill is an invoice as its best report shows it. It is empty while only a
// payment has told of the invoice.
type Bill struct {
	Event        string              `json:"event,omitzero"`
	State        schema.InvoiceState `json:"state,omitzero"`
	Subscription string              `json:"subscription,omitzero"`
	Customer     string              `json:"customer,omitzero"`
	Created      schema.Time         `json:"created,omitzero"`
	PeriodEnd    schema.Time         `json:"period_end,omitzero"`
	Items        []schema.Item       `json:"items,omitempty"`
	WholePeriod  bool                `json:"whole_period,omitzero"`
	Cut          bool                `json:"cut,omitzero"`
	AmountPaid   int64               `json:"amount_paid,omitzero"`
}

// A Failure is a failed attempt to pay.
type Failure struct {
	Event       string      `json:"event"`
	NextAttempt schema.Time `json:"next_attempt,omitzero"`
}

// A Return is a charge's refunds and disputes, and what the charge paid of an
// invoice. A Share of zero is the whole.
type Return struct {
	Charge
	Share int64 `json:"share,omitzero"`
}

var invoiceProgress = []schema.InvoiceState{schema.InvoiceOpen, schema.InvoiceWrittenOff, schema.InvoicePaid}

// InvoiceFacts returns what an invoice event says.
func InvoiceFacts(event *schema.StripeEvent) Invoice {
	in := event.Invoice
	facts := Invoice{FirstSeen: event.Created, Bill: Bill{
		Event: event.ID, State: in.State, Subscription: in.Subscription, Customer: in.Customer, Created: in.Created,
		PeriodEnd: in.PeriodEnd, Items: in.Items, WholePeriod: in.WholePeriod, Cut: in.Cut, AmountPaid: in.AmountPaid,
	}}
	paidAt, failedAt := event.Created, event.Created
	// A fetch says when Pawl asked, not when anything happened, and asking again must not lengthen access.
	if event.Fetched() {
		paidAt = cmp.Or(in.PaidAt, in.Created, paidAt)
		if in.NextAttempt == 0 {
			failedAt = cmp.Or(in.FinalizedAt, in.Created, failedAt)
		}
	}
	switch {
	case in.State == schema.InvoicePaid:
		facts.PaidAt = paidAt
		for _, payment := range in.Payments {
			facts.Merge(PaidBy(payment))
		}
	case in.Failed:
		facts.Failures = map[int64]Failure{int64(failedAt): {Event: event.ID, NextAttempt: in.NextAttempt}}
	}
	return facts
}

// PaidBy returns what a successful payment tells its invoice.
func PaidBy(payment schema.InvoicePayment) Invoice {
	return Invoice{PaidBy: map[string]string{cmp.Or(payment.PaymentIntent, payment.Charge): payment.Charge}}
}

// Merge adds the facts that other holds.
func (i *Invoice) Merge(other Invoice) {
	if cmp.Or(compareProgress(other.Bill, i.Bill), compareBool(i.Cut, other.Cut), cmp.Compare(other.Event, i.Event)) > 0 {
		i.Bill = other.Bill
	}
	i.FirstSeen = earliest(i.FirstSeen, other.FirstSeen)
	i.PaidAt = earliest(i.PaidAt, other.PaidAt)
	mergeMap(&i.Failures, other.Failures, func(f *Failure, other Failure) {
		if other.Event > f.Event {
			*f = other
		}
	})
	if i.State != schema.InvoiceOpen {
		i.Failures = nil
	}
	mergeMap(&i.PaidBy, other.PaidBy, func(charge *string, other string) { *charge = max(*charge, other) })
	mergeMap(&i.Returns, other.Returns, func(r *Return, other Return) {
		r.Merge(other.Charge)
		r.Share = max(r.Share, other.Share)
	})
}

// Outdates reports whether i has come further than other, or has failed since.
func (i *Invoice) Outdates(other Invoice) bool {
	return cmp.Or(compareProgress(i.Bill, other.Bill), cmp.Compare(i.lastFailure(), other.lastFailure())) > 0
}

func compareProgress(a, b Bill) int {
	return cmp.Compare(slices.Index(invoiceProgress, a.State), slices.Index(invoiceProgress, b.State))
}

func (i *Invoice) created() schema.Time { return cmp.Or(i.Created, i.FirstSeen) }

func (i *Invoice) lastFailure() (last schema.Time) {
	for at := range i.Failures {
		last = max(last, schema.Time(at))
	}
	return last
}

// reversedAt returns when the last of the money paid on the invoice went back,
// or none while some of it is kept.
func (i *Invoice) reversedAt(policy *Policy) (last schema.Time) {
	var back int64
	// The sum alone would take the refund of a second, surplus payment for all of the money.
	kept := maps.Clone(i.PaidBy)
	for charge, r := range i.Returns {
		if at := r.reversedAt(policy); at != 0 {
			back += cmp.Or(r.Share, i.AmountPaid)
			last = max(last, at)
			maps.DeleteFunc(kept, func(payment, itsCharge string) bool { return payment == r.PaymentIntent || itsCharge == charge })
		}
	}
	if back < i.AmountPaid || len(kept) > 0 {
		return 0
	}
	return last
}
