package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/stripe/stripesync"
)

type reconcileCommand struct {
	Apply          bool      `env:"-" help:"Take Stripe's word where the two differ, and mend wrong rows."`
	MaxRevocations *uint32   `placeholder:"10" env:"-" help:"Stop if more subscriptions than this would lose access."`
	Audit          noteFlag  `embed:""`
	Sync           syncFlags `embed:""`
}

func (c *reconcileCommand) Run(ctx context.Context) error {
	syncer, pool, err := openWithStripe(ctx, &c.Sync, stripesync.New)
	if err != nil {
		return err
	}
	progress, finish := showProgress("Reconciling")
	var report stripesync.ReconcileReport
	stop := c.Audit.recordIf(ctx, c.Apply, pool, []audit.Action{{Kind: "reconcile", Summary: "Reconcile with Stripe, and mend what differs"}}, func() (err error) {
		report, err = syncer.Reconcile(ctx, stripesync.ReconcileOptions{
			Apply: c.Apply, MaxRevocations: int(*cmp.Or(c.MaxRevocations, new(uint32(stripesync.DefaultMaxRevocations)))), Progress: progress,
		})
		return err
	})
	finish()
	switch {
	case stop != nil && len(report.Findings) == 0:
	case c.Sync.JSON:
		err = printJSON(report)
	default:
		err = printReconciliation(report)
	}
	if len(report.Findings) > 0 {
		return cmp.Or(stop, err, errReported)
	}
	return cmp.Or(stop, err)
}

func printReconciliation(r stripesync.ReconcileReport) error {
	rows := [][]string{{"STATE", "KIND", "USER", "DETAIL"}}
	for _, f := range r.Mended {
		rows = append(rows, []string{"mended", f.Kind, *cmp.Or(f.UserID, new("-")), f.Detail})
	}
	for _, f := range r.Findings {
		rows = append(rows, []string{"open", f.Kind, *cmp.Or(f.UserID, new("-")), withCommand(f.Kind, f.Detail)})
	}
	if len(rows) > 1 {
		if err := printTable(rows...); err != nil {
			return err
		}
	}
	_, err := fmt.Printf("Subscriptions in Stripe: %d. Mended: %d. Open findings: %d.\n", r.Subscriptions, len(r.Mended), len(r.Findings))
	return err
}
