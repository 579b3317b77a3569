package stripesync

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/stripe/overage"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

const (
	pageSize = 500
	// maxDrift is the most differing subscriptions that one run holds in memory. Purchases and stored values each have the same limit.
	maxDrift = 10_000
	// nextStamp is how long to wait so that a request is stamped with a later second than any event so far.
	nextStamp = 2 * time.Second
)

// A reconciliation compares Stripe with the database, in seven steps:
//
//  1. It lists Stripe's subscriptions, merges each into its stored facts in memory,
//     and notes those that then give a different result from the stored row.
//  2. It asks by id for each subscription that runs here and was not listed.
//  3. It compares one-time purchases likewise.
//  4. It waits, and compares again what differed. Both sides change during a run,
//     so a difference may only be a webhook that is on its way.
//  5. It derives each stored row again from its facts, to find edits by hand.
//  6. It compares the overage that was counted with Stripe's meters and invoices.
//  7. It looks for invoices that Stripe stopped collecting when a subscription ended.
//
// None of these changes an entitlement. That is left to mend, which runs only once all has been
// read and the revocations are counted, so that a wrong key or a broken listing takes nobody's access.
type reconciliation struct {
	reader
	ReconcileOptions

	listed int
	// shared holds the subscriptions that Stripe lists and Pawl knows.
	shared map[string]struct{}
	// drifted holds the subscriptions that differ, by id.
	drifted map[string]Comparison
	// driftedPurchases holds the purchases that count on one side only, by id.
	driftedPurchases map[string]purchaseComparison
	// wrongValues holds the stored values that their own facts contradict.
	wrongValues []store.Difference
	// wrongUsage holds the subscriptions whose overage Stripe has otherwise.
	wrongUsage []rules.Finding
	// uncollected holds those with an invoice that Stripe has stopped collecting.
	uncollected []rules.Finding
}

func (r *reconciliation) read(ctx context.Context) error {
	r.shared = map[string]struct{}{}
	r.drifted = map[string]Comparison{}
	r.driftedPurchases = map[string]purchaseComparison{}
	steps := []func(context.Context) error{r.list, r.lookUpUnlisted, r.listPurchases, r.lookAgain, r.checkRows, r.auditUsage, r.checkCollection}
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// note keeps a comparison if it shows drift, and else forgets an earlier one.
func (r *reconciliation) note(c Comparison) error {
	if len(c.drift(time.Now())) == 0 {
		delete(r.drifted, c.Stored.ID)
		return nil
	}
	r.drifted[c.Stored.ID] = c
	if len(r.drifted) > maxDrift {
		return fmt.Errorf("over %d subscriptions differ from Stripe's; check the key's account, and run `pawl import`", maxDrift)
	}
	return nil
}

func (r *reconciliation) list(ctx context.Context) error {
	for page, err := range r.listSubscriptions(ctx, url.Values{}) {
		if err != nil {
			return err
		}
		comparisons, err := r.compare(ctx, page)
		if err != nil {
			return err
		}
		for _, c := range comparisons {
			if c.Stored.Since != 0 {
				r.shared[c.Stored.ID] = struct{}{}
			}
			if err := r.note(c); err != nil {
				return err
			}
		}
		if err := r.fillGaps(ctx, comparisons...); err != nil {
			return err
		}
		r.listed += len(page)
		if r.Progress != nil {
			r.Progress(len(page))
		}
	}
	return nil
}

// fillGaps stores what the facts lack, such as the invoice lines that an older Pawl did not keep. It
// takes only subscriptions that give the same on both sides, so it changes no entitlement.
func (r *reconciliation) fillGaps(ctx context.Context, comparisons ...Comparison) error {
	var objects []schema.Fetched
	for _, c := range comparisons {
		_, drifted := r.drifted[c.Stored.ID]
		harmless := !drifted && !c.storedIsNewer && !c.revokes(time.Now())
		if c.Fetched.fillsGaps && harmless {
			objects = append(objects, c.Fetched.Objects()...)
		}
	}
	if len(objects) == 0 {
		return nil
	}
	_, err := r.Syncer.Apply(ctx, store.SourceReconcile, objects...)
	return err
}

// lookUpUnlisted asks for each subscription that runs here and was not listed.
// Stripe's list can miss one that is made while it is read, and leaves out those on test clocks.
func (r *reconciliation) lookUpUnlisted(ctx context.Context) error {
	account, err := r.stripe.Account(ctx)
	if err != nil {
		return err
	}
	missing := 0
	for after := ""; ; {
		ids, err := r.queries.PageRunningSubscriptionIDs(ctx, after, pageSize)
		if err != nil || len(ids) == 0 {
			return err
		}
		if r.listed == 0 {
			return errors.New("the list of subscriptions in Stripe is empty, though Pawl holds live ones; is the key of another account or sandbox?")
		}
		after = ids[len(ids)-1]
		for _, id := range ids {
			if _, listed := r.shared[id]; listed {
				continue
			}
			c, err := r.lookUp(ctx, id)
			if err != nil {
				return err
			}
			if c.InStripe.Status == rules.StatusMissing {
				missing++
			}
			switch {
			case missing > 0 && len(r.shared) == 0 && account == "":
				// With nothing in common and no confirmed account, a wrong key is far likelier than a deleted subscription.
				return errors.New("none of the subscriptions that Stripe lists is one of Pawl's; is the key of another account or sandbox? If it is right, name its account with `pawl migrate --stripe-account`")
			case missing > r.MaxRevocations:
				return fmt.Errorf("more of Pawl's live subscriptions are missing in Stripe than the cap of %d revocations; check the key's account, or raise --max-revocations", r.MaxRevocations)
			}
			if err := r.note(c); err != nil {
				return err
			}
			if err := r.fillGaps(ctx, c); err != nil {
				return err
			}
		}
	}
}

func (r *reconciliation) lookUp(ctx context.Context, id string) (Comparison, error) {
	d, err := r.getSubscription(ctx, id)
	if stripeapi.NotFound(err) {
		d, err = r.tombstone(ctx, id)
	}
	if err != nil {
		return Comparison{}, err
	}
	return r.compareOne(ctx, d)
}

// lookAgain clears the subscriptions that only seemed to differ because they
// changed during the run: a webhook was on its way, or came after the page was read.
func (r *reconciliation) lookAgain(ctx context.Context) error {
	if len(r.drifted)+len(r.driftedPurchases) == 0 {
		return nil
	}
	if err := periodic.Sleep(ctx, r.Patience); err != nil {
		return err
	}
	if err := r.compareAgain(ctx); err != nil {
		return err
	}
	waited := false
	for _, before := range slices.Collect(maps.Values(r.drifted)) {
		if !before.storedIsNewer {
			continue
		}
		if !waited {
			if err := periodic.Sleep(ctx, nextStamp); err != nil {
				return err
			}
			waited = true
		}
		c, err := r.lookUp(ctx, before.Stored.ID)
		if err == nil {
			err = r.note(c)
		}
		if err != nil {
			return err
		}
		if c.storedIsNewer && c.Stored.Event != before.Stored.Event { // Its webhooks are arriving.
			delete(r.drifted, c.Stored.ID)
		}
	}
	return nil
}

// compareAgain compares the subscriptions at hand with what is stored now.
func (r *reconciliation) compareAgain(ctx context.Context) error {
	for page := range slices.Chunk(r.driftedSubscriptions(), pageSize) {
		comparisons, err := r.compare(ctx, page)
		for i := 0; err == nil && i < len(comparisons); i++ {
			err = r.note(comparisons[i])
		}
		if err != nil {
			return err
		}
	}
	var purchases []fetchedPurchase
	for _, c := range r.driftedPurchases {
		purchases = append(purchases, c.fetched)
	}
	return r.notePurchases(ctx, purchases)
}

func (r *reconciliation) driftedSubscriptions() (subscriptions []FetchedSubscription) {
	for _, id := range slices.Sorted(maps.Keys(r.drifted)) {
		subscriptions = append(subscriptions, r.drifted[id].Fetched)
	}
	return subscriptions
}

func (r *reconciliation) checkRows(ctx context.Context) error {
	r.wrongValues = nil
	err := r.writer.Repair(ctx, false, func(differences []store.Difference) {
		if len(r.wrongValues) <= maxDrift {
			r.wrongValues = append(r.wrongValues, differences...)
		}
	})
	if err == nil && len(r.wrongValues) > maxDrift {
		return fmt.Errorf("over %d stored values differ from their facts; run `pawl repair`", maxDrift)
	}
	return err
}

func (r *reconciliation) auditUsage(ctx context.Context) (err error) {
	r.wrongUsage, err = overage.New(r.pool, r.stripe).Audit(ctx)
	return err
}

// revocations counts the subscriptions and purchases that mending would take access from.
func (r *reconciliation) revocations() int {
	now := time.Now()
	ids := map[string]bool{}
	for id, c := range r.drifted {
		if c.revokes(now) {
			ids[id] = true
		}
	}
	for id, c := range r.driftedPurchases {
		if c.stored {
			ids[id] = true
		}
	}
	for _, d := range r.wrongValues {
		if endsAccess(d, now) {
			ids[d.ID] = true
		}
	}
	return len(ids)
}
