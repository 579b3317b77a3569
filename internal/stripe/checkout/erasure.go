package checkout

import (
	"context"
	"fmt"
	"time"
)

// ExpireOpenSession has Stripe close the session that a user could still pay, if there is one, and
// returns its id. If the session turns out to be paid, what it bought is applied instead.
func (g *Guard) ExpireOpenSession(ctx context.Context, user string) (sessionID string, err error) {
	last, err := lastSession(ctx, g.queries, user)
	if err != nil || last.State != stateOpen {
		return "", err
	}
	if g.stripe == nil {
		return "", g.closeIfLapsed(ctx, last)
	}
	closed, err := g.refresh(ctx, last)
	if err != nil || closed {
		return "", err
	}
	return last.SessionID, g.expire(ctx, last)
}

// closeIfLapsed goes by the clock, since without an API key Stripe cannot be asked.
func (g *Guard) closeIfLapsed(ctx context.Context, open session) error {
	if time.Now().Before(open.ExpiresAt) {
		until := open.ExpiresAt.UTC().Format(time.RFC3339)
		return fmt.Errorf("the user's Checkout session can be paid until %s, and expiring it takes --stripe-api-key", until)
	}
	return g.markExpired(ctx, open.SessionID)
}
