package stripesim

import (
	"fmt"
	"net/http"
	"strings"
)

func (s *Server) showCheckout(w http.ResponseWriter, r *http.Request) {
	c := s.account.Checkout(r.PathValue("id"))
	if c.ID == "" {
		s.show(w, hostedPage{}, noSuch("Checkout session", r.PathValue("id")))
		return
	}
	s.show(w, c.page(), nil)
}

func (c Checkout) successURL() string {
	return strings.ReplaceAll(c.SuccessURL, "{CHECKOUT_SESSION_ID}", c.ID)
}

func (c Checkout) page() hostedPage {
	page, order := hostedPage{Title: "Checkout", BackURL: c.CancelURL}, section{Heading: "Your order"}
	for _, item := range c.Items {
		order.Lines = append(order.Lines, describe(item.Price, item.Quantity))
	}
	if c.Order.TrialDays > 0 {
		order.Lines = append(order.Lines, fmt.Sprintf("The first %d days are free.", c.Order.TrialDays))
	}
	switch c.Status {
	case CheckoutOpen:
		order.Lines = append(order.Lines, "Due today: "+Dollars(c.Amount))
		order.Buttons = cardButtons
	case CheckoutComplete:
		page.Notice, page.BackURL = "This order is complete. There is nothing more to pay.", c.successURL()
	case CheckoutExpired:
		page.Notice = "This page has expired, and nothing was charged. Go back and start again."
	}
	page.Sections = []section{order}
	return page
}

func (s *Server) submitCheckout(w http.ResponseWriter, r *http.Request) {
	a, id := s.account, r.PathValue("id")
	c := a.Checkout(id)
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
		s.show(w, c.page(), errDeclined())
	default:
		s.showCheckout(w, r)
	}
}
