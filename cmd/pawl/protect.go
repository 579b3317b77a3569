package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/ops/overridecsv"
	"github.com/pawl/pawl/schema"
)

type protectCommand struct {
	Subscription string `arg:"" optional:"" help:"A subscription's id. A file has the columns subscription_id, started_at and days."`

	StartedAt string                `placeholder:"DATE" env:"-" help:"When the days begin: a date or a time in UTC, now, or none. In a file, it fills the empty cells."`
	Days      string                `placeholder:"N" env:"-" help:"How long access is promised. By default 90. In a file, it fills the empty cells."`
	DateOrder overridecsv.DateOrder `default:"" enum:",dmy,mdy" placeholder:"ORDER" env:"-" help:"dmy or mdy, for dates such as 01/02/2026."`
	Replace   bool                  `env:"-" help:"Let a file lower floors."`
	Lift      bool                  `env:"-" help:"Remove the protection."`
	Flags     overrideFlags         `embed:""`
}

func (c *protectCommand) Run(ctx context.Context) error {
	one, read := store.Override{Unprotect: true}, overridecsv.LiftedProtections
	switch {
	case c.Lift && c.StartedAt+c.Days != "":
		return errors.New("--lift takes neither --started-at nor --days")
	case !c.Lift && c.Subscription != "" && c.StartedAt == "":
		return errors.New("--started-at is missing; give a date, now, or none")
	case !c.Lift:
		defaults, err := c.defaults()
		if err != nil {
			return err
		}
		one = store.Override{Protect: &rules.Protection{Start: *cmp.Or(defaults.Start, new(schema.Time)), Days: defaults.Days}}
		read = func(file io.Reader) (overridecsv.File, error) { return overridecsv.Protections(file, defaults) }
	}
	overrides, err := c.Flags.overrides(c.Subscription, one, read)
	if err != nil {
		return err
	}
	// Whoever names one subscription means its protection. A file may hold a longer one that nobody thought of.
	return c.Flags.apply(ctx, overrides, c.Replace || c.Subscription != "")
}

func (c *protectCommand) defaults() (defaults overridecsv.Defaults, err error) {
	defaults.Order = c.DateOrder
	if defaults.Days, err = overridecsv.ParseDays(cmp.Or(c.Days, strconv.Itoa(rules.DefaultProtectionDays))); err != nil {
		return defaults, fmt.Errorf("--days %w", err)
	}
	switch c.StartedAt {
	case "":
	case "now":
		defaults.Start = new(schema.Time(time.Now().Unix()))
	default:
		start, err := overridecsv.ParseStart(c.StartedAt, c.DateOrder)
		if err != nil {
			return defaults, fmt.Errorf("--started-at %q %w", c.StartedAt, err)
		}
		defaults.Start = &start
	}
	return defaults, nil
}
