package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// Timeline returns the entitlement that a user's row holds. It has no phases if the row is new.
func Timeline(row db.PawlUser) (rules.Timeline, error) {
	t := rules.Timeline{Summary: summary(&row)}
	if err := json.Unmarshal(row.Phases, &t.Phases); err != nil {
		return t, fmt.Errorf("read the stored entitlement of %s: %w", row.ID, err)
	}
	return t, nil
}

func summary(row *db.PawlUser) rules.Summary {
	return rules.Summary{
		Deadline:     rules.Deadline{Until: schema.TimeOf(row.AccessUntil), Reason: rules.Reason(row.Reason)},
		Floor:        schema.TimeOf(row.ProtectedUntil),
		Customer:     row.CustomerID,
		Subscription: row.CurrentSubscriptionID,
		Terms: rules.Terms{
			Status:        row.Status,
			Plan:          row.SubscribedPlan,
			Price:         row.PriceID,
			Interval:      row.PriceInterval,
			Quantity:      row.Quantity,
			ZeroQuantity:  row.ZeroQuantity,
			PeriodStart:   schema.TimeOf(row.PeriodStart),
			PeriodEnd:     schema.TimeOf(row.PeriodEnd),
			TrialEnd:      schema.TimeOf(row.TrialEnd),
			CancelAt:      schema.TimeOf(row.CancelAt),
			PauseBehavior: row.PauseBehavior,
		},
	}
}

// Purchases returns the facts of the users' one-time purchases, by user and then by session.
func Purchases(ctx context.Context, q *db.Queries, users []string) (map[string]map[string]*rules.Purchase, error) {
	rows, err := q.ListPurchasesOfUsers(ctx, users)
	if err != nil {
		return nil, fmt.Errorf("read purchases: %w", err)
	}
	purchases := map[string]map[string]*rules.Purchase{}
	for _, row := range rows {
		if purchases[row.UserID] == nil {
			purchases[row.UserID] = map[string]*rules.Purchase{}
		}
		if purchases[row.UserID][row.ID], err = Facts[rules.Purchase](row.ID, row.Facts); err != nil {
			return nil, err
		}
	}
	return purchases, nil
}

// A Grant is a grant as the API shows it. Its fields are the columns of pawl.grants.
type Grant struct {
	Source   rules.Source `json:"source"`
	SourceID string       `json:"source_id"`
	Plan     *string      `json:"plan"`
	AddOn    bool         `json:"add_on"`
	Quantity int64        `json:"quantity"`
	StartsAt *time.Time   `json:"starts_at"`
	Until    time.Time    `json:"until"`
	Reason   rules.Reason `json:"reason"`
	Running  bool         `json:"running"`
	Note     *string      `json:"note"`
	// A manual grant may have these in place of a plan.
	Limits    map[string]float64 `json:"limits"`
	Features  map[string]bool    `json:"features"`
	WhilePlan *string            `json:"while_plan"`
}

// Own returns the grant's own terms, or nil if it is of a plan or an add-on.
func (g Grant) Own() *rules.OwnTerms {
	if len(g.Limits)+len(g.Features) == 0 {
		return nil
	}
	return &rules.OwnTerms{Limits: g.Limits, Features: g.Features, WhilePlan: *cmp.Or(g.WhilePlan, new(""))}
}

// Grants returns all of a user's grants, ended ones too, with the latest deadline first.
func Grants(ctx context.Context, q *db.Queries, user string) ([]Grant, error) {
	rows, err := q.ListGrantsOfUser(ctx, user)
	if err != nil {
		return nil, fmt.Errorf("read grants: %w", err)
	}
	grants := make([]Grant, len(rows))
	for i, row := range rows {
		grants[i] = Grant{
			Source: rules.Source(row.Source), SourceID: row.SourceID, Plan: rules.OrNil(row.Plan), AddOn: row.AddOn, Quantity: row.Quantity,
			StartsAt: schema.Time(row.StartsAt).UTC(), Until: row.Until, Reason: rules.Reason(row.Reason), Running: row.Running, Note: rules.OrNil(row.Note),
			WhilePlan: rules.OrNil(row.WhilePlan),
		}
		if err := cmp.Or(json.Unmarshal(row.Limits, &grants[i].Limits), json.Unmarshal(row.Features, &grants[i].Features)); err != nil {
			return nil, fmt.Errorf("read the grant %s: %w", row.SourceID, err)
		}
	}
	return grants, nil
}
