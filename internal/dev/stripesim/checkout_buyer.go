package stripesim

import (
	"maps"
	"slices"
)

// AddOptionalItem is the buyer adding one of a session's optional items.
func (a *Account) AddOptionalItem(id, price string) (Checkout, error) {
	return a.reorder(id, func(c Checkout, order *Order) error {
		i := slices.IndexFunc(c.OptionalItems, func(item OptionalItem) bool { return item.Price == price })
		if i < 0 || slices.Contains(order.AddOns, price) {
			return refuse("The Checkout Session %s does not offer %s.", id, price)
		}
		order.AddOns = append(slices.Clone(order.AddOns), price)
		order.Quantities = map[string]int64{price: c.OptionalItems[i].Quantity}
		maps.Copy(order.Quantities, c.Order.Quantities)
		return nil
	})
}

// LocalizeCheckout is a buyer abroad opening a session. They are billed in their own currency if every price has
// an amount in it. Otherwise Adaptive Pricing converts at the given rate.
func (a *Account) LocalizeCheckout(id string, local Presentment) (Checkout, error) {
	return a.reorder(id, func(c Checkout, order *Order) error {
		if slices.ContainsFunc(c.Items, func(item Item) bool { return item.Price.checkCurrency(local.Currency) != nil }) {
			order.Presentment = local
		} else {
			order.Currency = local.Currency
		}
		return nil
	})
}

// PayCheckout pays by card. Without a trial, the subscription is created incomplete and turns active in the same second.
func (a *Account) PayCheckout(id string) (Checkout, error) {
	return a.submit(id, ChargeSucceeded)
}

// DeclineCheckout tries a card that is declined. That leaves the session open, and in subscription mode
// an incomplete subscription. If no money is due, the session completes.
func (a *Account) DeclineCheckout(id string) (Checkout, error) {
	return a.submit(id, ChargeFailed)
}

// DebitCheckout pays by bank debit: the session completes unpaid, and a subscription is active
// before any money has moved. [Account.SettleDebit] decides the payment.
func (a *Account) DebitCheckout(id string) (Checkout, error) {
	return a.submit(id, ChargePending)
}

// SettleDebit ends a session's pending bank debit. A failure voids a subscription's invoice and leaves it active.
func (a *Account) SettleDebit(id string, succeeds bool) (Checkout, error) {
	return step(a, &a.checkouts, id, func(c *Checkout) error {
		invoice := a.invoices.get(c.Invoice)
		payment := a.payments.get(c.PaymentIntent)
		if invoice != nil {
			payment = a.payments.get(invoice.PaymentIntent)
		}
		switch {
		case payment == nil || payment.Status != "processing":
			return refuse("The Checkout Session %s has no pending payment.", id)
		case invoice == nil && succeeds:
			a.collect(payment, ChargeSucceeded)
		case invoice == nil:
			a.collect(payment, ChargeFailed)
		case succeeds:
			a.pay(invoice)
		default:
			a.fail(invoice)
			a.writeOff(invoice, InvoiceVoid)
		}
		c.Paid = succeeds
		if succeeds {
			a.emit("checkout.session.async_payment_succeeded", *c)
		} else {
			a.emit("checkout.session.async_payment_failed", *c)
		}
		return nil
	})
}

func (a *Account) reorder(id string, edit func(Checkout, *Order) error) (Checkout, error) {
	return step(a, &a.checkouts, id, func(c *Checkout) error {
		if err := a.checkOpen(c); err != nil {
			return err
		}
		order := c.Order
		if err := edit(*c, &order); err != nil {
			return err
		}
		return a.priceCheckout(c, order)
	})
}

func (a *Account) checkOpen(c *Checkout) error {
	a.expireIfDue(c)
	if c.Status != CheckoutOpen {
		return refuse("The Checkout Session %s is %s.", c.ID, c.Status)
	}
	return nil
}

// submit is the buyer pressing the button. The outcome is that of the charge, if any money is due.
func (a *Account) submit(id string, outcome ChargeStatus) (Checkout, error) {
	return step(a, &a.checkouts, id, func(c *Checkout) error {
		if err := a.checkOpen(c); err != nil {
			return err
		}
		if c.Mode() == "payment" {
			a.submitPurchase(c, outcome)
			return nil
		}
		return a.submitSubscription(c, outcome)
	})
}

func (a *Account) submitPurchase(c *Checkout, outcome ChargeStatus) {
	if c.Customer == "" && c.CreateCustomer {
		c.Customer = a.addCustomer(Customer{Email: c.Email}).ID
	}
	if c.Amount == 0 {
		a.complete(c, true)
		return
	}
	if c.PaymentIntent == "" {
		c.PaymentIntent = a.addPayment(Payment{
			Customer: c.Customer, Amount: c.Amount, Currency: c.Order.Currency, Presentment: c.Order.Presentment, Metadata: c.Order.Metadata,
		}).ID
	}
	a.collect(a.payments.get(c.PaymentIntent), outcome)
	if outcome != ChargeFailed {
		a.complete(c, outcome == ChargeSucceeded)
	}
}

// submitSubscription reuses the incomplete subscription that a declined card left.
func (a *Account) submitSubscription(c *Checkout, outcome ChargeStatus) error {
	s := a.subscriptions.get(c.Declined)
	if s == nil || s.Status != Incomplete {
		order := c.Order
		born := Incomplete
		if order.Customer == "" {
			order.Customer = a.addCustomer(Customer{Email: c.Email}).ID
		}
		if outcome == ChargePending {
			born = Active
		}
		var err error
		if s, err = a.start(order, born); err != nil {
			return err
		}
	}
	invoice := a.invoices.get(s.LatestInvoice)
	if invoice != nil {
		a.finalize(invoice)
	}
	switch {
	case invoice == nil:
	case outcome == ChargeSucceeded || invoice.AmountDue == 0:
		a.pay(invoice)
	case outcome == ChargePending:
		a.attempt(invoice, ChargePending)
		a.setStatus(s, Active)
	default:
		a.fail(invoice)
		c.Declined = s.ID
		return nil
	}
	c.Customer = s.Customer
	c.Subscription = s.ID
	c.Invoice = s.LatestInvoice
	a.complete(c, invoice == nil || invoice.Status == InvoicePaid)
	return nil
}

func (a *Account) complete(c *Checkout, paid bool) {
	c.Status = CheckoutComplete
	c.Paid = paid
	a.emit("checkout.session.completed", *c)
}
