package billing

import (
	"context"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/schema"
)

// fileEvents drops the repeats and files each other event's facts with the rows they belong to.
func (b *batch) fileEvents(ctx context.Context) (err error) {
	if b.fresh, err = claim(ctx, b.tx, b.policy, b.source, b.events); err != nil {
		return err
	}
	thin := fetchList{scope: store.ThinEventScope}
	for position, e := range b.events {
		switch {
		case b.fresh[e.ID] != e:
		case e.Related != nil:
			thin.request(e.ID, fetch{kind: e.Related.Kind, id: e.Related.ID, reason: e.Type})
		default:
			b.file(e, causes{position})
		}
	}
	return thin.save(ctx, b.tx)
}

func (b *batch) file(e *event, by causes) {
	b.contacts.Add(&e.StripeEvent)
	switch {
	case e.Subscription != nil:
		b.fileSnapshot(e, by)
	case e.Schedule != nil:
		b.subscriptions.edit(e.Schedule.Subscription, by, func(known *rules.Subscription) { known.Merge(rules.ScheduleFacts(&e.StripeEvent)) })
	case e.Invoice != nil:
		b.fileInvoice(e, by)
	case e.InvoicePayment != nil:
		b.fileLink(*e.InvoicePayment, by)
		b.invoices.edit(e.InvoicePayment.Invoice, by, func(known *rules.Invoice) { known.Merge(rules.PaidBy(*e.InvoicePayment)) })
	case e.CreditNote != nil:
		b.invoices.edit(e.CreditNote.Invoice, by, func(known *rules.Invoice) { known.Merge(rules.CreditNoteFacts(&e.StripeEvent)) })
	case e.Checkout != nil:
		b.fileCheckout(e, e.Checkout, by)
	case e.Purchase != nil:
		b.filePurchase(e, by)
	case e.Charge != nil:
		b.fileReturn(e, by)
		if e.Charge.Invoice != "" {
			b.fileLink(schema.InvoicePayment{Invoice: e.Charge.Invoice, Charge: e.Charge.ID, PaymentIntent: e.Charge.PaymentIntent}, by)
		}
	case e.Refund != nil, e.Dispute != nil:
		b.fileReturn(e, by)
	case e.Customer != nil:
		b.fileNames(e, e.Customer.ID, e.Customer.Metadata, by)
	}
}

func (b *batch) fileSnapshot(e *event, by causes) {
	facts := rules.SubscriptionFacts(&e.StripeEvent)
	b.subscriptions.edit(e.Subscription.ID, by, func(known *rules.Subscription) {
		e.staleIf(known.Outdates(facts, b.policy))
		known.Merge(facts)
	})
	b.fileNames(e, e.Subscription.Customer, e.Subscription.Metadata, by)
}

func (b *batch) fileInvoice(e *event, by causes) {
	facts := rules.InvoiceFacts(&e.StripeEvent)
	b.invoices.edit(e.Invoice.ID, by, func(known *rules.Invoice) {
		e.staleIf(known.Outdates(facts))
		b.subscriptions.touch(known.Subscription, nil) // should the invoice move to another
		b.mergeInvoice(e, known, facts)
	})
	for _, payment := range e.Invoice.Payments {
		b.fileLink(payment, by)
	}
	// The invoice may be the first to tie the subscription to its customer,
	// whose owner must then hold still.
	b.customers.touch(e.Invoice.Customer, nil)
}

func (b *batch) fileLink(link schema.InvoicePayment, by causes) {
	facts := rules.Payment{Invoices: map[string]int64{link.Invoice: link.Amount}}
	merge := func(known *rules.Payment) { known.Merge(facts) }
	b.charges.edit(link.Charge, by, merge)
	b.intents.edit(link.PaymentIntent, by, merge)
}

func (b *batch) fileReturn(e *event, by causes) {
	facts := rules.ReturnFacts(&e.StripeEvent)
	for id, charge := range facts.Charges {
		b.charges.edit(id, by, func(known *rules.Payment) {
			stored := known.Charges[id]
			e.staleIf(stored.Outdates(charge))
			known.Merge(facts)
		})
	}
}

func (b *batch) fileCheckout(e *event, session *schema.Checkout, by causes) {
	facts := rules.CheckoutFacts(&e.StripeEvent)
	b.checkouts.edit(session.ID, by, func(known *rules.Checkout) {
		e.staleIf(known.Outdates(facts))
		known.Merge(facts)
	})
	b.fileNames(e, session.Customer, session.Metadata, by)
}

func (b *batch) filePurchase(e *event, by causes) {
	p := e.Purchase
	facts := rules.PurchaseFacts(&e.StripeEvent)
	b.fileCheckout(e, &p.Checkout, by)
	b.purchases.edit(p.ID, by, func(known *rules.Purchase) { known.Merge(facts) })
	// A refund or a dispute names the payment intent, and never the session.
	b.intents.edit(p.PaymentIntent, by, func(known *rules.Payment) { known.Merge(rules.Payment{Purchase: p.ID}) })
}

func (b *batch) fileNames(e *event, customer string, metadata schema.Metadata, by causes) {
	facts := rules.CustomerFacts(&e.StripeEvent, metadata)
	b.customers.edit(customer, by, func(known *rules.Customer) { known.Merge(facts) })
}
