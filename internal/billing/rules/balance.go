package rules

import (
	"cmp"
	"slices"

	"github.com/pawl/pawl/schema"
)

// maxBalances bounds the different balances that are kept of one second.
const maxBalances = 8

// A Standing is what the newest events about a customer show of their future bills. It is kept for display only.
type Standing struct {
	At schema.Time `json:"at"`
	// Balances holds, sorted, those that were reported in that second. A negative one is a credit.
	Balances []int64 `json:"balances"`
	Currency string  `json:"currency,omitzero"`
	// Discounted reports a discount on the customer, which applies to the subscriptions that have none.
	Discounted bool `json:"discounted,omitzero"`
}

func standingOf(event *schema.StripeEvent) Standing {
	c := event.Customer
	// Every customer begins with nothing, so that is no news, and must not tie with a credit of the same second.
	bare := event.Type == "customer.created" && c.Balance == 0 && !c.Discounted
	if c.Deleted || bare {
		return Standing{}
	}
	return Standing{At: event.Created, Balances: []int64{c.Balance}, Currency: c.Currency, Discounted: c.Discounted}
}

func (s *Standing) merge(other Standing) {
	switch {
	case other.At > s.At:
		*s = other
	case other.At == s.At:
		s.Balances = mergeSorted(s.Balances, other.Balances)
		s.Balances = s.Balances[:min(len(s.Balances), maxBalances)]
		s.Currency = max(s.Currency, other.Currency)
		s.Discounted = s.Discounted || other.Discounted
	}
}

// A BalanceUse is how an invoice moved its customer's balance when it was finalized.
type BalanceUse struct {
	At     schema.Time `json:"at"`
	Before int64       `json:"before,omitzero"`
	After  int64       `json:"after,omitzero"`
}

// Balance returns the customer's balance in a currency, given the invoices of all their subscriptions.
// It is not known if the newest reports are of one second, and do not show which came last.
func (c *Customer) Balance(currency string, invoices []*Invoice) (balance int64, known bool) {
	var uses []BalanceUse
	var voided []*Invoice
	if cmp.Or(c.Standing.Currency, currency) == currency {
		for _, shown := range c.Standing.Balances {
			uses = append(uses, BalanceUse{At: c.Standing.At, Before: shown, After: shown})
		}
	}
	for _, invoice := range invoices {
		if invoice.Currency != currency || invoice.Balance.At == 0 {
			continue
		}
		uses = append(uses, invoice.Balance)
		if invoice.Void() && invoice.Balance.Before != invoice.Balance.After {
			voided = append(voided, invoice)
		}
	}

	var newest schema.Time
	for _, use := range uses {
		newest = max(newest, use.At)
	}
	uses = slices.DeleteFunc(uses, func(use BalanceUse) bool { return use.At < newest })
	if balance, known = lastBalance(uses); !known {
		return 0, false
	}
	// A void invoice gives back what it took.
	for _, invoice := range voided {
		switch {
		case invoice.WrittenOffAt == newest:
			return 0, false
		case invoice.WrittenOffAt > newest:
			balance += invoice.Balance.Before - invoice.Balance.After
		}
	}
	return balance, true
}

// lastBalance returns the one balance of a second that no invoice of that second went on from.
func lastBalance(uses []BalanceUse) (balance int64, known bool) {
	var last []int64
	for _, use := range uses {
		movedOn := slices.ContainsFunc(uses, func(next BalanceUse) bool { return next.Before == use.After && next.After != use.After })
		if !movedOn && !slices.Contains(last, use.After) {
			last = append(last, use.After)
		}
	}
	if len(last) != 1 {
		return 0, len(uses) == 0
	}
	return last[0], true
}
