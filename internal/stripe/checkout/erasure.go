package checkout

import (
	"context"
	"fmt"
	"time"

	"github.com/pawl/pawl/internal/db"
)

// ExpireOpenSession has Stripe close the session that a user could still pay, if there is one, and
// returns its id. If the session turns out to be paid, what it bought is applied instead.
func (g *Guard) ExpireOpenSession(ctx context.Context, user string) (sessionID string, err error) {
	last, err := lastSession(ctx, g.queries, user)
	switch {
	case err != nil || last.State != stateOpen:
		return "", err
	case g.stripe != nil:
		if closed, err := g.refresh(ctx, last); closed || err != nil {
			return "", err
		}
		return last.SessionID, g.expire(ctx, last)
	case time.Now().Before(last.ExpiresAt):
		return "", fmt.Errorf("the user's Checkout session can be paid until %s, and expiring it takes --stripe-api-key", last.ExpiresAt.UTC().Format(time.RFC3339))
	}
	return "", g.queries.CloseCheckoutSession(ctx, db.CloseCheckoutSessionParams{SessionID: last.SessionID, State: stateExpired})
}
