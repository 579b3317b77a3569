package rules

import (
	"cmp"

	"github.com/pawl/pawl/schema"
)

// Invoice holds the facts about an invoice.
type Invoice struct {
	Bill
	FirstSeen    schema.Time `json:"first_seen,omitzero"`
	PaidAt       schema.Time `json:"paid_at,omitzero"`
	WrittenOffAt schema.Time `json:"written_off_at,omitzero"`
	// Failures holds the failed attempts by their second, until the invoice is paid.
	Failures map[int64]Failure `json:"failures,omitempty"`
	// Retry is the newest invoice.updated that told of a next attempt, until the invoice is paid.
	Retry Retry `json:"retry,omitzero"`
	// PaidBy holds the payments known to have paid it: under a payment intent's id,
	// else a charge's, the charge if one is named.
	PaidBy  map[string]string `json:"paid_by,omitempty"`
	Returns Returns           `json:"returns,omitempty"`
	// CreditNotes holds, by id, those that sent money back outside Stripe.
	CreditNotes map[string]CreditNote `json:"credit_notes,omitempty"`
}

// A Bill is an invoice as its best report shows it. It is empty while only a
// payment has told of the invoice.
type Bill struct {
	// Version is the FactsVersion that read the report. Of two equal reports, the later reading counts.
	Version      int                 `json:"version,omitzero"`
	Event        string              `json:"event,omitzero"`
	State        schema.InvoiceState `json:"state,omitzero"`
	Subscription string              `json:"subscription,omitzero"`
	Customer     string              `json:"customer,omitzero"`
	Created      schema.Time         `json:"created,omitzero"`
	Reason       string              `json:"reason,omitzero"`
	Lines        []schema.Line       `json:"lines,omitempty"`
	Cut          bool                `json:"cut,omitzero"`
	AmountPaid   int64               `json:"amount_paid,omitzero"`
	Currency     string              `json:"currency,omitzero"`
	// PaidOtherwise is what was paid outside Stripe or, if nothing was due, from the customer's balance.
	PaidOtherwise int64 `json:"paid_otherwise,omitzero"`
	// PaidOutside tells the first of those from the second.
	PaidOutside bool `json:"paid_outside,omitzero"`
	// Draft marks an open invoice that cannot be paid yet, and NotFinalized a draft that Stripe failed to finalize.
	Draft        bool `json:"draft,omitzero"`
	NotFinalized bool `json:"not_finalized,omitzero"`
	// Uncollectible marks a written-off invoice that is not void, and so can still be paid.
	Uncollectible bool `json:"uncollectible,omitzero"`
	// AmountDue is kept until the invoice is paid, and PayURL while it can be. The URL is private to the customer.
	AmountDue int64  `json:"amount_due,omitzero"`
	PayURL    string `json:"pay_url,omitzero"`
	// ID is kept of an unpaid invoice for a change, which may be that of a pending update, and of one that is NotFinalized.
	ID string `json:"id,omitzero"`
	// Attempted is kept of an invoice that was written off, to tell a debt from a gift.
	Attempted bool `json:"attempted,omitzero"`
	// DueAt is kept of an invoice that was sent to the customer, until it is paid.
	DueAt schema.Time `json:"due_at,omitzero"`

	// The rest is kept for display only. The URLs are private to the customer, like PayURL.
	Total   int64      `json:"total,omitzero"`
	Balance BalanceUse `json:"balance,omitzero"`
	Number  string     `json:"number,omitzero"`
	ViewURL string     `json:"view_url,omitzero"`
	PDFURL  string     `json:"pdf_url,omitzero"`
}

// Void reports whether the invoice can never be paid.
func (b Bill) Void() bool { return b.State == schema.InvoiceWrittenOff && !b.Uncollectible }

// ForgetURLs drops the addresses that show the buyer's name.
func (b *Bill) ForgetURLs() {
	b.PayURL = ""
	b.ViewURL = ""
	b.PDFURL = ""
}

// A Failure is a failed attempt to pay.
type Failure struct {
	Event       string      `json:"event"`
	NextAttempt schema.Time `json:"next_attempt,omitzero"`
	// Unsure marks an attempt that a fetch found with no retry planned. It was the last to fail, or is a bank debit on its way.
	Unsure bool `json:"unsure,omitzero"`
	// Fetched marks an attempt that only a fetch has found, and whose time is therefore not known.
	Fetched bool `json:"fetched,omitzero"`
}

// A Retry says when Stripe will try again to collect an invoice.
type Retry struct {
	Report
	NextAttempt schema.Time `json:"next_attempt"`
}

// The billing reasons that a rule names.
const (
	reasonCycle     = "subscription_cycle"
	reasonUpdate    = "subscription_update"
	reasonThreshold = "subscription_threshold"
)

// InvoiceFacts returns what an invoice event says.
func InvoiceFacts(event *schema.StripeEvent) Invoice {
	in := event.Invoice
	facts := Invoice{Bill: billOf(event), FirstSeen: event.Created}
	paidAt := event.Created
	failedAt := event.Created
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
	case in.State == schema.InvoiceWrittenOff:
		facts.WrittenOffAt = cmp.Or(in.WrittenOffAt, event.Created)
	case event.Type == "invoice.updated":
		facts.Retry = Retry{reportOf(event), in.NextAttempt}
	case in.Failed, in.Attempted && event.Fetched():
		failure := Failure{Event: event.ID, NextAttempt: in.NextAttempt, Unsure: !in.Failed, Fetched: event.Fetched()}
		facts.Failures = map[int64]Failure{int64(failedAt): failure}
	}
	return facts
}

func billOf(event *schema.StripeEvent) Bill {
	in := event.Invoice
	bill := Bill{
		Version:       FactsVersion,
		Event:         event.ID,
		State:         in.State,
		Subscription:  in.Subscription,
		Customer:      in.Customer,
		Created:       in.Created,
		Reason:        in.BillingReason,
		Lines:         in.Lines,
		Cut:           in.Cut,
		AmountPaid:    in.AmountPaid,
		Currency:      in.Currency,
		PaidOtherwise: in.PaidOtherwise,
		Draft:         in.Draft,
		NotFinalized:  in.NotFinalized,
		PayURL:        in.PayURL,
		Total:         in.Total,
		Balance:       BalanceUse{At: in.FinalizedAt, Before: in.BalanceBefore, After: in.BalanceAfter},
		Number:        in.Number,
		ViewURL:       in.ViewURL,
		PDFURL:        in.PDFURL,
	}
	if in.State == schema.InvoicePaid {
		bill.PaidOutside = in.AmountDue > in.AmountPaid
		return bill
	}
	bill.AmountDue = in.AmountDue
	bill.DueAt = in.DueAt
	if in.BillingReason == reasonUpdate || in.NotFinalized {
		bill.ID = in.ID
	}
	if in.State == schema.InvoiceWrittenOff {
		bill.Attempted = in.Attempted
		bill.Uncollectible = !in.Void
	}
	return bill
}

// PaidBy returns what a successful payment tells its invoice.
func PaidBy(payment schema.InvoicePayment) Invoice {
	return Invoice{PaidBy: map[string]string{cmp.Or(payment.PaymentIntent, payment.Charge): payment.Charge}}
}

// Merge adds the facts that other holds.
func (i *Invoice) Merge(other Invoice) {
	if other.betterThan(i.Bill) {
		i.Bill = other.Bill
	}
	i.FirstSeen = earliest(i.FirstSeen, other.FirstSeen)
	i.PaidAt = earliest(i.PaidAt, other.PaidAt)
	i.WrittenOffAt = earliest(i.WrittenOffAt, other.WrittenOffAt)
	mergeMap(&i.Failures, other.Failures, (*Failure).merge)
	if cmp.Or(cmp.Compare(other.Retry.At, i.Retry.At), cmp.Compare(other.Retry.Event, i.Retry.Event)) > 0 {
		i.Retry = other.Retry
	}
	if i.paid() {
		i.Failures = nil
		i.Retry = Retry{}
	}
	mergeMap(&i.PaidBy, other.PaidBy, func(charge *string, other string) { *charge = max(*charge, other) })
	i.Returns.merge(other.Returns)
	mergeMap(&i.CreditNotes, other.CreditNotes, (*CreditNote).merge)
}

// merge prefers, of two reports in one second, the one that is sure, then an event's, and then the one that plans a retry.
func (f *Failure) merge(other Failure) {
	better := cmp.Or(
		compareBool(f.Unsure, other.Unsure),
		compareBool(f.Fetched, other.Fetched),
		compareBool(other.NextAttempt != 0, f.NextAttempt != 0),
		cmp.Compare(other.Event, f.Event),
	) > 0
	if f.Event == "" || better {
		*f = other
	}
}

// betterThan prefers the report that has come further, and then the one that says more.
func (b Bill) betterThan(other Bill) bool {
	return cmp.Or(
		cmp.Compare(b.progress(), other.progress()),
		cmp.Compare(b.Version, other.Version),
		compareBool(other.Uncollectible, b.Uncollectible),
		compareBool(other.Cut, b.Cut),
		compareBool(b.PayURL != "", other.PayURL != ""),
		cmp.Compare(b.Event, other.Event),
	) > 0
}

// progress ranks how far an invoice has come, from not reported at all to paid.
func (b Bill) progress() int {
	switch {
	case b.State == schema.InvoicePaid:
		return 5
	case b.State == schema.InvoiceWrittenOff:
		return 4
	case b.State == "":
		return 0
	case b.NotFinalized:
		return 2
	case b.Draft:
		return 1
	}
	return 3
}

// Outdates reports whether i has come further than other, or has failed since.
func (i *Invoice) Outdates(other Invoice) bool {
	order := cmp.Compare(i.progress(), other.progress())
	if order != 0 || i.State != schema.InvoiceOpen {
		return order > 0
	}
	return i.lastFailure() > max(other.lastFailure(), other.Retry.At)
}

// Failed reports whether an attempt to pay the invoice failed or needs 3-D Secure, and it has not been paid since.
func (i *Invoice) Failed() bool {
	for _, failure := range i.Failures {
		if !failure.Unsure {
			return true
		}
	}
	return i.Retry.At != 0
}

// NextAttempt returns when Stripe will try again to collect the invoice, or none.
func (i *Invoice) NextAttempt() schema.Time {
	if i.State != schema.InvoiceOpen {
		return 0
	}
	at := i.lastFailure()
	told := i.Failures[int64(at)].NextAttempt
	updateKnowsBetter := told == 0 || i.Retry.At > at
	if i.Retry.NextAttempt > at && updateKnowsBetter {
		return i.Retry.NextAttempt
	}
	return told
}

// Reversal returns how the last of the money paid on the invoice went back, or nothing while some of it is kept.
func (i *Invoice) Reversal(policy *Policy) Reversal {
	if i.AmountPaid > 0 && i.PaidOtherwise == 0 {
		if back := i.Returns.reversal(policy, i.AmountPaid, i.PaidBy); back.At != 0 {
			return back
		}
	}
	back, last := i.sentBack()
	paid := i.AmountPaid + i.PaidOtherwise
	notesCount := back > 0 && !policy.KeepOnRefund
	if !notesCount || paid <= 0 {
		return Reversal{}
	}
	// Credit notes add up with what went back through Stripe, unless that may have been a surplus payment.
	if len(i.Returns) >= len(i.PaidBy) {
		for id, charge := range i.Returns {
			share := cmp.Or(charge.Share, i.AmountPaid)
			amount, how := charge.wentBack(policy, cmp.Or(charge.Amount, share))
			how.Charge = id
			back += min(amount, share)
			last = last.orLater(how)
		}
	}
	if back < paid {
		return Reversal{}
	}
	return last
}

func (i *Invoice) paid() bool { return i.State == schema.InvoicePaid }

func (i *Invoice) created() schema.Time { return cmp.Or(i.Created, i.FirstSeen) }

func (i *Invoice) lastFailure() (last schema.Time) {
	for at := range i.Failures {
		last = max(last, schema.Time(at))
	}
	return last
}
