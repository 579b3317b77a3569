package stripesim

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// This file is the portal's page that confirms a change. A customer may have several tabs open, so a tab carries
// its own change in its address, and its form repeats what it showed.

// quoteLife is how long a change is still prorated from the time at which it was shown.
const quoteLife = time.Hour

// proposal returns the session with the change that an address names. If it names none, that is the session's own.
func (a *Account) proposal(p PortalSession, query url.Values) (PortalSession, error) {
	id := query.Get("update")
	if id == "" {
		return p, nil
	}
	s := a.subscriptions.get(id)
	if s == nil || s.Customer != p.Customer {
		return p, noSuch("subscription", id)
	}
	quantity, err := strconv.ParseInt(query.Get("quantity"), 10, 64)
	if err != nil || quantity < 1 || quantity > maxQuantity {
		return p, refuse("The quantity must be from 1 to %d.", maxQuantity)
	}
	p.Subscription = id
	p.Item = s.Items[0].ID
	p.Change = Change{Price: query.Get("price"), Quantity: quantity}
	p.Confirmed = false
	return p, nil
}

func (p PortalSession) awaitsConfirmation() bool { return p.Subscription != "" && !p.Confirmed }

// confirmation shows a change that checkUpdate has passed, prorated from a time.
func (a *Account) confirmation(p PortalSession, at time.Time) section {
	s := a.subscriptions.get(p.Subscription)
	change := a.portalChange(&p)
	change.At = at
	items := Must(a.itemsAfter(*s, change))
	var due int64
	if q := a.quote(*s, items, change); q.dueNow {
		due = max(0, s.compose(q.lines, a.now()).Total-a.customers.get(s.Customer).Credit)
	}
	lines := []string{
		"From " + describe(s.Items[0].Price, s.Items[0].Quantity),
		"To " + describe(items[0].Price, items[0].Quantity),
		"Due today: " + Dollars(due),
	}
	return section{
		Heading: items[0].Price.label(),
		Lines:   lines,
		Shown:   fmt.Sprintf("%d|%s", at.Unix(), strings.Join(lines, "|")),
		Buttons: []button{{"Confirm", "confirm", "yes", true}, {"Keep it as it is", "confirm", "no", false}},
	}
}

// confirm makes the change that a tab showed, and returns where the customer goes next.
func (a *Account) confirm(session *PortalSession, r *http.Request) (next string, _ error) {
	p, err := a.proposal(*session, r.URL.Query())
	if err != nil || p.Subscription == "" {
		return "", err
	}
	s := a.subscriptions.get(p.Subscription)
	// After a double click, the first one has made it.
	if !p.Confirmed && !s.has(p.Change) {
		if err := a.changeAsShown(s, p, r.PostFormValue("shown")); err != nil {
			return "", err
		}
	}
	if r.URL.Query().Has("update") {
		return "", nil
	}
	session.Confirmed = true
	return cmp.Or(session.RedirectURL, session.ReturnURL), nil
}

// changeAsShown refuses a change whose page would read otherwise by now. A script may leave shown empty.
func (a *Account) changeAsShown(s *Subscription, p PortalSession, shown string) error {
	if err := a.checkUpdate(p); err != nil {
		return err
	}
	change := a.portalChange(&p)
	if shown != "" {
		stamp, _, _ := strings.Cut(shown, "|")
		seconds, _ := strconv.ParseInt(stamp, 10, 64) // A bad number is too long ago.
		change.At = time.Unix(seconds, 0).UTC()
		fresh := !change.At.Before(s.PeriodStart) && a.now().Sub(change.At) <= quoteLife
		if !fresh || a.confirmation(p, change.At).Shown != shown {
			return errNotAsShown()
		}
	}
	return a.changeItem(s, change)
}

func (s Subscription) has(change Change) bool {
	return slices.ContainsFunc(s.Items, func(item Item) bool {
		return item.Price.ID == cmp.Or(change.Price, item.Price.ID) && item.Quantity == cmp.Or(change.Quantity, item.Quantity)
	})
}
