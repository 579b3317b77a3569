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

// These bound a page. Past them, the oldest are left out.
const (
	maxOtherSubscriptions = 20
	maxCustomers          = 1000
)

// maxBalanceInvoices bounds the invoices that a customer's balance is read from. Only the newest can bear on it.
const maxBalanceInvoices = 50

type api struct {
	pool     *pgxpool.Pool
	policies policy.Cache
}

// Routes returns those of the billing page and its invoices. A user may read their own with a JWT.
func Routes(pool *pgxpool.Pool) []router.Route {
	a := &api{pool: pool}
	return []router.Route{
		{Pattern: "GET /v1/users/{id}/billing", Role: auth.User, Handler: a.getPage},
		{Pattern: "GET /v1/users/{id}/invoices", Role: auth.User, Handler: a.listInvoices},
	}
}

func (a *api) getPage(w http.ResponseWriter, r *http.Request) error {
	user, err := auth.PathUser(r)
	if err != nil {
		return err
	}
	var page Page
	err = db.InTx(r.Context(), a.pool, func(tx *db.Tx) error {
		current, err := a.policies.Share(r.Context(), tx)
		if err != nil {
			return err
		}
		page, err = Read(r.Context(), tx.Queries, current, user)
		return err
	})
	if err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, page)
}

// A reader reads what the views of one user's subscriptions need.
type reader struct {
	queries      *db.Queries
	policy       *rules.Policy
	now          schema.Time
	ownCustomers []string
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
	r := reader{queries: q, policy: policy, now: schema.TimeOf(&now)}
	r.ownCustomers, err = ownCustomers(ctx, q, user)
	if err != nil {
		return Page{}, err
	}
	page.UnpaidInvoices, err = r.unpaidInvoices(ctx, rows)
	if err != nil {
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
		v, err := r.view(ctx, row)
		if err != nil {
			return Page{}, err
		}
		shown := v.subscription()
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

func ownCustomers(ctx context.Context, q *db.Queries, user string) ([]string, error) {
	ids, err := q.ListOwnCustomerIDs(ctx, user, "", maxCustomers)
	if err != nil {
		return nil, fmt.Errorf("read the user's customers: %w", err)
	}
	return ids, nil
}

func (r reader) view(ctx context.Context, row db.PawlSubscription) (view, error) {
	derived, err := store.Derive(ctx, r.queries, r.policy, row)
	if err != nil {
		return view{}, err
	}
	v := newView(derived, r.policy, r.now)
	v.ownsCustomer = slices.Contains(r.ownCustomers, row.CustomerID)
	if row.CustomerID == "" || !rules.Billing(row.Status) {
		return v, nil
	}
	v.payer, err = r.payer(ctx, row)
	return v, err
}

// payer reads what bears on the balance of a subscription's customer.
func (r reader) payer(ctx context.Context, row db.PawlSubscription) (p payer, _ error) {
	customers, err := r.queries.ListCustomers(ctx, []string{row.CustomerID})
	if err != nil {
		return p, fmt.Errorf("read the customer: %w", err)
	}
	for _, stored := range customers {
		facts, err := store.Facts[rules.Customer](stored.ID, stored.Facts)
		if err != nil {
			return p, err
		}
		p.customer = *facts
	}
	invoices, err := r.queries.ListInvoicesOfCustomer(ctx, row.CustomerID, maxBalanceInvoices)
	if err != nil {
		return p, fmt.Errorf("read the customer's invoices: %w", err)
	}
	for _, stored := range invoices {
		facts, err := store.Facts[rules.Invoice](stored.ID, stored.Facts)
		if err != nil {
			return p, err
		}
		p.customerInvoices = append(p.customerInvoices, facts)
	}
	other, err := r.queries.GetOtherRenewal(ctx, row.CustomerID, row.ID)
	if err != nil {
		return p, fmt.Errorf("read the customer's subscriptions: %w", err)
	}
	p.otherInvoiceAt = schema.Time(other)
	return p, nil
}
