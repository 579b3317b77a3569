package stripesim

import (
	"cmp"
	"slices"
	"time"
)

const (
	portalConfigurationID = "bpc_default"
	portalLinkLife        = 5 * time.Minute
	updateConfirmFlow     = "subscription_update_confirm"
	updateConfirmParam    = "flow_data[" + updateConfirmFlow + "]"
)

// Portal is the account's Billing Portal configuration. The zero value offers every price.
type Portal struct {
	Unconfigured bool      // No configuration was ever saved, so no session can be made.
	NoUpdates    bool      // Customers may not change plans.
	Prices       []string  // The prices they may change to; nil means all.
	Proration    Proration // Of their changes. At Stripe, a configuration that is made by API has NoProration.
	EndsTrials   bool      // A change during a trial ends it, which is Stripe's default.
}

// PortalSession is a visit to the Billing Portal.
type PortalSession struct {
	ID           string
	Customer     string
	ReturnURL    string
	Subscription string // Set for a subscription_update_confirm flow, with Item and Change.
	Item         string
	Change       Change
	RedirectURL  string // The flow's after_completion.
	Confirmed    bool
	Created      time.Time

	Opened bool
}

// SetPortal replaces the portal's configuration.
func (a *Account) SetPortal(portal Portal) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.portal = portal
}

// PortalSessions returns every portal session, oldest first.
func (a *Account) PortalSessions() []PortalSession { return snapshots(a, &a.portalSessions) }

// ConfirmUpdate is the customer confirming the change that a portal session proposes.
func (a *Account) ConfirmUpdate(sessionID string) (PortalSession, error) {
	return step(a, &a.portalSessions, sessionID, func(p *PortalSession) error {
		if err := a.visit(p); err != nil {
			return err
		}
		if p.Subscription == "" || p.Confirmed {
			return refuse("The portal session %s has no update to confirm.", p.ID)
		}
		err := a.changeItem(a.subscriptions.get(p.Subscription), a.portalChange(p))
		p.Confirmed = err == nil
		return err
	})
}

// portalChange is a session's change, billed as the configuration says.
func (a *Account) portalChange(p *PortalSession) Change {
	change := p.Change
	change.Proration = a.portal.Proration
	change.Restart = a.portal.EndsTrials && a.subscriptions.get(p.Subscription).Status == Trialing
	change.Declined = a.customers.get(p.Customer).Declines
	change.Behavior = ErrorIfIncomplete
	return change
}

func (a *Account) visit(p *PortalSession) error {
	if !p.Opened && a.now().Sub(p.Created) > portalLinkLife {
		return refuse("This portal link has expired.")
	}
	p.Opened = true
	return nil
}

func (a *Account) openPortal(p PortalSession) (*PortalSession, error) {
	if a.portal.Unconfigured {
		return nil, refuse("No configuration provided and your %s mode default configuration has not been created.", a.mode())
	}
	if _, err := a.existingCustomer(p.Customer); err != nil {
		return nil, err
	}
	if p.Subscription != "" {
		if err := a.checkUpdate(p); err != nil {
			return nil, err
		}
	}
	p.ID = a.newID("bps")
	p.Created = a.now()
	return a.portalSessions.add(p.ID, &p), nil
}

func (a *Account) checkUpdate(p PortalSession) error {
	const subscriptionParam, itemParam = updateConfirmParam + "[subscription]", updateConfirmParam + "[items][0]"
	s := a.subscriptions.get(p.Subscription)
	switch {
	case s == nil || s.Customer != p.Customer:
		return badReference(subscriptionParam, "subscription", p.Subscription)
	case a.portal.NoUpdates:
		return refuse("This subscription cannot be updated because the subscription update feature in the portal configuration is disabled.")
	case s.Status != Active && s.Status != Trialing && s.Status != PastDue:
		return refuse("The subscription %s cannot be updated because it is %s.", s.ID, s.Status).about(subscriptionParam)
	case s.Schedule.ID != "":
		return refuse("The subscription %s cannot be updated in the portal because it has a schedule.", s.ID).about(subscriptionParam)
	case len(s.Items) > 1:
		return refuse("The subscription %s cannot be updated in the portal because it has several items.", s.ID).about(subscriptionParam)
	case p.Item != s.Items[0].ID:
		return badReference(itemParam+"[id]", "subscription item", p.Item)
	}
	item := s.Items[0]
	price, err := a.priceOnSale(itemParam+"[price]", cmp.Or(p.Change.Price, item.Price.ID))
	switch {
	case err != nil:
		return err
	case !a.portal.offers(price):
		return refuse("The configuration does not include the price %s in its `features[subscription_update][products]`.", price.ID).about(itemParam + "[price]")
	case price.ID == item.Price.ID && cmp.Or(p.Change.Quantity, item.Quantity) == item.Quantity:
		return refuse("Cannot update the subscription %s because there are no changes to confirm.", s.ID)
	}
	return nil
}

func (p Portal) offers(price Price) bool {
	return !price.Archived && price.Interval != OneTime && (p.Prices == nil || slices.Contains(p.Prices, price.ID))
}
