package stripesim

import "cmp"

type wireNoteRefund struct {
	Amount int64  `json:"amount_refunded"`
	Refund string `json:"refund"`
}

type wireCreditNote struct {
	Money       wireMoney         `json:",embed"`
	Customer    any               `json:"customer"`
	Balance     text              `json:"customer_balance_transaction"`
	Invoice     any               `json:"invoice"`
	OutOfBand   *int64            `json:"out_of_band_amount"`
	PostPayment *int64            `json:"post_payment_amount,omitzero"`
	PrePayment  *int64            `json:"pre_payment_amount,omitzero"`
	Refund      *text             `json:"refund,omitzero"`
	Refunds     *[]wireNoteRefund `json:"refunds,omitzero"`
	Total       int64             `json:"total"`
	Type        string            `json:"type"`
	VoidedAt    stamp             `json:"voided_at"`
}

func (n CreditNote) wire(v view) any {
	status := cmp.Or(when(n.VoidedAt.IsZero(), "issued"), "void")
	w := wireCreditNote{
		Money:    wireMoney{n.ID, "credit_note", n.Amount, stampOf(n.Created), currencyOf(n.Currency), v.live, status},
		Customer: v.link("customer", n.Customer), Balance: when(n.Credited > 0, text("cbtxn"+n.ID[len("cn"):])),
		Invoice: v.link("invoice", n.Invoice), OutOfBand: when(n.OutOfBand > 0, &n.OutOfBand), Total: n.Amount,
		Type: cmp.Or(when(n.AfterPay, "post_payment"), "pre_payment"), VoidedAt: stampOf(n.VoidedAt),
	}
	if v.shape == BeforeBasil {
		w.Refund = new(text(n.Refund))
		return w
	}
	w.PostPayment = new(when(n.AfterPay, n.Amount))
	w.PrePayment = new(when(!n.AfterPay, n.Amount))
	w.Refunds = new(when(n.Refund != "", []wireNoteRefund{{n.Refunded, n.Refund}}))
	return w
}

func (n CreditNote) identity() (id, kind, collection string) {
	return n.ID, "credit_note", "credit_notes"
}
