package stripesync

import (
	"cmp"
	"context"
	"net/url"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

// maxIndexedRefunds bounds the refunds and disputes that a listing remembers, to about 20 MB.
const maxIndexedRefunds = 100_000

// A refundIndex knows on which payments money has gone back. From basil on, an invoice's charge lies
// too deep to expand, and this spares a listing a call for each. A nil one suspects every payment.
type refundIndex struct {
	// ids holds charges and payment intents. It is filled at first use.
	ids      map[string]bool
	overflow bool
}

func (x *refundIndex) mayBeRefunded(ctx context.Context, stripe *stripeapi.Client, payment string) (bool, error) {
	if x == nil {
		return true, nil
	}
	if x.ids == nil {
		if err := x.fill(ctx, stripe); err != nil {
			return false, err
		}
	}
	return x.overflow || x.ids[payment], nil
}

func (x *refundIndex) fill(ctx context.Context, stripe *stripeapi.Client) error {
	ids, count := map[string]bool{}, 0
	for _, kind := range []stripeapi.Kind{stripeapi.Refund, stripeapi.Dispute} {
		for object, err := range stripe.List(ctx, kind, nil) {
			if err != nil && !stripeapi.NotServed(err) {
				return err
			}
			if count++; err != nil || count > maxIndexedRefunds {
				break
			}
			// Cloned, or each id would keep its whole object in memory.
			ids[strings.Clone(stripeapi.ID(object, "charge"))], ids[strings.Clone(stripeapi.ID(object, "payment_intent"))] = true, true
		}
	}
	x.ids, x.overflow = ids, count > maxIndexedRefunds
	return nil
}

// refundsAndDisputes returns the refunded charges and the disputes of an invoice whose charge or payments were expanded.
func (s *Syncer) refundsAndDisputes(ctx context.Context, invoice store.Fetched, index *refundIndex) (objects []store.Fetched, err error) {
	charges, err := s.chargesOf(ctx, invoice, index)
	if err != nil {
		return nil, err
	}
	for _, charge := range charges {
		if stripeapi.Number(charge, "amount_refunded") > 0 {
			objects = append(objects, charge)
		}
		if stripeapi.Flag(charge, "disputed") {
			disputes, err := s.stripe.FirstPage(ctx, stripeapi.Dispute, url.Values{"charge": {stripeapi.Text(charge, "id")}})
			if err != nil {
				return nil, err
			}
			objects = append(objects, disputes...)
		}
	}
	return objects, nil
}

func (s *Syncer) chargesOf(ctx context.Context, invoice store.Fetched, index *refundIndex) (charges []store.Fetched, err error) {
	if charge, err := s.stripe.Expanded(ctx, invoice, "charge"); err != nil || charge.JSON != nil {
		return []store.Fetched{charge}, err
	}
	for _, entry := range gjson.GetBytes(invoice.JSON, `payments.data.#(status=="paid")#.payment`).Array() {
		payment := store.Fetched{JSON: []byte(entry.Raw)}
		intent, charge := stripeapi.ID(payment, "payment_intent"), stripeapi.ID(payment, "charge")
		if intent+charge == "" {
			continue
		}
		found := make([]store.Fetched, 1)
		suspect, err := index.mayBeRefunded(ctx, s.stripe, cmp.Or(intent, charge))
		switch {
		case !suspect:
			found = nil
		case intent != "":
			found, err = s.stripe.FirstPage(ctx, stripeapi.Charge, url.Values{"payment_intent": {intent}})
		default:
			found[0], err = s.stripe.Get(ctx, stripeapi.Charge, charge)
		}
		if err != nil && !stripeapi.NotServed(err) {
			return nil, err
		}
		charges = append(charges, found...)
	}
	return charges, nil
}
