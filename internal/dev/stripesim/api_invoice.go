package stripesim

import (
	"cmp"
	"net/http"
	"slices"
)

// keptPreviews is how many earlier previews can still have their lines listed. Stripe keeps each for 72 hours.
const keptPreviews = 32

// previewInvoice shows the invoice that a change would make now or, if it would make none, the next one to come.
func (a *Account) previewInvoice(c *call) (any, error) {
	id := c.required("subscription")
	s := a.subscriptions.get(id)
	if s == nil || !c.allows("customer", s.Customer) {
		return nil, cmp.Or[error](c.err, noSuch("subscription", id))
	}
	none := refuse("No upcoming invoices for customer: %s", s.Customer).withCode("invoice_upcoming_none").withStatus(http.StatusNotFound)
	if !slices.Contains(renewing, s.Status) {
		return nil, none
	}
	if s.Schedule.ID != "" && a.has(SchedulesBlockPreviews) {
		return nil, refuse("The subscription %s is managed by a schedule.", id).about("subscription")
	}
	u := a.readUpdate(c, "subscription_details", *s)
	if c.err != nil {
		return nil, c.err
	}
	next := *s
	u.edit(&next)
	var invoice Invoice
	if c.form.Get("subscription_details[cancel_now]") == "true" {
		credits := when(u.change.Proration != NoProration, a.unusedTime(next))
		invoice = next.compose(append(credits, a.usageLines(next, next.Items, a.now())...), a.now())
	} else {
		invoice = a.upcoming(next, u)
		if len(invoice.Lines) == 0 {
			return nil, none
		}
	}
	invoice.ID = a.newID("upcoming_in")
	invoice.BillingReason = "upcoming"
	if a.has(PreviewsAreDatedNow) {
		invoice.Created = a.now()
	}
	invoice.useCredit(a.customers.get(s.Customer).Credit)
	a.previews = append(a.previews[max(0, len(a.previews)-keptPreviews):], invoice)
	return invoice.wire(c.view), nil
}

// upcoming has no lines if no invoice is to come.
func (a *Account) upcoming(s Subscription, u update) Invoice {
	if s.changedBy(u.items, u.change) {
		q := a.quote(s, u.items, u.change)
		if q.dueNow {
			return s.compose(q.lines, a.now())
		}
		s.adopt(q.items, q.anchor)
		s.Prorations = slices.Concat(s.Prorations, q.lines)
	}
	if s.endsWithPeriod() {
		return s.compose(a.usageLines(s, s.Items, s.CancelAt), s.CancelAt)
	}
	end := s.PeriodEnd
	lines := a.roll(&s)
	return s.compose(lines, end)
}

// onInvoice answers a request that settles an invoice which can still be paid.
func (a *Account) onInvoice(settle func(*call, *Invoice) error) func(*call) (any, error) {
	return on("invoice", &a.invoices, func(c *call, invoice *Invoice) error {
		if !invoice.payable() {
			return refuse("The invoice %s is already %s.", invoice.ID, invoice.Status)
		}
		return settle(c, invoice)
	})
}

func (a *Account) updateInvoice(c *call, invoice *Invoice) error {
	advance := c.oneOf("auto_advance", "true", "false")
	if advance != "" && c.err == nil {
		a.setAutoAdvance(invoice, advance == "true")
	}
	return c.err
}

func (a *Account) payInvoice(c *call, invoice *Invoice) error {
	if err := a.checkNotCheckouts(invoice); err != nil {
		return err
	}
	switch outcome := a.customers.get(invoice.Customer).charging().outcome(); {
	case c.form.Get("paid_out_of_band") == "true":
		a.payOutOfBand(invoice)
	case outcome == ChargeFailed:
		a.fail(invoice)
		if invoice.Status != InvoicePaid {
			return errDeclined()
		}
	case outcome == ChargePending:
		a.startDebit(invoice)
	default:
		a.pay(invoice)
	}
	return nil
}

func (a *Account) writeOffAs(status InvoiceStatus) func(*call, *Invoice) error {
	return func(_ *call, invoice *Invoice) error {
		if invoice.Status == InvoiceDraft || invoice.Status == status {
			return refuse("The invoice %s is %s, so it cannot become %s.", invoice.ID, invoice.Status, status)
		}
		a.writeOff(invoice, status)
		return nil
	}
}

func (a *Account) createCreditNote(c *call) (any, error) {
	c.required("amount")
	note := CreditNote{
		Invoice: c.required("invoice"), Amount: c.number("amount", 1, maxAmount), Refunded: c.number("refund_amount", 0, maxAmount),
		Credited: c.number("credit_amount", 0, maxAmount), OutOfBand: c.number("out_of_band_amount", 0, maxAmount),
	}
	if c.err != nil {
		return nil, c.err
	}
	note, err := a.issueCreditNote(note)
	if err != nil {
		return nil, err
	}
	return note.wire(c.view), nil
}
