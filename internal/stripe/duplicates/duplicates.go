// Package duplicates leaves a user who pays for the same thing several times with one
// subscription. It first makes a plan, which changes nothing, and then carries it out:
// it moves protections, refunds, and cancels, in that order. Each step is safe to repeat.
package duplicates

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/internal/stripe/stripesync"
	"github.com/pawl/pawl/schema"
)

// A Resolver is safe for concurrent use.
type Resolver struct {
	pool    *pgxpool.Pool
	queries *db.Queries
	writer  *billing.Writer
	stripe  *stripeapi.Client
	syncer  *stripesync.Syncer
}

// New returns a Resolver.
func New(pool *pgxpool.Pool, writer *billing.Writer, stripe *stripeapi.Client) *Resolver {
	return &Resolver{
		pool:    pool,
		queries: db.New(pool),
		writer:  writer,
		stripe:  stripe.Background(),
		syncer:  stripesync.New(pool, writer, stripe),
	}
}

// Options say how to resolve a user's duplicate subscriptions.
type Options struct {
	User, Keep string
	// Refund gives back what was paid twice through each subscription that is canceled.
	Refund bool
	// Invoices are given back instead. They may be of subscriptions that have ended.
	Invoices []string
}

// A Resolution is a plan and, once applied, how far it came.
type Resolution struct {
	User        string           `json:"user_id"`
	Keep        string           `json:"keep"`
	Protections []ProtectionMove `json:"protections"`
	Refunds     []Refund         `json:"refunds"`
	Cancels     []Cancellation   `json:"cancellations"`
	// Untouched lists the user's other subscriptions that go on, because they are no duplicates.
	Untouched []string `json:"untouched"`
	// Warnings tell of ways in which the plan may cost the user money or access.
	Warnings []string `json:"warnings"`
	Applied  bool     `json:"applied"`
	// Kept holds the terms of the one that is kept.
	Kept rules.Terms `json:"-"`

	// read holds the user's subscriptions as they were when the plan was made.
	read []schema.Fetched
	// protection is the kept subscription's, once the others' have moved.
	protection *rules.Protection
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
	case kept.InStripe.Kind == rules.KindOtherProduct:
		return nil, fmt.Errorf("--keep: %s has no price from the plans file, so it belongs to another product", options.Keep)
	case !kept.InStripe.Live:
		return nil, notWorthKeeping(kept)
	}
	stored, err := policy.Load(ctx, s.pool)
	if err != nil {
		return nil, err
	}

	r := &Resolution{User: options.User, Keep: options.Keep, Kept: kept.InStripe.Terms, read: kept.Fetched.Objects()}
	duplicates := duplicatesOf(stored, kept.InStripe.State, owned)
	var others, canceled []stripesync.Comparison
	for _, id := range slices.Sorted(maps.Keys(owned)) {
		c := owned[id]
		if id == options.Keep {
			continue
		}
		others = append(others, c)
		r.read = append(r.read, c.Fetched.Objects()...)
		switch {
		case slices.Contains(duplicates, id):
			canceled = append(canceled, c)
			r.Cancels = append(r.Cancels, Cancellation{Subscription: id, Status: c.InStripe.Status, Plan: c.InStripe.Plan})
		case !rules.Final(c.InStripe.Status):
			r.Untouched = append(r.Untouched, id)
		}
	}
	switch {
	case len(options.Invoices) > 0:
		r.Refunds, err = s.refundNamed(ctx, options.Invoices, others)
	case options.Refund:
		r.Refunds, err = s.refundDoubles(ctx, kept, canceled)
	}
	if err != nil {
		return nil, err
	}
	r.planProtection(kept, others, time.Now())
	r.warn(stored.Catalog, kept, canceled)
	return r, nil
}

// duplicatesOf returns the subscriptions that the kept one makes needless. Those are the ones that the finding
// names, and also plans that are not paid for now and could be billed again. Keeping an add-on cancels no plan.
func duplicatesOf(policy *rules.Policy, kept rules.State, owned map[string]stripesync.Comparison) []string {
	var states []rules.State
	for _, c := range owned {
		state := c.InStripe.State
		if state.Kind == rules.KindPlan {
			state.Live = kept.Kind == rules.KindPlan && !rules.Final(state.Status)
		}
		states = append(states, state)
	}
	return rules.Duplicates(policy, states, kept.ID)
}

// refunds reports whether the plan gives back money of a subscription.
func (r *Resolution) refunds(subscription string) bool {
	return slices.ContainsFunc(r.Refunds, func(refund Refund) bool { return refund.Subscription == subscription && refund.Skipped == "" })
}

func (r *Resolution) cancels(subscription string) bool {
	return slices.ContainsFunc(r.Cancels, func(c Cancellation) bool { return c.Subscription == subscription })
}

func notWorthKeeping(c stripesync.Comparison) error {
	return fmt.Errorf("--keep: %s is %s in Stripe; keep one that is paid for or on trial", c.Stored.ID, stripesync.DescribeStatus(c.InStripe.State))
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
	if err := s.moveProtections(ctx, r); err != nil {
		return err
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
		if err := s.cancel(ctx, c.Subscription, r.Keep); err != nil {
			return fmt.Errorf("cancel %s: %w", c.Subscription, err)
		}
		c.Done = true
		settled = append(settled, c.Subscription)
	}
	r.Applied = true
	return s.queries.ReplaceFindings(ctx, db.ReplaceFindingsParams{Scope: stripesync.FindingScope, Subjects: settled})
}

// checkKept reads the kept subscription again. The user or another operator may be undoing the
// duplicate from its other end, and between them they would leave no subscription.
func (s *Resolver) checkKept(ctx context.Context, id string) error {
	kept, err := s.syncer.CompareSubscription(ctx, id)
	if err != nil {
		return err
	}
	if !kept.InStripe.Live {
		return notWorthKeeping(kept)
	}
	return nil
}

func (s *Resolver) cancel(ctx context.Context, id, keep string) error {
	refusal := s.end(ctx, id, keep)
	// It may have ended in spite of a refusal: earlier, or by an attempt whose answer was lost.
	subscription, err := s.stripe.Get(ctx, stripeapi.Subscription, id)
	if err != nil || !hasEnded(subscription) {
		return cmp.Or(refusal, err, errors.New("it has not ended in Stripe"))
	}
	_, err = s.syncer.Apply(ctx, store.SourceReconcile, subscription)
	return err
}

func hasEnded(subscription schema.Fetched) bool {
	event, _ := subscription.Decode()
	return event.Subscription != nil && rules.Final(event.Subscription.Status)
}
