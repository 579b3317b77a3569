package store

import (
	"cmp"
	"context"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
)

// Entitlement returns a user's entitlement now, for an unknown user too.
func Entitlement(ctx context.Context, q *db.Queries, user string) (rules.Entitlement, error) {
	all, err := Entitlements(ctx, q, []string{user})
	if err != nil {
		return rules.Entitlement{}, err
	}
	return all[0], nil
}

// Entitlements returns the users' entitlements at one moment, in the order given. They may share their lists and maps.
func Entitlements(ctx context.Context, q *db.Queries, users []string) ([]rules.Entitlement, error) {
	rows, err := q.ListEntitlements(ctx, users)
	if err != nil {
		return nil, err
	}
	byID := make(map[string]*db.ListEntitlementsRow, len(rows))
	for i := range rows {
		byID[rows[i].ID] = &rows[i]
	}
	// Users on one plan have the same phase, and decoding is much of a read's cost.
	phases := map[string][]rules.Phase{}
	all := make([]rules.Entitlement, len(users))
	for i, user := range users {
		row := cmp.Or(byID[user], byID[""])
		if phases[row.Phase] == nil {
			phases[row.Phase] = make([]rules.Phase, 1)
			if err := json.Unmarshal([]byte(row.Phase), &phases[row.Phase][0]); err != nil {
				return nil, fmt.Errorf("read the stored entitlement of %s: %w", user, err)
			}
		}
		all[i] = rules.Timeline{Phases: phases[row.Phase], Summary: summary(&db.PawlUser{
			AccessUntil: row.AccessUntil, Reason: row.Reason, CurrentSubscriptionID: row.CurrentSubscriptionID, CustomerID: row.CustomerID,
			SubscribedPlan: row.SubscribedPlan, Status: row.Status, PriceID: row.PriceID, PriceInterval: row.PriceInterval,
			Quantity: row.Quantity, ZeroQuantity: row.ZeroQuantity, PeriodStart: row.PeriodStart, PeriodEnd: row.PeriodEnd,
			TrialEnd: row.TrialEnd, CancelAt: row.CancelAt, PauseBehavior: row.PauseBehavior,
		})}.Entitlement(user, row.Version)
	}
	return all, nil
}
