package main

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/billing/policy"
)

type policyFlags struct {
	StripeMode    *string   `enum:"live,test" placeholder:"MODE" help:"live, the default, or test. Events of the other mode are ignored."`
	StripeAccount accountID `placeholder:"acct_ID" help:"The account that this database follows. By default the API key's. Needed in a Stripe organization."`
	Plans         string    `placeholder:"FILE" help:"A YAML file of plans."`
	Leeway        *duration `placeholder:"24h" help:"Added to a paid period, to cover the time that a renewal takes."`
	Grace         *duration `placeholder:"168h" help:"How long access lasts while a payment is awaited with no date set."`
	MaxGrace      *duration `placeholder:"0" help:"The most grace for one debt, from its first failure. 0 sets no cap."`
	OnRefund      *string   `enum:"revoke,keep" placeholder:"revoke" help:"What a full refund does to access: revoke or keep."`
	UserKeys      list      `placeholder:"client_reference_id,user_id" help:"Where users are named: Checkout's client_reference_id, or metadata keys."`

	AllowModeChange   bool `help:"Change --stripe-mode although the database holds subscriptions or purchases."`
	AllowDroppedPlans bool `help:"Take --plans although it leaves out a price or a plan that users hold."`
	AllowOwnerChange  bool `help:"Take --user-keys although users would lose subscriptions or purchases by it."`
}

func (f policyFlags) settings() (policy.Settings, error) {
	settings := policy.Settings{
		Leeway:            (*time.Duration)(f.Leeway),
		Grace:             (*time.Duration)(f.Grace),
		MaxGrace:          (*time.Duration)(f.MaxGrace),
		UserKeys:          f.UserKeys,
		AllowModeChange:   f.AllowModeChange,
		AllowDroppedPlans: f.AllowDroppedPlans,
		AllowOwnerChange:  f.AllowOwnerChange,
	}
	if slices.Contains(f.UserKeys, "") {
		return settings, errors.New("--user-keys has an empty entry")
	}
	if f.StripeMode != nil {
		settings.Livemode = new(*f.StripeMode == "live")
	}
	if f.OnRefund != nil {
		settings.KeepOnRefund = new(*f.OnRefund == "keep")
	}
	if f.Plans != "" {
		catalog, err := policy.ReadPlans(f.Plans)
		if err != nil {
			return settings, fmt.Errorf("--plans: %w", err)
		}
		settings.Catalog = &catalog
	}
	return settings, nil
}

// An accountID is a flag that names a Stripe account.
type accountID string

var validAccountID = regexp.MustCompile(`^(acct_\w{1,250})?$`)

func (a *accountID) UnmarshalText(text []byte) error {
	if *a = accountID(bytes.TrimSpace(text)); !validAccountID.MatchString(string(*a)) {
		return errors.New("must be an account's id, which begins with acct_")
	}
	return nil
}
