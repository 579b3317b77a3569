package checkout

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// creationWindow is how far from its start a call can have made its customer. A call is repeated for
// under a minute, and the rest allows for a clock that is wrong.
const creationWindow = 10 * time.Minute

// makesCustomer reports whether the row holds a call that makes a customer, and no session. That call takes the
// slot because a Checkout makes a customer too, and only one of the two may. Its ExpiresAt is when it began.
func (s session) makesCustomer() bool { return s.Plan == "" }

// createCustomer makes a stored call for a customer. It frees the slot once the customer is stored, or is known not to exist.
func (s *slot) createCustomer(ctx context.Context, call session) error {
	policy, err := s.Policy(ctx)
	if err != nil {
		return err
	}
	if !call.call().Pending() {
		return s.giveUp(ctx, policy, call, nil)
	}
	params, err := call.call().Values()
	if err != nil {
		return err
	}
	created, err := send(ctx, s.stripe.CreateCustomer, call.IdempotencyKey, params)
	switch {
	case stripeapi.FailedForGood(err) && stripeapi.Refused(err):
		return s.abandon(ctx, call, err)
	case stripeapi.FailedForGood(err):
		return s.giveUp(ctx, policy, call, err)
	case err != nil:
		return err // The row stays, and the next request repeats the call.
	}
	return s.adopt(ctx, policy, call, created)
}

// giveUp frees the slot of a call whose outcome is unknown, and returns cause. Unlike a session that nobody has
// heard of, such a customer would be the user's second, so Stripe is first asked for those that it made at the time.
func (s *slot) giveUp(ctx context.Context, policy *rules.Policy, call session, cause error) error {
	meanwhile := url.Values{
		"created[gte]": {strconv.FormatInt(call.ExpiresAt.Add(-creationWindow).Unix(), 10)},
		"created[lte]": {strconv.FormatInt(call.ExpiresAt.Add(creationWindow).Unix(), 10)},
	}
	for fetched, err := range s.stripe.List(ctx, stripeapi.Customer, meanwhile) {
		if stripeapi.Status(err) == http.StatusForbidden {
			break // A key that may not read customers must not keep the user from buying.
		}
		if err != nil {
			return err
		}
		event, _ := fetched.Decode()
		if event.Customer != nil && event.Customer.Metadata[userKeys(policy)[0]] == s.user {
			return s.adopt(ctx, policy, call, fetched)
		}
	}
	return s.abandon(ctx, call, cause)
}

// adopt stores the customer that a call made, and only then frees the slot.
func (s *slot) adopt(ctx context.Context, policy *rules.Policy, call session, customer schema.Fetched) error {
	if err := s.Apply(ctx, customer); err != nil {
		return err
	}
	// The policy may look for users only in client_reference_id, which a customer lacks.
	if !slices.Contains(policy.UserKeys, userKeys(policy)[0]) {
		link := store.Override{Customer: customer.ID(), Link: s.user}
		if _, err := s.writer.ApplyOverrides(ctx, []store.Override{link}, false); err != nil {
			return err
		}
	}
	return s.abandon(ctx, call, nil)
}
