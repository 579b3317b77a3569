package policy

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// A Refusal says that settings would harm paying users, and which flag says that this is meant.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// ErrLive is the refusal of tentative settings.
const ErrLive Refusal = "the database holds live subscriptions or users, or follows a live Stripe account: check --database-url and PAWL_DATABASE_URL"

// maxNamed is how many things a refusal lists.
const maxNamed = 10

// guard returns a Refusal if the change of policy looks like a slip. It reads every subscription,
// so it runs before the policy is locked.
func (s Settings) guard(ctx context.Context, q *db.Queries, was, is *rules.Policy) error {
	return errors.Join(s.guardMode(ctx, q, was, is), s.guardPlans(ctx, q, was, is), s.guardOwners(ctx, q, was, is))
}

func (s Settings) guardMode(ctx context.Context, q *db.Queries, was, is *rules.Policy) error {
	if s.Tentative && was.Livemode {
		// Before its first payment, a live database has as much to lose to a sandbox's clock and reset.
		used, err := q.IsDatabaseInUse(ctx)
		if err != nil || !used {
			return err
		}
		return ErrLive
	}
	if was.Livemode == is.Livemode || s.AllowModeChange {
		return nil
	}
	paid, err := q.HasCustomersWhoPaid(ctx)
	if err != nil || !paid {
		return err
	}
	mode := map[bool]string{true: "live", false: "test"}
	return Refusal(fmt.Sprintf("--stripe-mode is %s, but the database holds subscriptions or purchases of %s mode, whose events would then be ignored; "+
		"check --database-url, or add --allow-mode-change if this is meant", mode[is.Livemode], mode[was.Livemode]))
}

func (s Settings) guardPlans(ctx context.Context, q *db.Queries, was, is *rules.Policy) error {
	if s.AllowDroppedPlans || reflect.DeepEqual(was.Catalog, is.Catalog) {
		return nil
	}
	prices, err := q.ListPricesInUse(ctx)
	if err != nil {
		return fmt.Errorf("list the prices in use: %w", err)
	}
	var dropped []string
	for _, row := range prices {
		item := schema.Item{Price: row.Price, LookupKey: row.LookupKey, Product: row.Product}
		plan, listed := was.Sold(item)
		_, stillListed := is.Sold(item)
		if listed && !stillListed {
			dropped = append(dropped, fmt.Sprintf("the price %q of %s (subscriptions: %d)", row.Price, plan.Name, row.Subscriptions))
		}
	}
	held, err := q.ListPlansHeldWithoutSubscription(ctx)
	if err != nil {
		return fmt.Errorf("list the plans in use: %w", err)
	}
	for _, row := range held {
		before, listed := was.Catalog.PlanOrAddOn(row.Plan)
		after, stillListed := is.Catalog.PlanOrAddOn(row.Plan)
		purchased := rules.Source(row.Source) == rules.SourcePurchase
		switch {
		case purchased && after.OneTime == 0:
			dropped = append(dropped, fmt.Sprintf("%s with one_time (purchases: %d)", row.Plan, row.Grants))
		case purchased && shorter(after.OneTime, before.OneTime):
			// A purchase does not remember its length, so this would cut those already paid for.
			dropped = append(dropped, fmt.Sprintf("%s with as long a one_time (purchases: %d)", row.Plan, row.Grants))
		case listed && !stillListed:
			dropped = append(dropped, fmt.Sprintf("%s (manual grants: %d)", row.Plan, row.Grants))
		}
	}
	if len(dropped) == 0 {
		return nil
	}
	return Refusal(fmt.Sprintf("--plans no longer lists what users hold: %s; see whom that changes with `pawl migrate --dry-run --plans FILE`, "+
		"and add --allow-dropped-plans if it is meant", nameSome(dropped)))
}

func nameSome(names []string) string {
	if len(names) <= maxNamed {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s, and %d more", strings.Join(names[:maxNamed], ", "), len(names)-maxNamed)
}

// shorter reports whether one length of a one-time purchase is less than another.
func shorter(a, b time.Duration) bool {
	if a == rules.Forever {
		return false
	}
	return b == rules.Forever || a < b
}
