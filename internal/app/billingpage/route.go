package billingpage

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/router"
	"github.com/pawl/pawl/internal/stripe/prices"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// These bound a page. Past them, the oldest are left out.
const (
	maxOtherSubscriptions = 20
	maxCustomers          = 1000
)

// maxBalanceInvoices bounds the invoices that a customer's balance is read from. Only the newest can bear on it.
const maxBalanceInvoices = 50

// pricePatience is how long a page waits for prices that are not cached. After that it shows what events have told.
const pricePatience = time.Second

type api struct {
	pool     *pgxpool.Pool
	policies policy.Cache
	// prices is nil without an API key.
	prices *prices.List
}

// Routes returns those of the billing page and its invoices. A user may read their own with a JWT. The client may be nil.
func Routes(pool *pgxpool.Pool, stripe *stripeapi.Client) []router.Route {
	a := &api{pool: pool}
	if stripe != nil {
		a.prices = prices.NewList(stripe)
	}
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
	var found draft
	err = db.InTx(r.Context(), a.pool, func(tx *db.Tx) error {
		current, err := a.policies.Share(r.Context(), tx)
		if err != nil {
			return err
		}
		found, err = readDraft(r.Context(), tx.Queries, current, user)
		return err
	})
	if err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, found.page(a.unitAmounts(r.Context(), found.views)))
}

// unitAmounts returns those of the subscriptions' prices, by price and currency. No event shows a price's other currencies.
func (a *api) unitAmounts(ctx context.Context, views []view) map[string]map[string]int64 {
	if a.prices == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, pricePatience)
	defer cancel()
	byPrice := map[string]map[string]int64{}
	for _, v := range views {
		for _, item := range cmp.Or(v.Snapshot, &rules.Snapshot{}).Items {
			amounts, err := a.prices.UnitAmounts(ctx, item.Price)
			if err != nil {
				zerolog.Ctx(ctx).Debug().Err(err).Str("price_id", item.Price).Msg("the billing page goes without a price's other currencies")
			}
			byPrice[item.Price] = amounts
		}
	}
	return byPrice
}

// A draft is all that a page needs from the database. Stripe is asked for prices afterwards, with no connection held.
type draft struct {
	Page
	views []view
	// current is the id of the user's current subscription, if they have one.
	current string
}

func (d draft) page(unitAmounts map[string]map[string]int64) Page {
	page := d.Page
	for _, v := range d.views {
		v.unitAmounts = unitAmounts
		shown := v.subscription()
		if i := slices.IndexFunc(page.UnpaidInvoices, func(u UnpaidInvoice) bool { return u.SubscriptionID == v.ID }); i >= 0 {
			shown.FailedPayment = &page.UnpaidInvoices[i].FailedPayment
		}
		if v.ID == d.current {
			page.Subscription = shown
		} else {
			page.OtherSubscriptions = append(page.OtherSubscriptions, shown)
		}
	}
	return page
}

// A reader reads what the views of one user's subscriptions need.
type reader struct {
	queries      *db.Queries
	policy       *rules.Policy
	now          schema.Time
	ownCustomers []string
}

// Read returns a user's page from the stored facts alone.
func Read(ctx context.Context, q *db.Queries, policy *rules.Policy, user string) (Page, error) {
	found, err := readDraft(ctx, q, policy, user)
	return found.page(nil), err
}

func readDraft(ctx context.Context, q *db.Queries, policy *rules.Policy, user string) (draft, error) {
	e, err := store.Entitlement(ctx, q, user)
	if err != nil {
		return draft{}, err
	}
	page := Page{UserID: user, Plan: e.Plan, HasAccess: e.HasAccess, AccessUntil: e.AccessUntil, Reason: e.Reason}
	if e.Plan != nil {
		plan, _ := policy.Catalog.Plan(*e.Plan)
		page.Title = rules.OrNil(cmp.Or(plan.Title, *e.Plan))
	}

	rows, err := q.ListSubscriptionsOfUsers(ctx, []string{user}, []string{})
	if err != nil {
		return draft{}, fmt.Errorf("read subscriptions: %w", err)
	}
	now, err := q.GetAccessClock(ctx)
	if err != nil {
		return draft{}, fmt.Errorf("read the clock: %w", err)
	}
	r := reader{queries: q, policy: policy, now: schema.TimeOf(&now)}
	r.ownCustomers, err = ownCustomers(ctx, q, user)
	if err != nil {
		return draft{}, err
	}
	page.UnpaidInvoices, err = r.unpaidInvoices(ctx, rows)
	if err != nil {
		return draft{}, err
	}
	slices.SortFunc(rows, func(a, b db.PawlSubscription) int {
		return cmp.Or(cmp.Compare(schema.TimeOf(b.Since), schema.TimeOf(a.Since)), cmp.Compare(a.ID, b.ID))
	})
	found := draft{Page: page, current: *cmp.Or(e.SubscriptionID, new(""))}
	others := 0
	for _, row := range rows {
		if row.ID != found.current {
			if !store.Ongoing(row) || others == maxOtherSubscriptions {
				continue
			}
			others++
		}
		v, err := r.view(ctx, row)
		if err != nil {
			return draft{}, err
		}
		found.views = append(found.views, v)
	}
	return found, nil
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
