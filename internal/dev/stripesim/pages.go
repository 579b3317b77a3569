package stripesim

import (
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"html/template"
	"net/http"
	"slices"
	"strings"
	"time"
)

const (
	checkoutPath = "/pay/"
	portalPath   = "/portal/"

	// redirectWait is how long Stripe keeps a buyer waiting for the webhook's answer.
	redirectWait = 10 * time.Second
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("page").Parse(pageSource))

// hostedPage is what a buyer sees.
type hostedPage struct {
	Title   string
	Notice  string
	Lines   []string
	Buttons []button
	BackURL string
}

// button posts Name=Value to the page's own address.
type button struct{ Label, Name, Value string }

func (p hostedPage) write(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = pageTemplate.Execute(w, p)
}

func writeRefusal(w http.ResponseWriter, err error) {
	hostedPage{Title: "That did not work", Notice: err.Error()}.write(w, failure(err).status)
}

func describe(price Price, quantity int64) string {
	cents := price.Amount * quantity
	return fmt.Sprintf("%d × %s: $%d.%02d", quantity, cmp.Or(price.LookupKey, price.ID), cents/100, cents%100) +
		when(price.Interval != OneTime, " a "+string(price.Interval))
}

func (s *Server) showCheckout(w http.ResponseWriter, r *http.Request) {
	a := s.account
	var page hostedPage
	_, err := step(a, &a.checkouts, r.PathValue("id"), func(c *Checkout) error {
		a.expireIfDue(c)
		page = hostedPage{Title: "Checkout", BackURL: c.CancelURL}
		for _, item := range c.Items {
			page.Lines = append(page.Lines, describe(item.Price, item.Quantity))
		}
		if c.Order.TrialDays > 0 {
			page.Lines = append(page.Lines, fmt.Sprintf("The first %d days are free.", c.Order.TrialDays))
		}
		if c.Status != CheckoutOpen {
			page.Notice = fmt.Sprintf("This session is %s.", c.Status)
			return nil
		}
		page.Notice = when(c.Declined != "" || c.PaymentIntent != "", "The card was declined.")
		page.Buttons = []button{{"Pay", "card", "good"}, {"Try a card that is declined", "card", "declined"}}
		return nil
	})
	if err != nil {
		writeRefusal(w, err)
		return
	}
	page.write(w, http.StatusOK)
}

func (s *Server) submitCheckout(w http.ResponseWriter, r *http.Request) {
	submit := s.account.PayCheckout
	if r.PostFormValue("card") == "declined" {
		submit = s.account.DeclineCheckout
	}
	c, err := submit(r.PathValue("id"))
	if err != nil {
		writeRefusal(w, err)
		return
	}
	s.redirect(w, r, when(c.Status == CheckoutComplete, strings.ReplaceAll(c.SuccessURL, "{CHECKOUT_SESSION_ID}", c.ID)))
}

func (s *Server) showPortal(w http.ResponseWriter, r *http.Request) {
	a := s.account
	var page hostedPage
	_, err := step(a, &a.portalSessions, r.PathValue("id"), func(p *PortalSession) error {
		page = a.portalPage(p)
		return a.visit(p)
	})
	if err != nil {
		writeRefusal(w, err)
		return
	}
	page.write(w, http.StatusOK)
}

func (a *Account) portalPage(p *PortalSession) hostedPage {
	page := hostedPage{Title: "Billing", BackURL: p.ReturnURL}
	if p.Subscription != "" && !p.Confirmed {
		item := a.subscriptions.get(p.Subscription).Items[0]
		price, quantity := a.prices.get(cmp.Or(p.Change.Price, item.Price.ID)), cmp.Or(p.Change.Quantity, item.Quantity)
		page.Lines = []string{"From " + describe(item.Price, item.Quantity), "To " + describe(*price, quantity)}
		page.Buttons = []button{{"Confirm", "confirm", "yes"}}
		return page
	}
	for _, id := range a.customers.get(p.Customer).Subscriptions {
		s := a.subscriptions.get(id)
		what := describe(s.Items[0].Price, s.Items[0].Quantity)
		line := fmt.Sprintf("%s (%s)", what, s.Status)
		switch {
		case s.Ended():
		case s.CancelAt.IsZero():
			page.Buttons = append(page.Buttons, button{"Cancel " + what, "cancel", id})
		default:
			line += ", ends on " + s.CancelAt.Format(time.DateOnly)
		}
		page.Lines = append(page.Lines, line)
	}
	return page
}

func (s *Server) submitPortal(w http.ResponseWriter, r *http.Request) {
	a := s.account
	session, err := step(a, &a.portalSessions, r.PathValue("id"), a.visit)
	next := ""
	switch cancel := r.PostFormValue("cancel"); {
	case err != nil:
	case cancel == "":
		_, err = a.ConfirmUpdate(session.ID)
		next = cmp.Or(session.RedirectURL, session.ReturnURL)
	case a.Subscription(cancel).Customer != session.Customer:
		err = noSuch("subscription", cancel)
	default:
		_, err = a.CancelAtPeriodEnd(cancel)
	}
	if err != nil {
		writeRefusal(w, err)
		return
	}
	s.redirect(w, r, next)
}

// redirect sends the buyer on, or back to the same page, once the webhooks have been answered.
func (s *Server) redirect(w http.ResponseWriter, r *http.Request, to string) {
	s.account.mu.Lock()
	endpoints := slices.Clone(s.account.endpoints.rows)
	s.account.mu.Unlock()
	ctx, cancel := context.WithTimeout(r.Context(), redirectWait)
	defer cancel()
	for _, endpoint := range endpoints {
		_ = endpoint.Wait(ctx) // The buyer goes on either way.
	}
	http.Redirect(w, r, cmp.Or(to, r.URL.Path), http.StatusSeeOther)
}
