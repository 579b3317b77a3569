package api

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/pawl/pawl/internal/billing/members"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/httpjson"
)

const (
	maxBatchUsers = 1000
	// maxBatchBytes leaves room for that many ids of the greatest length, with every byte escaped.
	maxBatchBytes = 2 << 20
)

// teamAccess is all that a member may read of their team's entitlement. It is
// a list of its own, so that a field which the entitlement gains stays private.
type teamAccess struct {
	UserID    string             `json:"user_id"`
	HasAccess bool               `json:"has_access"`
	Plan      *string            `json:"plan"`
	Features  []string           `json:"features"`
	Limits    map[string]float64 `json:"limits"`
	AddOns    []string           `json:"add_ons"`
	Seated    bool               `json:"seated"`
}

func (b billingAPI) getEntitlement(w http.ResponseWriter, r *http.Request) error {
	user, err := httpjson.PathID(r, "id")
	if err != nil {
		return err
	}
	_, notTheirs := auth.PathUser(r)
	if notTheirs != nil {
		var member members.Member
		err := b.pools.Read(func(queries *db.Queries) (err error) {
			member, err = members.Get(r.Context(), queries, user, auth.CallerOf(r).UserID)
			return err
		})
		switch {
		case errors.Is(err, members.ErrNoMember):
			return notTheirs
		case err != nil:
			return err
		case !member.Seated:
			return httpjson.Tagged(w, r, teamAccess{UserID: user})
		}
	}
	e, err := b.reader.Read(r.Context(), user)
	if errors.Is(err, store.ErrBusy) {
		return httpjson.Errorf(http.StatusServiceUnavailable, "busy", "%v; try again", err)
	}
	if err != nil {
		return err
	}
	if notTheirs != nil {
		return httpjson.Tagged(w, r, teamAccess{e.UserID, e.HasAccess, e.Plan, e.Features, e.Limits, e.AddOns, true})
	}
	return httpjson.Tagged(w, r, &e)
}

func (b billingAPI) listEntitlements(w http.ResponseWriter, r *http.Request) error {
	var request struct {
		UserIDs []string `json:"user_ids"`
	}
	if err := httpjson.ReadLargeJSON(w, r, maxBatchBytes, &request); err != nil {
		return err
	}
	if request.UserIDs == nil || len(request.UserIDs) > maxBatchUsers {
		return httpjson.Invalid("user_ids", "must be a list of at most %d ids", maxBatchUsers)
	}
	for i, id := range request.UserIDs {
		if err := httpjson.CheckID(fmt.Sprint("user_ids.", i), id); err != nil {
			return err
		}
	}
	var entitlements []rules.Entitlement
	if err := b.pools.Read(func(queries *db.Queries) (err error) {
		entitlements, err = store.Entitlements(r.Context(), queries, request.UserIDs)
		return err
	}); err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, struct {
		Entitlements []rules.Entitlement `json:"entitlements"`
	}{entitlements})
}
