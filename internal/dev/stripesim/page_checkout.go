package stripesim

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

func (s *Server) showCheckout(w http.ResponseWriter, r *http.Request) {
	c := s.account.Checkout(r.PathValue("id"))
	if c.ID == "" {
		s.show(w, hostedPage{}, noSuch("Checkout session", r.PathValue("id")))
		return
	}
	s.show(w, c.page(s.account.dueAt(c)), nil)
}

func (c Checkout) successURL() string {
	return strings.ReplaceAll(c.SuccessURL, "{CHECKOUT_SESSION_ID}", c.ID)
}

// dueAt returns what a session would take from the card. A subscription uses the customer's balance first.
func (a *Account) dueAt(c Checkout) int64 {
	if declined := a.Subscription(c.Declined); declined.Status == Incomplete {
		return a.Invoice(declined.LatestInvoice).AmountDue
	}
	return max(0, c.Amount-when(c.Mode() == "subscription", a.Customer(c.Customer).Credit))
}

func (c Checkout) page(due int64) hostedPage {
	page := hostedPage{Title: "Checkout", BackURL: c.CancelURL}
	order := section{Heading: "Your order"}
	for _, item := range c.Items {
		order.Lines = append(order.Lines, describe(item.Price, item.Quantity))
	}
	if c.Order.TrialDays > 0 {
		order.Lines = append(order.Lines, fmt.Sprintf("The first %d days are free.", c.Order.TrialDays))
	}
	switch c.Status {
	case CheckoutOpen:
		order.Lines = append(order.Lines, "Due today: "+Dollars(due))
		order.Shown = strconv.FormatInt(due, 10)
		order.Buttons = cardButtons
	case CheckoutComplete:
		page.Notice = "This order is complete. There is nothing more to pay."
		page.BackURL = c.successURL()
	case CheckoutExpired:
		page.Notice = "This page has expired, and nothing was charged. Go back and start again."
	}
	page.Sections = []section{order}
	return page
}

func (s *Server) submitCheckout(w http.ResponseWriter, r *http.Request) {
	a := s.account
	id := r.PathValue("id")
	c := a.Checkout(id)
	if c.Status == CheckoutOpen {
		if err := checkShown(r, a.dueAt(c)); err != nil {
			s.show(w, c.page(a.dueAt(c)), err)
			return
		}
	}
	declined := r.PostFormValue("card") == "declined" || a.Customer(c.Customer).Declines
	switch {
	case !declined:
		_, _ = a.PayCheckout(id)
	case c.Amount > 0: // With nothing due, Stripe only checks the card, and that leaves no trace.
		_, _ = a.DeclineCheckout(id)
	}
	// What counts is where the session now stands. After a double click, the first one has completed it.
	switch c = a.Checkout(id); c.Status {
	case CheckoutComplete:
		s.redirect(w, r, c.successURL())
	case CheckoutOpen:
		s.show(w, c.page(a.dueAt(c)), errDeclined())
	default:
		s.showCheckout(w, r)
	}
}
