package checkout

import (
	"cmp"
	"context"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// Sync applies what a session bought, ahead of its webhooks, and returns the buyer.
// It needs only Stripe and the database, so it works while the stream is down or behind.
func (g *Guard) Sync(ctx context.Context, sessionID string) (user string, err error) {
	fetched, err := g.stripe.Get(ctx, stripeapi.CheckoutSession, sessionID)
	if stripeapi.NotFound(err) {
		return "", httpjson.NotFound("Stripe has no Checkout session %s", sessionID)
	}
	if err != nil {
		return "", err
	}
	policy, err := g.Policy(ctx)
	if err != nil {
		return "", err
	}
	event, _ := fetched.Decode() // settle reports a session that cannot be decoded.
	if event.Purchase != nil && !policy.MayBuy(event.Purchase) {
		return "", errOtherSession
	}
	if event.Purchase != nil && new(rules.PurchaseFacts(event)).LacksItems(policy) {
		if fetched, err = g.stripe.WithLineItems(ctx, fetched); err != nil {
			return "", err
		}
	}
	if _, err := g.settle(ctx, fetched); err != nil {
		return "", err
	}
	return g.buyer(ctx, policy, fetched)
}

// buyer returns the owner of what a session bought or, before it is paid, the user that the session names.
func (g *Guard) buyer(ctx context.Context, policy *rules.Policy, fetched schema.Fetched) (string, error) {
	session, err := decodeSession(fetched)
	if err != nil {
		return "", err
	}
	owner, err := g.owner(ctx, session.Subscription)
	if err != nil {
		return "", err
	}
	purchases, err := g.queries.ListPurchasesByID(ctx, []string{session.ID})
	if err != nil {
		return "", err
	}
	if len(purchases) > 0 {
		owner = purchases[0].UserID
	}
	user := cmp.Or(owner, policy.User(session.Metadata))
	if user == "" {
		return "", errNoUser
	}
	return user, nil
}
