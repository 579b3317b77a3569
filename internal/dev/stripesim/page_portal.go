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
		err := a.visit(p)
		if err == nil {
			page = a.portalPage(p)
		}
		return err
	})
	page.BackURL = session.ReturnURL
	s.show(w, page, cmp.Or(err, refusal))
}

func (a *Account) portalPage(p *PortalSession) hostedPage {
	if p.Subscription != "" && !p.Confirmed {
		return hostedPage{Title: "Confirm your change", Sections: []section{a.confirmation(p)}}
	}
	page, customer := hostedPage{Title: "Billing"}, a.customers.get(p.Customer)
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
	if customer.Declines || len(a.debts(customer)) > 0 {
		card.Lines, card.Buttons = []string{"A test card that is declined."}, []button{{"Use a card that works, and pay what is due", "card", "good", true}}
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

func (a *Account) confirmation(p *PortalSession) section {
	s := a.subscriptions.get(p.Subscription)
	items := slices.Clone(s.Items)
	items[0].Price, items[0].Quantity = *a.prices.get(cmp.Or(p.Change.Price, items[0].Price.ID)), cmp.Or(p.Change.Quantity, items[0].Quantity)
	var due int64
	if q := a.quote(*s, items, a.portalChange(p)); q.dueNow {
		due = max(0, s.compose(q.lines, a.now()).Total-a.customers.get(s.Customer).Credit)
	}
	return section{
		Heading: items[0].Price.label(),
		Lines:   []string{"From " + describe(s.Items[0].Price, s.Items[0].Quantity), "To " + describe(items[0].Price, items[0].Quantity), "Due today: " + Dollars(due)},
		Buttons: []button{{"Confirm", "confirm", "yes", true}, {"Keep it as it is", "confirm", "no", false}},
	}
}

// submitPortal takes each button twice without harm, since buyers double-click.
func (s *Server) submitPortal(w http.ResponseWriter, r *http.Request) {
	a := s.account
	session, err := step(a, &a.portalSessions, r.PathValue("id"), a.visit)
	field, next := r.PostFormValue, ""
	subscription := a.Subscription(cmp.Or(field("cancel"), field("keep"), field("update")))
	switch {
	case err != nil:
	case field("card") != "":
		_, err = a.SetDeclining(session.Customer, field("card") == "declined")
	case field("confirm") == "no":
		_, err = step(a, &a.portalSessions, session.ID, func(p *PortalSession) error { p.Subscription = ""; return nil })
	case field("cancel")+field("keep")+field("update") == "":
		if session, err = a.ConfirmUpdate(session.ID); session.Confirmed {
			err, next = nil, when(!session.Browsing, cmp.Or(session.RedirectURL, session.ReturnURL))
		}
	case subscription.Customer != session.Customer:
		err = noSuch("subscription", cmp.Or(field("cancel"), field("keep"), field("update")))
	case subscription.Schedule.ID != "":
		err = subscription.checkUnscheduled()
	case field("cancel") != "":
		_, err = a.CancelAtPeriodEnd(subscription.ID)
	case field("keep") != "":
		_, err = a.KeepSubscription(subscription.ID)
	default:
		err = a.proposeUpdate(session.ID, subscription, field("price"), field("quantity"))
	}
	if err != nil {
		s.showPortalWith(w, r, err)
		return
	}
	s.redirect(w, r, next)
}

// proposeUpdate leads from the portal's front page to the one that confirms a change.
func (a *Account) proposeUpdate(sessionID string, s Subscription, price, quantityText string) error {
	quantity, err := strconv.ParseInt(quantityText, 10, 64)
	if err != nil || quantity < 1 || quantity > maxQuantity {
		return refuse("The quantity must be from 1 to %d.", maxQuantity)
	}
	_, err = step(a, &a.portalSessions, sessionID, func(p *PortalSession) error {
		proposed := *p
		proposed.Subscription, proposed.Item, proposed.Change = s.ID, s.Items[0].ID, Change{Price: price, Quantity: quantity}
		proposed.Confirmed, proposed.Browsing = false, true
		err := a.checkUpdate(proposed)
		if err == nil {
			*p = proposed
		}
		return err
	})
	return err
}
