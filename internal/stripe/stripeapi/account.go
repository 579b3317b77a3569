package stripeapi

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
)

// An AccountError says that the API key does not call the account that it should.
type AccountError string

func (e AccountError) Error() string { return string(e) }

// verification holds the result of Config.Verify, which copies of a client share.
type verification struct {
	verify func(context.Context, *Client) (string, error)
	// turn lets one caller verify at a time. Unlike a mutex, it can be waited for with a deadline.
	turn    chan struct{}
	account atomic.Pointer[string]
}

// Account verifies the key if that is still to do, and returns the account
// that the client calls. It is empty if the account could not be confirmed.
func (c *Client) Account(ctx context.Context) (string, error) {
	v := c.verification
	if v == nil {
		return "", nil
	}
	if account := v.account.Load(); account != nil {
		return *account, nil
	}
	select {
	case v.turn <- struct{}{}:
		defer func() { <-v.turn }()
	case <-ctx.Done():
		return "", &Error{Call: "GET " + accountPath, Refused: true, cause: ctx.Err()}
	}
	if v.account.Load() == nil {
		unverified := *c
		unverified.verification = nil
		account, err := v.verify(ctx, &unverified)
		if err != nil {
			return "", err
		}
		v.account.Store(&account)
	}
	return *v.account.Load(), nil
}

const accountPath = "/v1/account"

// KeyAccount asks Stripe whose key this is. The answer is empty for a restricted key that may not ask.
func (c *Client) KeyAccount(ctx context.Context) (string, error) {
	account, err := c.do(ctx, request{operation: "get", method: http.MethodGet, path: accountPath})
	if Status(err) == http.StatusForbidden || NotServed(err) {
		return "", nil
	}
	return account.ID(), err
}

// HasOrganizationKey reports whether the key serves all accounts of an organization.
func (c *Client) HasOrganizationKey() bool { return strings.HasPrefix(c.key, organizationPrefix) }
