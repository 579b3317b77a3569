package stripesync

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/db"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// DuplicateOptions say how to resolve a user's duplicate subscriptions.
type DuplicateOptions struct {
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

// PlanResolution reads the user's subscriptions from Stripe and plans to leave one. It changes nothing.
func (s *Syncer) PlanResolution(ctx context.Context, options DuplicateOptions) (*Resolution, error) {
	owned, err := s.subscriptionsOf(ctx, options.User, options.Keep)
	if err != nil {
		return nil, err
	}
	kept, ok := owned[options.Keep]
	switch {
	case len(owned) == 0:
		return nil, fmt.Errorf("%q has no subscription in Stripe that Pawl knows of; check the id, or run `pawl import`", options.User)
	case !ok:
		return nil, fmt.Errorf("--keep: %q is not a subscription of %q, who has %q", options.Keep, options.User, slices.Sorted(maps.Keys(owned)))
	case !kept.stripe.Live:
		return nil, notWorthKeeping(kept)
	}

	r := &Resolution{User: options.User, Keep: options.Keep}
	var invoices []store.Fetched
	var canceled []comparison
	for _, id := range slices.Sorted(maps.Keys(owned)) {
		c := owned[id]
		if r.read = append(r.read, c.fetched...); id == options.Keep || rules.Final(c.stripe.Status) {
			continue
		}
		canceled = append(canceled, c)
		r.Cancels = append(r.Cancels, Cancellation{Subscription: id, Status: c.stripe.Status, Plan: c.stripe.Plan})
		if options.Refund && len(options.Invoices) == 0 {
			latest, err := s.latestPaidInvoice(ctx, c.fetched)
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
		if _, ok := owned[subscriptionOf(invoice)]; !ok || subscriptionOf(invoice) == options.Keep {
			return nil, fmt.Errorf("--invoice: %s is not of one of the user's other subscriptions", id)
		}
		invoices = append(invoices, invoice)
	}
	for _, invoice := range invoices {
		if len(options.Invoices) == 0 && usedUpBy(invoice, kept.stripe.Since) {
			r.Refunds = append(r.Refunds, Refund{
				Subscription: subscriptionOf(invoice), Invoice: stripeapi.Text(invoice, "id"), paid: []store.Fetched{invoice},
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

func notWorthKeeping(c comparison) error {
	return fmt.Errorf("--keep: %s is %s in Stripe; keep one that is paid for or on trial", c.here.ID, describeStatus(c.stripe.State))
}

// usedUpBy reports whether the period that an invoice paid for was over by then.
func usedUpBy(invoice store.Fetched, then schema.Time) bool {
	event, err := decode(invoice, "invoice.fetched")
	return err == nil && event.Invoice != nil && event.Invoice.PeriodEnd != 0 && event.Invoice.PeriodEnd <= then
}

// subscriptionsOf returns a user's subscriptions as Stripe has them, by id: those
// that Pawl knows, the one named, and any others of the user's customers.
func (s *Syncer) subscriptionsOf(ctx context.Context, user, named string) (map[string]comparison, error) {
	stored, err := policy.Load(ctx, s.pool)
	if err != nil {
		return nil, err
	}
	customers, err := s.queries.ListCustomerIDsOfUser(ctx, user)
	if err != nil {
		return nil, err
	}
	rows, err := s.queries.ListSubscriptionsOfUsers(ctx, []string{user}, nil)
	if err != nil {
		return nil, err
	}

	read := map[string]fetchedSubscription{}
	for _, customer := range customers {
		for page, err := range s.listSubscriptions(ctx, url.Values{"customer": {customer}}) {
			if err != nil && !noSuchCustomer(err) {
				return nil, err
			}
			for _, d := range page {
				read[d.id()] = d
			}
		}
	}
	for _, row := range append(rows, db.PawlSubscription{ID: named}) {
		if read[row.ID] != nil {
			continue
		}
		if d, err := s.getSubscription(ctx, row.ID); err == nil {
			read[row.ID] = d
		} else if !stripeapi.NotFound(err) {
			return nil, err
		}
	}

	comparisons, err := s.compare(ctx, stored, slices.Collect(maps.Values(read)))
	owned := map[string]comparison{}
	for _, c := range comparisons {
		switch {
		case c.stripe.User != user:
		case c.unreadable != nil:
			return nil, fmt.Errorf("read %s: %w", c.here.ID, c.unreadable)
		default:
			owned[c.here.ID] = c
		}
	}
	return owned, err
}

func noSuchCustomer(err error) bool {
	refusal, ok := errors.AsType[*stripeapi.Error](err)
	return ok && refusal.Code == "resource_missing"
}

// Resolve carries out a plan, and notes in it what was done. It refunds before it
// cancels: a plan made after a crash then still holds every refund that is owed.
func (s *Syncer) Resolve(ctx context.Context, r *Resolution) error {
	if err := s.checkKept(ctx, r.Keep); err != nil {
		return err
	}
	if _, err := s.apply(ctx, store.SourceReconcile, r.read...); err != nil {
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
	return s.queries.ReplaceFindings(ctx, db.ReplaceFindingsParams{Scope: findingScope, Subjects: settled})
}

// checkKept reads the kept subscription again. The user or another operator may be undoing the
// duplicate from its other end, and between them they would leave no subscription.
func (s *Syncer) checkKept(ctx context.Context, id string) error {
	stored, err := policy.Load(ctx, s.pool)
	if err != nil {
		return err
	}
	d, err := s.getSubscription(ctx, id)
	if err != nil {
		return err
	}
	kept, err := s.compareOne(ctx, stored, d)
	if err == nil && !kept.stripe.Live {
		return notWorthKeeping(kept)
	}
	return err
}

func (s *Syncer) cancel(ctx context.Context, id string) error {
	subscription, refusal := s.stripe.CancelSubscription(ctx, id)
	if refusal != nil {
		// It may have ended all the same: earlier, or by an attempt whose answer was lost.
		var err error
		if subscription, err = s.stripe.Get(ctx, stripeapi.Subscription, id); err != nil || !rules.Final(stripeapi.Text(subscription, "status")) {
			return refusal
		}
	}
	_, err := s.apply(ctx, store.SourceReconcile, subscription)
	return err
}
