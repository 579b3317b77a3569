package override

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// A GrantReport says what manual grants changed or, in a dry run, would change.
type GrantReport struct {
	DryRun bool `json:"dry_run"`
	// Grants counts those that were given or lifted.
	Grants int `json:"grants"`
	// Changes holds the fields of the grants, by user and key, and then those of the entitlements.
	Changes []Change `json:"changes"`
	// NewUsers holds the users of whom Pawl knew nothing: without a subscription so far, or mistyped.
	NewUsers []string `json:"new_users"`
	// Missing holds the grants that were to be lifted and do not exist.
	Missing []string `json:"missing"`
	// Kept is that of Gifts.
	Kept []string `json:"kept"`
	// Ended counts the grants whose end has already passed.
	Ended int `json:"ended"`
}

// grantFields is a manual grant as a report shows it. Its zero value is no grant.
type grantFields struct {
	Plan     string      `json:"plan"`
	Until    schema.Time `json:"until"`
	Quantity *int64      `json:"quantity"`
	Note     string      `json:"note"`
	Own      string      `json:"own"`
}

func fieldsOf(user *rules.User, key string) grantFields {
	g, held := user.Grants[key]
	switch {
	case !held:
		return grantFields{}
	case g.Own != nil:
		return grantFields{Until: g.Until, Note: g.Note, Own: g.Own.String()}
	}
	return grantFields{Plan: g.Plan, Until: g.Until, Quantity: &g.Quantity, Note: g.Note}
}

// ApplyGrants gives and lifts manual grants. After an error from the database
// some may have been applied, and applying all again is harmless.
func ApplyGrants(ctx context.Context, pool *pgxpool.Pool, overrides []store.Override, dryRun bool) (GrantReport, error) {
	report := GrantReport{DryRun: dryRun, Grants: len(overrides)}
	needed, err := report.plan(ctx, db.New(pool), overrides)
	if err != nil {
		return report, err
	}
	differences, err := billing.New(billing.Config{Pool: pool}).ApplyOverrides(ctx, needed, dryRun)
	for _, d := range differences {
		if d.Table == "entitlements" {
			report.Changes = append(report.Changes, changeOf(d))
		}
	}
	return report, err
}

// plan notes what the overrides do to the users' grants, and returns those that the writer needs.
func (r *GrantReport) plan(ctx context.Context, q *db.Queries, overrides []store.Override) (needed []store.Override, err error) {
	users, err := readUsers(ctx, q, overrides)
	if err != nil {
		return nil, err
	}
	now, err := q.GetAccessClock(ctx)
	if err != nil {
		return nil, err
	}

	for _, o := range overrides {
		name := grantName(o)
		user := users[o.User]
		exists := user != nil && fieldsOf(user, o.GrantKey) != grantFields{}
		if o.Grant == nil && !exists {
			r.Missing = append(r.Missing, name)
			continue
		}
		if user == nil {
			user = &rules.User{}
			users[o.User] = user
			r.NewUsers = append(r.NewUsers, o.User)
		}
		if o.Grant != nil && o.Grant.Until <= schema.TimeOf(&now) {
			r.Ended++
		}
		before := fieldsOf(user, o.GrantKey)
		user.SetGrant(rules.Catalog{}, o.GrantKey, o.Grant)
		// The writer refuses this too, but only after it has committed the earlier pages.
		if len(user.Grants) > rules.MaxManualGrants {
			return nil, fmt.Errorf("%q would have over %d manual grants; lift those that have ended", o.User, rules.MaxManualGrants)
		}
		for _, d := range store.Compare("grants", name, before, fieldsOf(user, o.GrantKey)) {
			r.Changes = append(r.Changes, changeOf(d))
		}
		needed = append(needed, o)
	}
	return needed, nil
}
