// Package duplicates leaves a user who pays several times with one subscription.
package duplicates

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/db"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/schema"
)

// A Resolver is safe for concurrent use.
type Resolver struct {
	queries *db.Queries
	writer  *billing.Writer
	stripe  *stripeapi.Client
	syncer  *stripesync.Syncer
}

// New returns a Resolver.
func New(pool *pgxpool.Pool, writer *billing.Writer, stripe *stripeapi.Client) *Resolver {
	return &Resolver{queries: db.New(pool), writer: writer, stripe: stripe.Background(), syncer: stripesync.New(pool, writer, stripe)}
}

// Options say how to resolve a user's duplicate subscriptions.
type Options struct {
	User, Keep string
	// Refund gives back the latest paid invoice of each subscription that is canceled.
	Refund bool
	// Invoices are given back instead. They may be of subscriptions that have ended.
	Invoices []string
}

// A Resolution is a plan and, once applied, how far it came.
type Resolution struct {
	User    string         `json:"user_id"`
	Keep    string         `json:"keep"`
	Refunds []Refund       `json:"refunds"`
	Cancels []Cancellation `json:"cancellations"`
	// Warnings tell of ways in which the plan may cost the user money or access.
	Warnings []string `json:"warnings"`
	Applied  bool     `json:"applied"`

	// read holds the user's subscriptions as they were when the plan was made.
	read []store.Fetched
}

// A Cancellation is a subscription to end.
type Cancellation struct {
	Subscription string `json:"subscription_id"`
	Status       string `json:"status"`
	Plan         string `json:"plan"`
	Done         bool   `json:"done"`
}

// Plan reads the user's subscriptions from Stripe and plans to leave one. It changes nothing.
func (s *Resolver) Plan(ctx context.Context, options Options) (*Resolution, error) {
	owned, err := s.syncer.CompareUser(ctx, options.User, options.Keep)
	if err != nil {
		return nil, err
	}
	kept, ok := owned[options.Keep]
	switch {
	case len(owned) == 0:
		return nil, fmt.Errorf("%q has no subscription in Stripe that Pawl knows of; check the id, or run `pawl import`", options.User)
	case !ok:
		return nil, fmt.Errorf("--keep: %q is not a subscription of %q, who has %q", options.Keep, options.User, slices.Sorted(maps.Keys(owned)))
	case !kept.InStripe.Live:
		return nil, notWorthKeeping(kept)
	}

	r := &Resolution{User: options.User, Keep: options.Keep}
	var invoices []store.Fetched
	var canceled []stripesync.Comparison
	for _, id := range slices.Sorted(maps.Keys(owned)) {
		c := owned[id]
		if r.read = append(r.read, c.Fetched...); id == options.Keep || rules.Final(c.InStripe.Status) {
			continue
		}
		canceled = append(canceled, c)
		r.Cancels = append(r.Cancels, Cancellation{Subscription: id, Status: c.InStripe.Status, Plan: c.InStripe.Plan})
		if options.Refund && len(options.Invoices) == 0 {
			latest, err := s.latestPaidInvoice(ctx, c.Fetched)
			if err != nil {
				return nil, err
			}
			invoices = append(invoices, latest...)
		}
	}
	for _, id := range slices.Compact(slices.Sorted(slices.Values(options.Invoices))) {
		invoice, err := s.stripe.Get(ctx, stripeapi.Invoice, id)
		if err != nil {
			return nil, fmt.Errorf("--invoice: %w", err)
		}
		if _, ok := owned[stripeapi.SubscriptionOf(invoice)]; !ok || stripeapi.SubscriptionOf(invoice) == options.Keep {
			return nil, fmt.Errorf("--invoice: %s is not of one of the user's other subscriptions", id)
		}
		invoices = append(invoices, invoice)
	}
	for _, invoice := range invoices {
		if len(options.Invoices) == 0 && usedUpBy(invoice, kept.InStripe.Since) {
			r.Refunds = append(r.Refunds, Refund{
				Subscription: stripeapi.SubscriptionOf(invoice), Invoice: stripeapi.Text(invoice, "id"), paid: []store.Fetched{invoice},
				Skipped: "its period was over before " + r.Keep + " began; to refund it all the same, name it with --invoice",
			})
			continue
		}
		refunds, err := s.planRefunds(ctx, invoice)
		if err != nil {
			return nil, err
		}
		r.Refunds = append(r.Refunds, refunds...)
	}
	r.warn(kept, canceled)
	return r, nil
}

func notWorthKeeping(c stripesync.Comparison) error {
	return fmt.Errorf("--keep: %s is %s in Stripe; keep one that is paid for or on trial", c.Stored.ID, stripesync.DescribeStatus(c.InStripe.State))
}

// usedUpBy reports whether the period that an invoice paid for was over by then.
func usedUpBy(invoice store.Fetched, then schema.Time) bool {
	event, err := stripesync.Decode(invoice, "invoice.fetched")
	return err == nil && event.Invoice != nil && event.Invoice.PeriodEnd != 0 && event.Invoice.PeriodEnd <= then
}

// Resolve carries out a plan, and notes in it what was done. It refunds before it
// cancels: a plan made after a crash then still holds every refund that is owed.
func (s *Resolver) Resolve(ctx context.Context, r *Resolution) error {
	if err := s.checkKept(ctx, r.Keep); err != nil {
		return err
	}
	if _, err := s.syncer.Apply(ctx, store.SourceReconcile, r.read...); err != nil {
		return err
	}
	// First, so that the user never passes through a plan that is about to go.
	if _, err := s.writer.ApplyOverrides(ctx, []store.Override{{Subscription: r.Keep, MakeCurrent: true}}, false); err != nil {
		return fmt.Errorf("make %s current: %w", r.Keep, err)
	}
	for i := range r.Refunds {
		if err := s.refund(ctx, &r.Refunds[i]); err != nil {
			return fmt.Errorf("refund %s: %w", r.Refunds[i].Invoice, err)
		}
	}
	settled := []string{r.User, r.Keep}
	for i := range r.Cancels {
		c := &r.Cancels[i]
		if err := s.checkKept(ctx, r.Keep); err != nil {
			return err
		}
		if err := s.cancel(ctx, c.Subscription); err != nil {
			return fmt.Errorf("cancel %s: %w", c.Subscription, err)
		}
		c.Done, settled = true, append(settled, c.Subscription)
	}
	r.Applied = true
	return s.queries.ReplaceFindings(ctx, db.ReplaceFindingsParams{Scope: stripesync.FindingScope, Subjects: settled})
}

// checkKept reads the kept subscription again. The user or another operator may be undoing the
// duplicate from its other end, and between them they would leave no subscription.
func (s *Resolver) checkKept(ctx context.Context, id string) error {
	kept, err := s.syncer.CompareSubscription(ctx, id)
	if err == nil && !kept.InStripe.Live {
		return notWorthKeeping(kept)
	}
	return err
}

func (s *Resolver) cancel(ctx context.Context, id string) error {
	subscription, refusal := s.stripe.CancelSubscription(ctx, id)
	if refusal != nil {
		// It may have ended all the same: earlier, or by an attempt whose answer was lost.
		var err error
		if subscription, err = s.stripe.Get(ctx, stripeapi.Subscription, id); err != nil || !rules.Final(stripeapi.Text(subscription, "status")) {
			return refusal
		}
	}
	_, err := s.syncer.Apply(ctx, store.SourceReconcile, subscription)
	return err
}
