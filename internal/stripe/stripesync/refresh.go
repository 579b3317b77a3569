package stripesync

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// A RefreshPlan holds what Stripe has for one user, customer or subscription, and how Pawl differs from it.
type RefreshPlan struct {
	Subscriptions []string           `json:"subscriptions"`
	Differences   []store.Difference `json:"differences"`
	Applied       bool               `json:"applied"`

	read []schema.Fetched
}

// shownFields are those of a subscription whose differences mean something to a person.
var shownFields = []string{"user_id", "status", "plan", "quantity", "access_until", "reason", "cancel_at"}

// PlanRefresh reads the subscriptions of a user or a customer, or one subscription, from Stripe. Pawl
// need not have heard of the customer or the subscription. It changes nothing.
func (s *Syncer) PlanRefresh(ctx context.Context, id string) (*RefreshPlan, error) {
	var customers, subscriptions []string
	switch {
	case strings.HasPrefix(id, "cus_"):
		customers = []string{id}
	case strings.HasPrefix(id, "sub_"):
		subscriptions = []string{id}
	}
	comparisons, err := s.compareUserAnd(ctx, id, customers, subscriptions)
	if err != nil {
		return nil, err
	}
	if len(comparisons) == 0 {
		return nil, fmt.Errorf("no subscription in Stripe is known to belong to %q; try the id of their customer or subscription in Stripe", id)
	}
	slices.SortFunc(comparisons, func(a, b Comparison) int { return cmp.Compare(a.Stored.ID, b.Stored.ID) })
	plan := &RefreshPlan{}
	for _, c := range comparisons {
		if c.Fetched.unreadable != nil {
			return nil, fmt.Errorf("read %s: %w", c.Stored.ID, c.Fetched.unreadable)
		}
		plan.Subscriptions = append(plan.Subscriptions, c.Stored.ID)
		plan.read = append(plan.read, c.Fetched.Objects()...)
		for _, d := range store.Compare("subscriptions", c.Stored.ID, c.Stored, c.InStripe.State) {
			if slices.Contains(shownFields, d.Field) {
				plan.Differences = append(plan.Differences, d)
			}
		}
	}
	return plan, nil
}

// Refresh applies what a plan read, and closes what reconciliation had found about those subscriptions.
func (s *Syncer) Refresh(ctx context.Context, plan *RefreshPlan) error {
	dead, err := s.Apply(ctx, store.SourceFetch, plan.read...)
	if err != nil {
		return err
	}
	if dead > 0 {
		return fmt.Errorf("objects from Stripe that could not be applied, and are now dead letters: %d", dead)
	}
	plan.Applied = true
	return s.queries.ReplaceFindings(ctx, db.ReplaceFindingsParams{Scope: FindingScope, Subjects: plan.Subscriptions})
}
