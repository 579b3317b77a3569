package main

import (
	"context"
	"fmt"

	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/stripe/stripesync"
)

type importCommand struct {
	DryRun  bool      `env:"-" help:"Read the account and count, but write nothing."`
	Restart bool      `env:"-" help:"Begin anew, though an earlier import is unfinished."`
	Audit   noteFlag  `embed:""`
	Sync    syncFlags `embed:""`
}

func (c *importCommand) Run(ctx context.Context) error {
	syncer, pool, err := openWithStripe(ctx, &c.Sync, stripesync.New)
	if err != nil {
		return err
	}
	progress, finish := showProgress("Importing")
	var report stripesync.ImportReport
	err = c.Audit.recordIf(ctx, !c.DryRun, pool, []audit.Action{{Kind: "import", Summary: "Import the Stripe account"}}, func() (err error) {
		report, err = syncer.Import(ctx, stripesync.ImportOptions{DryRun: c.DryRun, Restart: c.Restart, Progress: progress})
		return err
	})
	finish()
	resumable := !c.DryRun && (report.Resumed || report.Subscriptions+report.Purchases+report.Customers > 0)
	switch {
	case err != nil && resumable:
		return fmt.Errorf("%w; run it again to carry on from there, or with --restart to begin anew", err)
	case err != nil:
		return err
	case c.Sync.JSON:
		err = printJSON(report)
	default:
		printImport(report)
	}
	if err == nil && report.Unreadable > 0 {
		return errReported
	}
	return err
}

func printImport(r stripesync.ImportReport) {
	if r.Resumed {
		fmt.Println("Carried on from an unfinished import.")
	}
	fmt.Printf("Subscriptions: %d (%d live, %d new to Pawl). Checkout sessions: %d. Purchases: %d.\n", r.Subscriptions, r.Live, r.New, r.Checkouts, r.Purchases)
	fmt.Printf("Customers whose metadata names a user: %d.\n", r.Customers)
	if r.Unnamed > 0 {
		fmt.Printf("Live subscriptions that no metadata gives an owner: %d. Unless its Checkout session names one, each gets an unowned_subscription finding.\n", r.Unnamed)
	}
	if r.NoCheckoutList {
		fmt.Println("The server at --stripe-api-url does not list Checkout sessions, so owners came from metadata alone.")
	}
	if r.Unreadable > 0 {
		fmt.Printf("Objects that cannot be read: %d. An import keeps them as dead letters.\n", r.Unreadable)
	}
	if r.DryRun {
		fmt.Println("This was a dry run: nothing was written.")
	}
}
