package doctor

import (
	"context"
	"net/http"
	"net/url"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/stripe/stripeaccount"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

// reads are the kinds that the key must be able to read, with the Dashboard's names for those permissions.
var reads = []struct {
	kind       stripeapi.Kind
	permission string
}{
	{stripeapi.Subscription, "Subscriptions"},
	{stripeapi.Customer, "Customers"},
	{stripeapi.Invoice, "Invoices"},
	{stripeapi.CreditNote, "Credit Notes"},
	{stripeapi.Charge, "Charges and Refunds"},
	{stripeapi.Dispute, "Payment Disputes"},
	{stripeapi.CheckoutSession, "Checkout Sessions"},
	{stripeapi.Event, "Events"},
}

func (r *Report) examineStripe(ctx context.Context, config Config, policy *rules.Policy) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	t := r.section("api key")
	if config.StripeKey == "" {
		t.add(Skipped, "Give --stripe-api-key. Checkout, import, reconciliation and fetches need it too.", "Without a key, the endpoint, the prices and the portal cannot be checked.")
		return
	}
	api := stripeapi.Config{Key: config.StripeKey, URL: config.StripeURL}
	if policy == nil { // The database's check has said why.
		policy = &rules.Policy{Livemode: stripeapi.IsLiveKey(config.StripeKey)}
	} else {
		api.Verify = identifyAccount(config.DatabaseURL)
	}
	api.Livemode = policy.Livemode
	stripe, err := stripeapi.New(api)
	if err != nil {
		t.add(Failed, "Give a secret or restricted key for "+stripeapi.ModeName(policy.Livemode)+" mode.", "%v", err)
		return
	}
	defer stripe.Close()

	for i, read := range reads {
		_, err := stripe.FirstPage(ctx, read.kind, url.Values{"limit": {"1"}})
		switch {
		case stripeapi.Status(err) == http.StatusForbidden:
			t.add(Failed, "Give the restricted key read access to "+read.permission+".", "It may not read %s.", read.permission)
		case err != nil && i == 0:
			t.add(Failed, "Check --stripe-api-key and --stripe-api-url.", "%v", err)
			return
		case err != nil:
			t.unchecked(read.permission, err)
		}
	}
	t.okIfSilent("It is for %s mode, and reads what Pawl needs.", stripeapi.ModeName(policy.Livemode))
	r.examineAccount(ctx, stripe)
	r.examineEndpoint(ctx, stripe, config.WebhookURL)
	r.examineOverage(ctx, stripe, policy.Catalog)
	r.examinePortal(ctx, stripe, r.examinePrices(ctx, stripe, policy.Catalog))
}

// identifyAccount checks the key as Pawl does before its first call, but stores nothing.
func identifyAccount(databaseURL string) func(context.Context, *stripeapi.Client) (string, error) {
	return func(ctx context.Context, stripe *stripeapi.Client) (string, error) {
		pool, err := db.Open(ctx, databaseURL)
		if err != nil {
			return "", err
		}
		defer pool.Close()
		id, _, err := stripeaccount.Identify(ctx, db.New(pool), stripe, "")
		return id, err
	}
}

// examineAccount runs once a call has succeeded, so the key has been checked.
func (r *Report) examineAccount(ctx context.Context, stripe *stripeapi.Client) {
	t := r.section("account")
	if id, _ := stripe.Account(ctx); id != "" {
		t.okIfSilent("The key calls %s, which is this database's account.", id)
		return
	}
	t.add(Warning, "Check that the key is of the account that sends the webhooks. If it is, name that account with `pawl migrate --stripe-account`.",
		"The key's account is not confirmed: the key may not read it, or it has none of Pawl's newest subscriptions.")
}

func (t section) unchecked(permission string, err error) {
	t.add(Warning, "See that the key may read "+permission+", and run this again.", "Not checked: %v", err)
}

// firstPage returns the newest objects of a kind, decoded.
func firstPage[T any](ctx context.Context, stripe *stripeapi.Client, kind stripeapi.Kind, filter url.Values) ([]T, error) {
	page, err := stripe.FirstPage(ctx, kind, filter)
	all := make([]T, len(page))
	for i := 0; err == nil && i < len(page); i++ {
		all[i], err = stripeapi.Read[T](page[i])
	}
	return all, err
}
