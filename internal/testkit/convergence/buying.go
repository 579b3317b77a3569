package convergence

import (
	"slices"

	"github.com/pawl/pawl/internal/dev/stripesim"
)

var (
	planPrices = []string{"price_basic_month", "price_basic_month", "price_pro_month", "price_pro_month", "price_basic_year", "price_pro_year"}
	// extraPrices go on a subscription beside a plan, or on one of their own.
	extraPrices   = []string{"price_storage_month", "price_storage_month", "price_support_year", "price_newsletter_month"}
	oneTimePrices = []string{"price_pass", "price_pass", "price_pass", "price_pass_free", "price_boost", "price_boost", "price_lifetime", "price_mug"}
)

// signUps are the ways to subscribe to a plan.
func (w *Workload) signUps(u *user) []action {
	if u.declined != "" {
		return []action{{"pay with another card", 30, func() {
			u.customer, u.declined = must(w.Stripe.PayCheckout(u.declined)).Customer, ""
		}}}
	}
	if slices.ContainsFunc(u.subscriptions, func(id string) bool {
		s := w.Stripe.Subscription(id)
		_, sellsPlan := planItem(s)
		return sellsPlan && !s.Ended()
	}) {
		return []action{{"buy a second plan", 2, func() { w.checkOut(u, w.planOrder(u), w.Stripe.PayCheckout) }}}
	}
	return []action{
		{"subscribe", 8, func() { w.subscribe(u, w.planOrder(u)) }},
		{"check out", 16, func() { w.checkOut(u, w.planOrder(u), w.Stripe.PayCheckout) }},
		{"start a trial", 10, func() {
			order := w.planOrder(u)
			order.TrialDays, order.NoCard = pick(w.random, 7, 14, 30), w.chance(0.3)
			w.checkOut(u, order, w.Stripe.PayCheckout)
		}},
		{"check out by debit", weightIf(u.debit == "", 5), func() {
			if c := w.checkOut(u, w.planOrder(u), w.Stripe.DebitCheckout); !c.Paid {
				u.debit = c.ID
			}
		}},
		{"check out, declined", 5, func() {
			// A session that never completes names no subscription, so the subscription must name its user.
			order := w.planOrder(u)
			order.Metadata = u.label()
			if c := w.checkOut(u, order, w.Stripe.DeclineCheckout); !c.Paid {
				u.declined = c.ID
			}
		}},
	}
}

// extras are what a user buys apart from a plan's subscription.
func (w *Workload) extras(u *user) []action {
	if w.config.PlansOnly {
		return nil
	}
	return []action{
		{"subscribe to an extra", weightIf(u.declined == "", 1), func() { w.checkOut(u, w.order(u, pick(w.random, extraPrices...)), w.Stripe.PayCheckout) }},
		{"buy once", 4, func() { w.buyOnce(u, w.Stripe.PayCheckout) }},
		{"buy once by debit", weightIf(u.debit == "", 1), func() {
			if c := w.buyOnce(u, w.Stripe.DebitCheckout); !c.Paid {
				u.debit = c.ID
			}
		}},
	}
}

func (u *user) label() stripesim.Metadata { return stripesim.Metadata{"user_id": u.id} }

func (w *Workload) planOrder(u *user) stripesim.Order {
	order := w.order(u, pick(w.random, planPrices...))
	if !w.config.PlansOnly && w.chance(0.25) {
		order.AddOns = []string{pick(w.random, extraPrices...)}
	}
	if !w.config.PlansOnly {
		order.Flexible = w.chance(0.4)
		order.Coupon = pick(w.random, "", "", "", pick(w.random, coupons...).ID)
	}
	return order
}

// order names the user in the subscription only half the time. Otherwise a session or a customer has to.
func (w *Workload) order(u *user, price string) stripesim.Order {
	order := stripesim.Order{ID: w.newID("sub"), Price: price, Quantity: pick[int64](w.random, 1, 1, 3)}
	if w.chance(0.8) {
		order.Customer = u.customer
	}
	if w.chance(0.5) {
		order.Metadata = u.label()
	}
	u.subscriptions = append(u.subscriptions, order.ID)
	return order
}

func (w *Workload) subscribe(u *user, order stripesim.Order) {
	if order.Customer == "" && order.Metadata == nil {
		order.Customer = w.Stripe.AddCustomer(stripesim.Customer{Metadata: u.label()}).ID
	}
	u.customer = must(w.Stripe.Subscribe(order)).Customer
}

// submit is one of the ways to pay a Checkout session.
type submit func(session string) (stripesim.Checkout, error)

func (w *Workload) openCheckout(u *user, order stripesim.Order) string {
	return must(w.Stripe.OpenCheckout(stripesim.CheckoutParams{
		Order: order, ClientReferenceID: u.id, Metadata: stripesim.Metadata{"plan": productOf(priceByID(order.Price))},
	})).ID
}

func (w *Workload) checkOut(u *user, order stripesim.Order, pay submit) stripesim.Checkout {
	session := must(pay(w.openCheckout(u, order)))
	u.customer = w.Stripe.Subscription(order.ID).Customer
	return session
}

// buyOnce makes a one-time purchase, as a guest half the time.
func (w *Workload) buyOnce(u *user, pay submit) stripesim.Checkout {
	session := must(pay(w.openCheckout(u, stripesim.Order{Price: pick(w.random, oneTimePrices...), Customer: pick(w.random, u.customer, "")})))
	if session.PaymentIntent != "" {
		u.payments = append(u.payments, session.PaymentIntent)
	}
	return session
}
