// Package stripeaccount ties a database to one Stripe account, and refuses the
// API key of any other. To such a key every subscription looks deleted, so
// reconciling with it would revoke access, and selling with it would take money
// that no webhook reports.
//
// An operator can name the account with --stripe-account. Otherwise Pawl learns
// it from the first key that fits the database.
package stripeaccount

import (
	"context"
	"fmt"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

// sampleSize is how many stored subscriptions Stripe is asked for, to see whether a key fits the database.
const sampleSize = 3

// Choose makes the database follow the account that an operator named. An empty id changes nothing.
func Choose(ctx context.Context, q *db.Queries, livemode bool, id string) error {
	if id == "" {
		return nil
	}
	if err := q.SaveStripeAccount(ctx, livemode, id, true); err != nil {
		return fmt.Errorf("store --stripe-account: %w", err)
	}
	return nil
}

// Connect returns a client that checks its key before its first call, and remembers
// the key's account. A chosen account, if not empty, stands in for the stored one.
func Connect(q *db.Queries, config stripeapi.Config, chosen string) (*stripeapi.Client, error) {
	config.Verify = func(ctx context.Context, stripe *stripeapi.Client) (string, error) {
		return Learn(ctx, q, stripe, chosen)
	}
	return stripeapi.New(config)
}

// Learn is Identify, and also stores an account that is new.
func Learn(ctx context.Context, q *db.Queries, stripe *stripeapi.Client, chosen string) (string, error) {
	id, isNew, err := Identify(ctx, q, stripe, chosen)
	if isNew {
		err = q.SaveStripeAccount(ctx, stripe.Livemode(), id, false)
	}
	return id, err
}

// Identify returns the account that a client calls, if that is the database's, and whether it
// has yet to be stored. The id is empty if there is no telling. It changes nothing.
func Identify(ctx context.Context, q *db.Queries, stripe *stripeapi.Client, chosen string) (id string, isNew bool, err error) {
	known := db.GetStripeAccountRow{ID: chosen, Chosen: true}
	if chosen == "" {
		if known, err = q.GetStripeAccount(ctx, stripe.Livemode()); err != nil {
			return "", false, fmt.Errorf("read the database's Stripe account: %w", err)
		}
	}
	if stripe.HasOrganizationKey() { // It calls whichever account it is told to.
		if known.ID == "" {
			return "", false, stripeapi.AccountError("the Stripe API key is an organization's (sk_org_), so give `pawl serve` or `pawl migrate` the --stripe-account to call")
		}
		return known.ID, false, nil
	}

	id, err = stripe.KeyAccount(ctx)
	if err != nil || id == "" || id == known.ID {
		return id, false, err
	}
	if !known.Chosen {
		// An account that was only learnt may have come from a wrong key, while the database was empty.
		if fits, err := fitsDatabase(ctx, q, stripe); err != nil || fits {
			return id, fits, err
		}
	}
	if known.ID == "" {
		return "", false, nil
	}
	return "", false, stripeapi.AccountError(fmt.Sprintf(
		"the Stripe API key is of the account %s, but this database follows %s; correct the key or, to change accounts, run `pawl migrate --stripe-account %[1]s`", id, known.ID))
}

// fitsDatabase reports whether the key's account has one of the newest stored subscriptions, or none is stored.
func fitsDatabase(ctx context.Context, q *db.Queries, stripe *stripeapi.Client) (bool, error) {
	ids, err := q.ListNewestSubscriptionIDs(ctx, sampleSize)
	if err != nil {
		return false, fmt.Errorf("read the newest subscriptions: %w", err)
	}
	for _, id := range ids {
		if _, err := stripe.Get(ctx, stripeapi.Subscription, id); !stripeapi.NotFound(err) {
			return err == nil, err
		}
	}
	return len(ids) == 0, nil
}
