package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/ops/overridecsv"
	"github.com/pawl/pawl/schema"
)

type linkCommand struct {
	ID   string `arg:"" optional:"" name:"id" help:"The id of a customer, a subscription or a purchase's Checkout session. A file has one or more of the columns customer_id, subscription_id and checkout_session_id."`
	User string `arg:"" optional:"" help:"The user who owns it. A file has the column user_id."`

	Lift  bool          `env:"-" help:"Remove the link, so that Stripe's events name the owner again."`
	Flags overrideFlags `embed:""`
}

func (c *linkCommand) Run(ctx context.Context) error {
	read := overridecsv.Links
	switch err := schema.CheckID(c.User); {
	case c.Lift && c.User != "":
		return errors.New("--lift takes no user")
	case c.Lift:
		read = overridecsv.LiftedLinks
	case c.ID != "" && err != nil:
		return fmt.Errorf("the user %w; write it as pawl link cus_… USER", err)
	}
	overrides, err := c.Flags.overrides(c.ID, store.Override{Link: c.User, Unlink: c.Lift}, read)
	if err != nil {
		return err
	}
	return c.Flags.apply(ctx, overrides, true) // A link is no gift.
}
