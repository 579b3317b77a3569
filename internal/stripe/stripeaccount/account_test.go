package stripeaccount_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/stripe/stripeaccount"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/stripetest"
	"github.com/pawl/pawl/schema"
)

// moveTo gives the world another Stripe account, which has a subscriber of its own.
func moveTo(w *stripetest.World, id string) {
	w.UseNewAccount()
	w.Server.Configure(stripesim.Settings{AccountID: id})
	w.Subscribe("of_"+id, "olga", "price_pro")
	w.Stripe.Advance(time.Minute)
}

func reconcile(w *stripetest.World) error {
	_, err := w.Reconcile(w.Ctx, stripesync.ReconcileOptions{Apply: true, MaxRevocations: 10})
	return err
}

func withOneSubscriber(t *testing.T) *stripetest.World {
	t.Parallel()
	w := stripetest.New(t)
	w.Server.Configure(stripesim.Settings{AccountID: "acct_ours"})
	w.Subscribe("a", "ann", "price_pro")
	w.Deliver()
	return w
}

func TestAnotherAccountsKeyIsRefusedUntilTheAccountIsChosen(t *testing.T) {
	w := withOneSubscriber(t)
	w.Check(reconcile(w))
	moveTo(w, "acct_theirs")
	const refusal = "is of the account acct_theirs, but this database follows acct_ours"
	w.WantError(reconcile(w), refusal)
	_, err := w.Import(w.Ctx, stripesync.ImportOptions{})
	w.WantError(err, refusal)
	_, err = service.Open(w.Ctx, pawltest.NewConfig(t, func(c *service.Config) {
		c.DatabaseURL, c.StripeKey, c.StripeURL = w.Pool.Config().ConnString(), w.Stripe.APIKey(), w.Server.URL
	}))
	w.WantError(err, refusal)
	w.WantPlan("ann", "pro")
	w.WantPlan("olga", "")

	w.Check(stripeaccount.Choose(w.Ctx, db.New(w.Pool), false, "acct_theirs"))
	w.Check(reconcile(w))
	w.WantPlan("ann", "")
	w.WantPlan("olga", "pro")
}

func TestAWrongKeyRevokesNothingBeforeAnAccountIsKnown(t *testing.T) {
	w := withOneSubscriber(t)
	// With no id the account is not shown, as to a restricted key.
	for _, id := range []string{"acct_theirs", ""} {
		moveTo(w, id)
		w.WantError(reconcile(w), "none of the subscriptions")
		w.WantPlan("ann", "pro")
		stripetest.Equal(t, "accounts remembered", w.Count("pawl.stripe_accounts"), 0)
	}
}

func TestAnAccountLearntFromAWrongKeyGivesWayButAChosenOneDoesNot(t *testing.T) {
	w := withOneSubscriber(t)
	w.Check(stripeaccount.Choose(w.Ctx, db.New(w.Pool), false, "acct_mistaken"))
	w.WantError(reconcile(w), "follows acct_mistaken")
	w.Exec("UPDATE pawl.stripe_accounts SET chosen = false")
	w.Check(reconcile(w))
	stripetest.Equal(t, "the right account", w.Count("pawl.stripe_accounts WHERE id = 'acct_ours'"), 1)
}

func TestAnOrganizationsKeyCallsTheChosenAccount(t *testing.T) {
	w := withOneSubscriber(t)
	w.Subscribe("b", "bob", "price_pro")
	w.Syncer = w.NewSyncer(w.Stripe.OrganizationKey())
	w.WantError(reconcile(w), "--stripe-account")
	w.Check(stripeaccount.Choose(w.Ctx, db.New(w.Pool), false, "acct_ours"))
	w.Check(reconcile(w))
	w.WantPlan("bob", "pro")
}

func TestOnlyTheChosenAccountsEventsCountInAnOrganization(t *testing.T) {
	t.Parallel()
	w := stripetest.New(t)
	send := func(user, account string) schema.Outcome {
		w.Subscribe(user, user, "price_pro")
		var bodies [][]byte
		for _, event := range w.Stripe.TakeEvents() {
			bodies = append(bodies, fmt.Appendf(nil, `{"context": %q,%s`, account, event.Payload()[1:]))
		}
		return stripesim.Must(w.Writer.ApplyEvents(w.Ctx, store.SourceWebhook, bodies))[0].Outcome
	}
	stripetest.Equal(t, "while no account is known", send("early", "acct_ours"), schema.OutcomeDead)
	w.Check(stripeaccount.Choose(w.Ctx, db.New(w.Pool), false, "acct_ours"))
	stripetest.Equal(t, "our own", send("ann", "acct_ours"), schema.OutcomeApplied)
	stripetest.Equal(t, "a sibling's", send("olga", "acct_theirs"), schema.OutcomeIgnored)
	for user, plan := range map[string]string{"early": "", "ann": "pro", "olga": ""} {
		w.WantPlan(user, plan)
	}
}
