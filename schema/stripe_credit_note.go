package schema

import "errors"

// A CreditNote records money that was sent back outside Stripe, as by a bank transfer.
type CreditNote struct {
	ID      string
	Invoice string
	// OutOfBand is the amount that was sent. The rest of a note is a refund, which
	// has its own events, or stays with the merchant as the customer's balance.
	OutOfBand int64
	Created   Time
	Void      bool
}

// decodeCreditNote returns nil for a note that sends no money back outside Stripe.
func decodeCreditNote(raw []byte) (*CreditNote, error) {
	var w struct {
		ID        ref    `json:"id"`
		Invoice   ref    `json:"invoice"`
		OutOfBand int64  `json:"out_of_band_amount"`
		Created   Time   `json:"created"`
		Status    string `json:"status"`
	}
	if err := unmarshal(raw, &w); err != nil {
		return nil, err
	}
	switch {
	case w.OutOfBand <= 0:
		return nil, nil
	case w.ID == "":
		return nil, errors.New("id is missing")
	case w.Invoice == "":
		return nil, errors.New("invoice is missing")
	}
	return &CreditNote{
		ID:        string(w.ID),
		Invoice:   string(w.Invoice),
		OutOfBand: w.OutOfBand,
		Created:   w.Created,
		Void:      w.Status == "void",
	}, nil
}
