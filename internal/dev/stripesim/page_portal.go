package stripesim

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
)

// shownInvoices is how many of a customer's invoices the portal lists.
const shownInvoices = 12

func (s *Server) showPortal(w http.ResponseWriter, r *http.Request) { s.showPortalWith(w, r, nil) }

func (s *Server) showPortalWith(w http.ResponseWriter, r *http.Request, refusal error) {
	a := s.account
	var page hostedPage
	session, err := step(a, &a.portalSessions, r.PathValue("id"), func(p *PortalSession) error {
		if err := a.visit(p); err != nil {
			return err
		}
		page = a.portalPage(p)
		proposed, err := a.proposal(*p, r.URL.Query())
		if err != nil || !proposed.awaitsConfirmation() {
			return err
		}
		if err := a.checkUpdate(proposed); err != nil {
			return err
		}
		page = hostedPage{Title: "Confirm your change", Sections: []section{a.confirmation(proposed, a.now())}}
		return nil
	})
	page.BackURL = session.ReturnURL
	s.show(w, page, cmp.Or(refusal, err))
}

func (a *Account) portalPage(p *PortalSession) hostedPage {
	page := hostedPage{Title: "Billing"}
	customer := a.customers.get(p.Customer)
	var invoices []*Invoice
	for _, id := range customer.Subscriptions {
		s := a.subscriptions.get(id)
		if !s.Ended() {
			page.Sections = append(page.Sections, a.subscriptionSection(s))
		}
		for _, id := range s.Invoices {
			invoices = append(invoices, a.invoices.get(id))
		}
	}
	if len(page.Sections) == 0 {
		page.Sections = []section{{Heading: "No subscription", Lines: []string{"You have no running subscription."}}}
	}

	card := section{Heading: "Payment method", Lines: []string{"A test card that works."}, Buttons: []button{{"Use a card that is declined", "card", "declined", false}}}
	if debts := a.debts(customer); customer.Declines || len(debts) > 0 {
		card.Lines = []string{"A test card that is declined.", "Due today: " + Dollars(owed(debts))}
		card.Shown = strconv.FormatInt(owed(debts), 10)
		card.Buttons = []button{{"Use a card that works, and pay what is due", "card", "good", true}}
	}
	history := section{Heading: "Invoices"}
	slices.SortStableFunc(invoices, func(x, y *Invoice) int { return y.Created.Compare(x.Created) })
	for _, invoice := range invoices[:min(len(invoices), shownInvoices)] {
		history.Lines = append(history.Lines, fmt.Sprintf("%s: %s, %s", invoice.Created.Format(dateLayout), Dollars(invoice.AmountDue), invoice.Status))
	}
	page.Sections = append(page.Sections, card)
	if len(invoices) > 0 {
		page.Sections = append(page.Sections, history)
	}
	return page
}

func (a *Account) subscriptionSection(s *Subscription) section {
	main := s.Items[0]
	part := section{Heading: fmt.Sprintf("%s (%s)", main.Price.label(), s.Status)}
	for _, item := range s.Items {
		part.Lines = append(part.Lines, describe(item.Price, item.Quantity))
	}
	if s.Schedule.ID != "" {
		part.Lines = append(part.Lines, "As at Stripe, a subscription with a schedule can be neither changed nor canceled here.")
		return part
	}
	if !s.CancelAt.IsZero() {
		part.Lines = append(part.Lines, "It ends on "+s.CancelAt.Format(dateLayout)+".")
		part.Buttons = []button{{"Don't cancel subscription", "keep", s.ID, true}}
		return part
	}
	part.Lines = append(part.Lines, "It renews on "+s.PeriodEnd.Format(dateLayout)+".")
	part.Buttons = []button{{"Cancel subscription", "cancel", s.ID, false}}
	switch {
	case len(s.Items) > 1:
		part.Lines = append(part.Lines, "As at Stripe, a subscription with several items cannot be changed here.")
	case !a.portal.NoUpdates && a.portal.offers(main.Price):
		part.Change = &changeForm{Subscription: s.ID, Quantity: main.Quantity}
		for _, price := range a.prices.rows {
			if a.portal.offers(*price) {
				part.Change.Prices = append(part.Change.Prices, priceOption{price.ID, price.label() + ", " + price.cost(1), price.ID == main.Price.ID})
			}
		}
	}
	return part
}

func owed(invoices []*Invoice) (cents int64) {
	for _, invoice := range invoices {
		cents += invoice.AmountDue
	}
	return cents
}

// submitPortal takes each button twice without harm, since buyers double-click.
func (s *Server) submitPortal(w http.ResponseWriter, r *http.Request) {
	a := s.account
	_ = r.ParseForm() // It is read before the lock is taken. A bad form presses no button.
	var next string
	_, err := step(a, &a.portalSessions, r.PathValue("id"), func(p *PortalSession) (err error) {
		if err = a.visit(p); err == nil {
			next, err = a.press(p, r)
		}
		return err
	})
	if err != nil {
		s.showPortalWith(w, r, err)
		return
	}
	s.redirect(w, r, next)
}

// press does what a button of the portal says, and returns where the customer goes next. That is empty for the front page.
func (a *Account) press(p *PortalSession, r *http.Request) (next string, _ error) {
	form := r.PostForm
	customer := a.customers.get(p.Customer)
	switch {
	case form.Has("card"):
		if err := checkShown(r, owed(a.debts(customer))); err != nil {
			return "", err
		}
		a.setDeclining(customer, form.Get("card") == "declined")
	case form.Has("update"):
		return r.URL.Path + "?" + form.Encode(), nil
	case form.Has("cancel"):
		return "", a.editInPortal(p, form.Get("cancel"), func(s *Subscription) {
			if s.CancelAt.IsZero() {
				a.scheduleEnd(s, s.PeriodEnd, !s.Flexible)
			}
		})
	case form.Has("keep"):
		return "", a.editInPortal(p, form.Get("keep"), (*Subscription).withdrawEnd)
	case form.Get("confirm") != "no":
		return a.confirm(p, r)
	case !r.URL.Query().Has("update"):
		p.Subscription = ""
	}
	return "", nil
}

func (a *Account) editInPortal(p *PortalSession, id string, edit func(*Subscription)) error {
	s, err := a.ongoing(id)
	if err != nil || s.Customer != p.Customer {
		return noSuch("subscription", id)
	}
	if err := s.checkUnscheduled(); err != nil {
		return err
	}
	before := *s
	edit(s)
	a.emitUpdate(before, s)
	return nil
}
