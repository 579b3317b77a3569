// Package api holds the /v1 routes. A handler reads the request, calls the package that does the work, and
// writes the answer. Package service adds each list of routes to the router.
package api

import (
	"cmp"
	"errors"
	"net/http"
	"time"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/router"
	"github.com/pawl/pawl/schema"
)

type billingAPI struct {
	pools   db.Pools
	queries *db.Queries
	reader  *store.Reader
	writer  *billing.Writer
}

// BillingRoutes returns the routes that read and override billing.
func BillingRoutes(pools db.Pools, writer *billing.Writer) []router.Route {
	b := billingAPI{pools, db.New(pools.Main), store.NewReader(pools), writer}
	return []router.Route{
		{Pattern: "GET /v1/users/{id}/entitlement", Role: auth.User, Handler: b.getEntitlement},
		{Pattern: "POST /v1/entitlements", Role: auth.Server, Handler: b.listEntitlements},
		{Pattern: "GET /v1/users/{id}/grants", Role: auth.Server, Handler: b.listGrants},
		{Pattern: "PUT /v1/users/{id}/grants/{key}", Role: auth.Server, Handler: b.putGrant},
		{Pattern: "DELETE /v1/users/{id}/grants/{key}", Role: auth.Server, Handler: b.deleteGrant},
		{Pattern: "GET /v1/stripe-events/{id}", Role: auth.Server, Handler: b.getEvent},
		{Pattern: "GET /v1/subscriptions/{id}", Role: auth.Server, Handler: b.getSubscription},
		{Pattern: "PUT /v1/subscriptions/{id}/protection", Role: auth.Server, Handler: b.protect},
		{Pattern: "DELETE /v1/subscriptions/{id}/protection", Role: auth.Server, Handler: b.unprotect},
		{Pattern: "PUT /v1/customers/{id}/owner", Role: auth.Server, Handler: b.link},
		{Pattern: "GET /v1/findings", Role: auth.Server, Handler: b.listFindings},
	}
}

func (b billingAPI) getEvent(w http.ResponseWriter, r *http.Request) error {
	id, err := httpjson.PathID(r, "id")
	if err != nil {
		return err
	}
	rows, err := b.queries.ListStripeEventOutcomes(r.Context(), []string{id})
	if err != nil {
		return err
	}
	if len(rows) == 0 {
		return httpjson.NotFound("the event %s has not been consumed", id)
	}
	return httpjson.JSON(w, http.StatusOK, struct {
		ID      string `json:"id"`
		Type    string `json:"type"`
		Outcome string `json:"outcome"`
		Detail  string `json:"detail"`
	}(rows[0]))
}

func (b billingAPI) getSubscription(w http.ResponseWriter, r *http.Request) error {
	id, err := httpjson.PathID(r, "id")
	if err != nil {
		return err
	}
	subscription, err := store.GetSubscription(r.Context(), b.queries, id)
	if errors.Is(err, store.ErrUnknown) {
		return httpjson.NotFound("the subscription %s is not known", id)
	}
	if err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, subscription)
}

func (b billingAPI) protect(w http.ResponseWriter, r *http.Request) error {
	id, err := httpjson.PathID(r, "id")
	if err != nil {
		return err
	}
	var request struct {
		StartedAt *time.Time `json:"started_at"`
		Days      *int       `json:"days"`
	}
	if err := httpjson.ReadJSON(w, r, &request); err != nil {
		return err
	}
	protection := rules.Protection{Start: schema.TimeOf(request.StartedAt), Days: *cmp.Or(request.Days, new(rules.DefaultProtectionDays))}
	switch {
	case protection.Days < 1 || protection.Days > rules.MaxProtectionDays:
		return httpjson.Invalid("days", "must be from 1 to %d", rules.MaxProtectionDays)
	case request.StartedAt != nil && (protection.Start < 1 || protection.Start > schema.MaxTime):
		return httpjson.Invalid("started_at", "must be between 1970 and 9999, or null")
	}
	if err := b.override(r, store.Override{Subscription: id, Protect: &protection}); err != nil {
		return err
	}
	return b.getSubscription(w, r)
}

func (b billingAPI) unprotect(w http.ResponseWriter, r *http.Request) error {
	id, err := httpjson.PathID(r, "id")
	if err != nil {
		return err
	}
	// Overriding an unknown subscription would leave a row for it.
	if _, err = store.GetSubscription(r.Context(), b.queries, id); err == nil {
		err = b.override(r, store.Override{Subscription: id, Unprotect: true})
	}
	if err != nil && !errors.Is(err, store.ErrUnknown) {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (b billingAPI) link(w http.ResponseWriter, r *http.Request) error {
	id, err := httpjson.PathID(r, "id")
	if err != nil {
		return err
	}
	var request struct {
		UserID string `json:"user_id"`
	}
	if err := httpjson.ReadJSON(w, r, &request); err != nil {
		return err
	}
	if err := httpjson.CheckID("user_id", request.UserID); err != nil {
		return err
	}
	if err := b.override(r, store.Override{Customer: id, Link: request.UserID}); err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, struct {
		CustomerID string `json:"customer_id"`
		UserID     string `json:"user_id"`
	}{id, request.UserID})
}

// noteHeader carries a note for the record of actions. It is a header because a DELETE has no body.
const noteHeader = "Pawl-Note"

// originOf says who makes a request, for the record of actions.
func originOf(r *http.Request) (audit.Origin, error) {
	by := audit.Origin{Via: audit.API, Actor: "API token", Note: r.Header.Get(noteHeader)}
	if auth.CallerOf(r).Role == auth.Operator {
		by.Actor = "admin token"
	}
	if err := audit.CheckNote(by.Note); err != nil {
		return by, httpjson.Invalid(noteHeader, "%v", err)
	}
	return by, nil
}

func (b billingAPI) override(r *http.Request, override store.Override) error {
	by, err := originOf(r)
	if err != nil {
		return err
	}
	return audit.Do(r.Context(), b.queries, by, audit.Overrides(override), func() (string, error) {
		_, err := b.writer.ApplyOverrides(r.Context(), []store.Override{override}, false)
		return "", err
	})
}
