package billingpage

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/router"
	"github.com/pawl/pawl/schema"
)

// maxOtherSubscriptions bounds a page. Past it, the oldest are left out.
const maxOtherSubscriptions = 20

// Route returns the billing page's route. A user may read their own page with a JWT.
func Route(pool *pgxpool.Pool) router.Route {
	var policies policy.Cache
	return router.Route{Pattern: "GET /v1/users/{id}/billing", Role: auth.User, Handler: func(w http.ResponseWriter, r *http.Request) error {
		user, err := auth.PathUser(r)
		if err != nil {
			return err
		}
		var page Page
		err = db.InTx(r.Context(), pool, func(tx *db.Tx) error {
			current, err := policies.Share(r.Context(), tx)
			if err == nil {
				page, err = Read(r.Context(), tx.Queries, current, user)
			}
			return err
		})
		if err != nil {
			return err
		}
		return httpjson.JSON(w, http.StatusOK, page)
	}}
}

// Read returns a user's page.
func Read(ctx context.Context, q *db.Queries, policy *rules.Policy, user string) (Page, error) {
	e, err := store.Entitlement(ctx, q, user)
	if err != nil {
		return Page{}, err
	}
	page := Page{UserID: user, Plan: e.Plan, HasAccess: e.HasAccess, AccessUntil: e.AccessUntil, Reason: e.Reason}
	if e.Plan != nil {
		plan, _ := policy.Catalog.Plan(*e.Plan)
		page.Title = rules.OrNil(cmp.Or(plan.Title, *e.Plan))
	}

	rows, err := q.ListSubscriptionsOfUsers(ctx, []string{user}, []string{})
	if err != nil {
		return Page{}, fmt.Errorf("read subscriptions: %w", err)
	}
	now, err := q.GetAccessClock(ctx)
	if err != nil {
		return Page{}, fmt.Errorf("read the clock: %w", err)
	}
	if page.UnpaidInvoices, err = unpaidInvoices(ctx, q, user, rows, schema.TimeOf(&now)); err != nil {
		return Page{}, err
	}
	slices.SortFunc(rows, func(a, b db.PawlSubscription) int {
		return cmp.Or(cmp.Compare(schema.TimeOf(b.Since), schema.TimeOf(a.Since)), cmp.Compare(a.ID, b.ID))
	})
	for _, row := range rows {
		current := e.SubscriptionID != nil && *e.SubscriptionID == row.ID
		listed := store.Ongoing(row) && len(page.OtherSubscriptions) < maxOtherSubscriptions
		if !current && !listed {
			continue
		}
		derived, err := store.Derive(ctx, q, policy, row)
		if err != nil {
			return Page{}, err
		}
		own, err := q.ListOwnCustomerIDs(ctx, user, row.CustomerID, 1)
		if err != nil {
			return Page{}, fmt.Errorf("read the customer's owner: %w", err)
		}
		shown := view{Derived: derived, policy: policy, now: schema.TimeOf(&now), ownsCustomer: slices.Contains(own, row.CustomerID)}.subscription()
		if i := slices.IndexFunc(page.UnpaidInvoices, func(u UnpaidInvoice) bool { return u.SubscriptionID == row.ID }); i >= 0 {
			shown.FailedPayment = &page.UnpaidInvoices[i].FailedPayment
		}
		if current {
			page.Subscription = shown
		} else {
			page.OtherSubscriptions = append(page.OtherSubscriptions, shown)
		}
	}
	return page, nil
}
