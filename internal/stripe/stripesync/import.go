package stripesync

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// ImportOptions configure an import.
type ImportOptions struct {
	// DryRun reads the whole account and writes nothing.
	DryRun bool
	// Restart begins anew even if an earlier import is unfinished.
	Restart bool
	// Progress, if set, is told how many objects each page held.
	Progress func(objects int)
}

// An ImportReport counts what one run read.
type ImportReport struct {
	DryRun bool `json:"dry_run"`
	// Resumed says that the run carried on from an unfinished one, whose part it does not count.
	Resumed       bool `json:"resumed"`
	Subscriptions int  `json:"subscriptions"`
	// New counts those that Pawl had no snapshot of, and Live those that are paid for or on trial.
	New  int `json:"new"`
	Live int `json:"live"`
	// Unnamed counts the live ones that had no owner before the Checkout sessions were read.
	Unnamed   int `json:"unnamed"`
	Checkouts int `json:"checkouts"`
	// Purchases counts the one-time purchases of plans and add-ons.
	Purchases int `json:"purchases"`
	// Customers counts those whose metadata names a user, with or without a subscription.
	Customers int `json:"customers"`
	// NoCheckoutList says that the server at --stripe-api-url lists no Checkout sessions.
	NoCheckoutList bool `json:"no_checkout_list"`
	// Unreadable counts the objects that became dead letters, or would.
	Unreadable int `json:"unreadable"`
}

// Import reads every subscription with its customer and latest invoice, then the Checkout sessions, which are the purchases
// and may name an owner, and then the customers. It holds one page at a time and notes its position after each, for the next run to carry on from.
func (s *Syncer) Import(ctx context.Context, options ImportOptions) (ImportReport, error) {
	reader, err := s.newReader(ctx, &refundIndex{})
	if err != nil {
		return ImportReport{}, err
	}
	run := importRun{reader: reader, ImportOptions: options, report: ImportReport{DryRun: options.DryRun}}
	var from db.GetImportPositionRow
	if !options.DryRun && !options.Restart {
		from, err = s.queries.GetImportPosition(ctx)
		if err != nil && !errors.Is(err, pgx.ErrNoRows) {
			return run.report, fmt.Errorf("read the last import's position: %w", err)
		}
		run.report.Resumed = err == nil
	}

	if err := run.readFrom(ctx, from); err != nil || options.DryRun {
		return run.report, err
	}
	return run.report, s.queries.ClearImportPosition(ctx)
}

// readFrom reads the lists in turn. The zero position is the start of the first.
func (r *importRun) readFrom(ctx context.Context, from db.GetImportPositionRow) error {
	type listing struct {
		kind stripeapi.Kind
		read func(context.Context, url.Values) error
	}
	listings := []listing{
		{stripeapi.Subscription, r.subscriptions},
		{stripeapi.CheckoutSession, r.checkouts},
		{stripeapi.Customer, r.customers},
	}
	first := slices.IndexFunc(listings, func(l listing) bool { return string(l.kind) == from.Listing })
	for _, l := range listings[max(first, 0):] {
		filter := url.Values{}
		if string(l.kind) == from.Listing {
			filter.Set("starting_after", from.AfterID)
		}
		if err := l.read(ctx, filter); err != nil {
			return err
		}
	}
	return nil
}

type importRun struct {
	reader
	ImportOptions
	report ImportReport
}

func (r *importRun) subscriptions(ctx context.Context, filter url.Values) error {
	for page, err := range r.listSubscriptions(ctx, filter) {
		if err != nil {
			return err
		}
		comparisons, err := r.compare(ctx, page)
		if err != nil {
			return err
		}
		if err := r.store(ctx, stripeapi.Subscription, page[len(page)-1].ID, objectsOf(page)); err != nil {
			return err
		}
		for _, c := range comparisons {
			r.count(c)
		}
		r.progress(len(page))
	}
	return nil
}

func (r *importRun) count(c Comparison) {
	r.report.Subscriptions++
	if c.Stored.Status == "" {
		r.report.New++
	}
	if c.InStripe.Live {
		r.report.Live++
	}
	if c.InStripe.Live && c.InStripe.User == "" {
		r.report.Unnamed++
	}
	if r.DryRun && c.Fetched.unreadable != nil {
		r.report.Unreadable++
	}
}

func (r *importRun) checkouts(ctx context.Context, filter url.Values) error {
	filter.Set("status", "complete")
	for page, err := range r.stripe.Pages(ctx, stripeapi.CheckoutSession, filter) {
		if stripeapi.NotServed(err) {
			r.report.NoCheckoutList = true
			return nil
		}
		if err != nil {
			return err
		}
		sessions, err := r.ofKnownSubscriptions(ctx, page)
		if err != nil {
			return err
		}
		purchases, err := r.readPurchases(ctx, page)
		if err != nil {
			return err
		}
		objects := slices.Clip(sessions)
		for _, p := range purchases {
			objects = append(objects, p.objects()...)
		}
		if err := r.store(ctx, stripeapi.CheckoutSession, page[len(page)-1].ID(), objects); err != nil {
			return err
		}
		r.report.Checkouts += len(sessions)
		r.report.Purchases += len(purchases)
		r.progress(len(page))
	}
	return nil
}

// customers stores those that name a user. Checkout would otherwise make a second one for each that has never subscribed.
func (r *importRun) customers(ctx context.Context, filter url.Values) error {
	for page, err := range r.stripe.Pages(ctx, stripeapi.Customer, filter) {
		if err != nil {
			return err
		}
		named := slices.DeleteFunc(slices.Clone(page), func(customer schema.Fetched) bool {
			event, _ := customer.Decode()
			return event.Customer == nil || r.policy.User(event.Customer.Metadata) == ""
		})
		if err := r.store(ctx, stripeapi.Customer, page[len(page)-1].ID(), named); err != nil {
			return err
		}
		r.report.Customers += len(named)
		r.progress(len(page))
	}
	return nil
}

// ofKnownSubscriptions leaves out the sessions whose subscription has no snapshot.
// However old, such a session would pass for a payment just made, and give access.
func (r *importRun) ofKnownSubscriptions(ctx context.Context, sessions []schema.Fetched) (kept []schema.Fetched, err error) {
	ids := make([]string, len(sessions))
	for i, session := range sessions {
		if event, _ := session.Decode(); event.Checkout != nil {
			ids[i] = event.Checkout.Subscription
		}
	}
	rows, err := r.subscriptionRows(ctx, ids)
	for i, id := range ids {
		wouldBeKnown := r.DryRun && id != ""
		if rows[id].Status != "" || wouldBeKnown {
			kept = append(kept, sessions[i])
		}
	}
	return kept, err
}

// store applies a page and then notes it. After a crash in between, the page is applied again, to no effect.
func (r *importRun) store(ctx context.Context, listing stripeapi.Kind, lastID string, objects []schema.Fetched) error {
	if r.DryRun {
		return nil
	}
	dead, err := r.Apply(ctx, store.SourceImport, objects...)
	if err != nil {
		return err
	}
	r.report.Unreadable += dead
	return r.queries.SaveImportPosition(ctx, string(listing), lastID)
}

func (r *importRun) progress(objects int) {
	if r.Progress != nil {
		r.Progress(objects)
	}
}
