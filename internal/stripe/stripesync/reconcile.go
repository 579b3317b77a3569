package stripesync

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
)

// DefaultMaxRevocations is the cap unless another is given.
const DefaultMaxRevocations = 10

// ReconcileOptions configure a reconciliation.
type ReconcileOptions struct {
	// Apply takes Stripe's word where the two differ, and mends wrong rows.
	Apply bool
	// MaxRevocations is the most subscriptions that may lose access in one run.
	MaxRevocations int
	// Patience is how long a difference is given for its webhook to arrive.
	Patience time.Duration
	// Progress, if set, is told how many subscriptions each page held.
	Progress func(subscriptions int)
}

// A ReconcileReport is the result of a reconciliation.
type ReconcileReport struct {
	// Subscriptions counts those that Stripe listed.
	Subscriptions int `json:"subscriptions"`
	// Revocations counts those that lose access by Apply.
	Revocations int `json:"revocations"`
	// Mended holds what this run found and then cleared.
	Mended []Finding `json:"mended"`
	// Findings holds all that are open, the writer's own included.
	Findings []Finding `json:"findings"`
}

// Reconcile compares every subscription with Stripe's, and every derived row with
// its facts, and records what differs. Nothing is mended or recorded before all
// has been read, so a run that stops on the way changes no entitlement and no finding.
// Past the cap on revocations, it returns the findings along with its error.
func (s *Syncer) Reconcile(ctx context.Context, options ReconcileOptions) (report ReconcileReport, err error) {
	r := reconciliation{ReconcileOptions: options}
	if r.reader, err = s.newReader(ctx, &refundIndex{}); err != nil {
		return report, err
	}
	if err := r.read(ctx); err != nil {
		return report, fmt.Errorf("reconciliation stopped, and changed no entitlement: %w", err)
	}
	report.Subscriptions = r.listed
	report.Revocations = r.revocations()
	found, err := r.findings(ctx)
	if err != nil {
		return report, err
	}

	capped := report.Revocations > options.MaxRevocations
	var before []Finding
	if options.Apply && !capped {
		before = found
		if err := r.mend(ctx); err != nil {
			return report, err
		}
		if found, err = r.findings(ctx); err != nil {
			return report, err
		}
	}
	err = db.InTx(ctx, s.pool, func(tx *db.Tx) error {
		// First, because its lock keeps two runs from recording at once.
		if err := tx.Later.EndReconciliation(ctx, capped); err != nil {
			return err
		}
		return replaceFindings(ctx, tx, found, r.policy.Notify)
	})
	if err != nil {
		return report, fmt.Errorf("record the findings: %w", err)
	}
	if report.Findings, err = s.openFindings(ctx); err != nil {
		return report, err
	}
	report.Mended = without(before, report.Findings)
	if capped {
		return report, fmt.Errorf("reconciliation stopped, and changed no entitlement: %d subscriptions would lose access, over the cap of %d revocations; check the findings, then raise --max-revocations",
			report.Revocations, options.MaxRevocations)
	}
	return report, nil
}

// mend applies what the reconciliation read, and leaves it holding what still differs.
func (r *reconciliation) mend(ctx context.Context) error {
	for page := range slices.Chunk(r.driftedSubscriptions(), pageSize/5) {
		if _, err := r.Syncer.Apply(ctx, store.SourceReconcile, objectsOf(page)...); err != nil {
			return err
		}
	}
	for _, c := range r.driftedPurchases {
		if _, err := r.Syncer.Apply(ctx, store.SourceReconcile, c.fetched.objects()...); err != nil {
			return err
		}
	}
	if len(r.wrongValues) > 0 {
		if err := r.writer.Repair(ctx, true, func([]store.Difference) {}); err != nil {
			return err
		}
		r.wrongValues = nil
	}
	return r.compareAgain(ctx)
}
