package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/stripe/stripesync"
)

type catchUpCommand struct {
	Since pastTime  `default:"30d" env:"-" placeholder:"WHEN" help:"How long ago, as 36h or 3d; or a date in UTC, an RFC 3339 time, or Unix seconds. By default all 30 days that Stripe lists."`
	Audit noteFlag  `embed:""`
	Sync  syncFlags `embed:""`
}

func (c *catchUpCommand) Run(ctx context.Context) error {
	syncer, pool, err := openWithStripe(ctx, &c.Sync, stripesync.New)
	if err != nil {
		return err
	}
	since := time.Time(c.Since)
	if time.Since(since) > stripesync.EventLife+time.Minute {
		fmt.Fprintln(os.Stderr, "pawl: Stripe lists events for only 30 days; for anything older, run `pawl import`")
	}
	progress, finish := showProgress("Catching up")
	var r stripesync.CatchUpReport
	action := audit.Action{Kind: "catch-up", Summary: "Catch up on Stripe's events since " + since.UTC().Format(time.RFC3339)}
	err = c.Audit.record(ctx, pool, []audit.Action{action}, func() (err error) {
		r, err = syncer.CatchUp(ctx, since, progress)
		return err
	})
	finish()
	switch {
	case err != nil:
		return fmt.Errorf("%w; %d events were stored, and it is safe to run this again", err, r.Listed)
	case c.Sync.JSON:
		err = printJSON(r)
	default:
		fmt.Printf("Events: %d (%d already known, %d applied, %d stale, %d ignored, %d dead).\n", r.Listed, r.Known, r.Applied, r.Stale, r.Ignored, r.Dead)
		if r.Held > 0 {
			fmt.Printf("Another %d are held, and a running Pawl applies them once their obstacle is gone; see `pawl status`.\n", r.Held)
		}
	}
	if err == nil && r.Dead > 0 {
		return errReported
	}
	return err
}

// A pastTime is a flag that names a moment, or how long ago it was.
type pastTime time.Time

func (p *pastTime) UnmarshalText(text []byte) error {
	var ago duration
	var t time.Time
	// Fewer digits are more likely a count of days, or a date without its dashes.
	const unixDigits = 10
	if seconds, err := strconv.ParseInt(string(text), 10, 64); err == nil && len(text) == unixDigits {
		t = time.Unix(seconds, 0)
	} else if ago.UnmarshalText(text) == nil && ago > 0 {
		t = time.Now().Add(-time.Duration(ago))
	} else if t, err = time.Parse(time.DateOnly, string(text)); err != nil && t.UnmarshalText(text) != nil {
		return errors.New("must be a length of time such as 36h or 3d, a date such as 2026-03-01, a time such as 2026-03-01T09:00:00Z, or Unix seconds")
	}
	if t.After(time.Now()) {
		return errors.New("is in the future")
	}
	*p = pastTime(t)
	return nil
}
