package stripesim

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

// maxInvoicesADay is Stripe's limit for one subscription.
const maxInvoicesADay = 20

var behaviorsByName = map[string]PaymentBehavior{"pending_if_incomplete": PendingIfIncomplete, "error_if_incomplete": ErrorIfIncomplete}

// ongoing treats a subscription that has ended as missing, though it can still be fetched.
func (a *Account) ongoing(id string) (*Subscription, error) {
	if s := a.subscriptions.get(id); s != nil && !s.Ended() {
		return s, nil
	}
	return nil, noSuch("subscription", id)
}

func (s Subscription) checkUnscheduled() error {
	if s.Schedule.ID != "" {
		return refuse("The subscription %s is managed by the schedule %s, so its cancellation cannot be changed directly.", s.ID, s.Schedule.ID)
	}
	return nil
}

func (a *Account) createSubscription(c *call) (any, error) {
	customer, err := a.existingCustomer(c.required("customer"))
	c.reject(err)
	order, items := a.readOrder(c, "items", "")
	c.checkIntervals(items, order.Flexible, "items")
	pauses := c.oneOf("trial_settings[end_behavior][missing_payment_method]", "pause") != ""
	if c.oneOf("collection_method", "charge_automatically", "send_invoice") == "send_invoice" {
		c.required("days_until_due")
		order.DaysUntilDue = int(c.number("days_until_due", 1, 365))
	}
	if c.err != nil {
		return nil, c.err
	}
	order.NoCard = pauses && !customer.HasCard
	outcome := customer.charging().outcome()
	s, err := a.start(order, cmp.Or(when(outcome == ChargeFailed && order.DaysUntilDue == 0, Incomplete), Active))
	if err != nil {
		return nil, err
	}
	if invoice := a.invoices.get(s.LatestInvoice); invoice != nil {
		a.settle(invoice, outcome)
	}
	return s.wire(c.view), nil
}

// charging says how a charge that the API makes for the customer turns out.
func (c Customer) charging() Change {
	return Change{Declined: c.Declines || c.NeedsAction, Debited: c.PaysByDebit}
}

func (a *Account) cancelSubscription(c *call) (any, error) {
	s, err := a.ongoing(c.id)
	if err != nil {
		return nil, err
	}
	if err := s.checkUnscheduled(); err != nil {
		return nil, err
	}
	a.endNow(s, c.form.Get("invoice_now") == "true", c.form.Get("prorate") == "true")
	return s.wire(c.view), nil
}

// update is what a request asks to change in a subscription.
type update struct {
	items  []Item
	change Change
	edit   func(*Subscription) // Sets all but the items.
}

func (a *Account) updateSubscription(c *call) (any, error) {
	s, err := a.ongoing(c.id)
	if err != nil {
		return nil, err
	}
	u := a.readUpdate(c, "", *s)
	u.change.Behavior = behaviorsByName[c.oneOf("payment_behavior", "allow_incomplete", "pending_if_incomplete", "error_if_incomplete")]
	if u.change.Behavior == PendingIfIncomplete {
		a.checkPendable(c, *s, u)
	}
	if c.err != nil {
		return nil, c.err
	}
	if a.invoicesToday(*s) >= maxInvoicesADay && a.quote(*s, u.items, u.change).dueNow {
		return nil, refuse("This subscription has reached its limit of %d new invoices a day.", maxInvoicesADay).
			withCode("rate_limit").withStatus(http.StatusTooManyRequests)
	}
	if err := a.tryBill(s, u.items, u.change, u.edit); err != nil {
		return nil, err
	}
	return s.wire(c.view), nil
}

func (a *Account) readUpdate(c *call, in scope, s Subscription) update {
	u := update{items: a.readItems(c, in.of("items"), s), change: a.customers.get(s.Customer).charging()}
	u.change.Proration = c.proration(in.of("proration_behavior"))
	u.change.At = c.time(in.of("proration_date"))
	if !u.change.At.IsZero() && (u.change.At.Before(s.PeriodStart) || u.change.At.After(s.PeriodEnd)) {
		c.reject(refuse("The proration_date must lie within the current period.").about(in.of("proration_date")))
	}
	restarts, _ := c.restartsNow(in)
	endsTrial := c.oneOf(in.of("trial_end"), "now") == "now"
	u.change.Restart = restarts || endsTrial && s.Status == Trialing
	if c.has(in.of("items")) || u.change.Restart {
		c.reject(s.checkItems(u.items))
	}

	discount := s.Discount
	if c.has("discounts") {
		discount = a.readDiscount(c, "discounts", s)
	}
	taxRates := a.readTaxRates(c, in.of("default_tax_rates"), s.TaxRates)
	metadata := c.editedMetadata(s.Metadata)
	editEnd := a.readCancellation(c, in, s)
	// A preview and an update each have a name of their own for these.
	oneOffs := slices.Concat(a.readOneOffs(c, "add_invoice_items"), a.readOneOffs(c, "invoice_items"))
	u.edit = func(s *Subscription) {
		s.Discount = discount
		s.TaxRates = taxRates
		s.Metadata = metadata
		s.Prorations = slices.Concat(s.Prorations, oneOffs)
		editEnd(s)
	}
	return u
}

// readOneOffs reads charges that belong to no item, and that join the subscription's next invoice.
func (a *Account) readOneOffs(c *call, name string) (lines []Line) {
	for _, charge := range c.elements(name) {
		data := scope(charge.of("price_data"))
		c.required(data.of("currency"))
		c.required(data.of("unit_amount"))
		price := Price{ID: a.newID("price"), Product: c.required(data.of("product")), Interval: OneTime}
		price.Amount = c.number(data.of("unit_amount"), 0, maxAmount)
		item := Item{Price: price, Quantity: 1, TaxRates: a.readTaxRates(c, charge.of("tax_rates"), nil)}
		lines = append(lines, Line{ID: a.newID("il"), Item: item, Amount: price.Amount, Start: a.now(), End: a.now()})
	}
	return lines
}

func (a *Account) readCancellation(c *call, in scope, s Subscription) func(*Subscription) {
	atParam := in.of("cancel_at")
	atPeriodEnd := c.oneOf(in.of("cancel_at_period_end"), "true", "false")
	if !c.form.Has(atParam) && atPeriodEnd == "" {
		return func(*Subscription) {}
	}
	var at time.Time
	if c.form.Get(atParam) != "" {
		at = c.time(atParam)
	}
	if c.form.Has(atParam) && atPeriodEnd != "" {
		c.reject(refuse("You may only specify one of these parameters: cancel_at, cancel_at_period_end.").about(atParam))
	}
	c.reject(s.checkUnscheduled())
	return func(s *Subscription) {
		switch {
		case atPeriodEnd == "true":
			a.scheduleEnd(s, s.PeriodEnd, !s.Flexible)
		case !at.IsZero():
			a.scheduleEnd(s, at, false)
		case (atPeriodEnd == "false") == s.CancelAtPeriodEnd:
			// Each of the two parameters undoes only its own kind of cancellation.
			s.withdrawEnd()
		}
	}
}

// checkPendable refuses what a pending update cannot hold. From 2026-05-27.dahlia on, Stripe's can hold
// discounts and metadata, which is not simulated. Nor are its invoice items.
func (a *Account) checkPendable(c *call, s Subscription, u update) {
	debited := u.change.Debited && !a.has(DebitsWait)
	if debited || s.DaysUntilDue > 0 || len(u.items) < len(s.Items) {
		c.reject(refuse("Pending updates support neither bank debits, emailed invoices nor deleted items.").about("payment_behavior"))
	}
	unsupported := []string{"add_invoice_items", "cancel_at", "cancel_at_period_end", "default_tax_rates", "discounts", "metadata"}
	for _, item := range c.elements("items") {
		unsupported = append(unsupported, item.of("tax_rates"))
	}
	if i := slices.IndexFunc(unsupported, c.has); i >= 0 {
		c.reject(refuse("With pending_if_incomplete, `%s` is not supported.", unsupported[i]).about(unsupported[i]))
	}
}

func (a *Account) invoicesToday(s Subscription) (n int) {
	for _, id := range s.Invoices {
		if a.now().Sub(a.invoices.get(id).Created) < day {
			n++
		}
	}
	return n
}

func (a *Account) pauseSubscription(c *call) (any, error) {
	s, err := a.ongoing(c.id)
	if err != nil {
		return nil, err
	}
	credits := c.oneOf("bill_for[unused_time_from][type]", "now", "none") != "none"
	billsUsage := c.oneOf("bill_for[outstanding_usage_through][type]", "now", "none") != "none"
	c.oneOf("invoicing_behavior", "pending_invoice_item")
	if c.err != nil {
		return nil, c.err
	}
	lines := slices.Concat(when(credits, a.unusedTime(*s)), when(billsUsage, a.usageLines(*s, s.Items, a.now())))
	if err := a.pauseOnRequest(s, lines); err != nil {
		return nil, err
	}
	return s.wire(c.view), nil
}

// resumeSubscription makes the invoice for a new period. The subscription stays paused until that is paid,
// and only with resume_on_payment_success does Stripe try to collect it.
func (a *Account) resumeSubscription(c *call) (any, error) {
	s, err := a.ongoing(c.id)
	if err != nil {
		return nil, err
	}
	collects := c.oneOf("payment_behavior", "resume_on_payment_attempt", "resume_on_payment_success") == "resume_on_payment_success"
	if _, unchanged := c.restartsNow(""); unchanged {
		c.reject(refuse("Resuming is simulated only with a new period.").about("billing_cycle_anchor"))
	}
	if s.Status != Paused {
		c.reject(refuse("You can only resume a subscription if it is `paused`."))
	}
	if c.err != nil {
		return nil, c.err
	}
	invoice := a.offerResumption(s)
	if collects {
		a.settle(invoice, a.customers.get(s.Customer).charging().outcome())
	} else {
		a.open(invoice)
	}
	return s.wire(c.view), nil
}
