package api

import (
	"cmp"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/schema"
)

func (b billingAPI) listGrants(w http.ResponseWriter, r *http.Request) error {
	user, err := httpjson.PathID(r, "id")
	if err != nil {
		return err
	}
	grants, err := store.Grants(r.Context(), b.queries, user)
	if err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, struct {
		Grants []store.Grant `json:"grants"`
	}{grants})
}

func (b billingAPI) putGrant(w http.ResponseWriter, r *http.Request) error {
	override, err := grantInPath(r)
	if err != nil {
		return err
	}
	var request struct {
		Plan string `json:"plan"`
		// Raw, because null means no end, and leaving the field out must not give that by accident.
		Until    jsontext.Value `json:"until"`
		Quantity *int64         `json:"quantity"`
		Note     string         `json:"note"`
		ownTermsRequest
	}
	if err := httpjson.ReadJSON(w, r, &request); err != nil {
		return err
	}
	until := rules.NoEnd.UTC()
	if request.Until.Kind() != 'n' && json.Unmarshal(request.Until, until) != nil {
		return httpjson.Invalid("until", "must be a time such as %s, or null for no end", time.Now().UTC().AddDate(0, 1, 0).Format(time.RFC3339))
	}
	own, err := request.terms()
	if err != nil {
		return err
	}
	override.Grant = &rules.ManualGrant{
		Plan: request.Plan, Until: min(schema.TimeOf(until), rules.NoEnd), Quantity: *cmp.Or(request.Quantity, new(int64(1))), Note: request.Note,
		Own: own,
	}
	err = b.override(r, override)
	if bad, ok := errors.AsType[*rules.GrantError](err); ok {
		return httpjson.Invalid(bad.Field, "%s", bad.Problem)
	}
	if err != nil {
		return err
	}
	grant, err := b.findGrant(r, override)
	if err != nil {
		return err
	}
	if grant == nil {
		return httpjson.NotFound("the grant was given, and another call has removed it since")
	}
	return httpjson.JSON(w, http.StatusOK, grant)
}

type ownTermsRequest struct {
	// The values are raw, because a limit may be "unlimited", and a null must not pass for 0 or false.
	Limits    map[string]jsontext.Value `json:"limits"`
	Features  map[string]jsontext.Value `json:"features"`
	WhilePlan string                    `json:"while_plan"`
}

// terms returns nil if the request has none.
func (r ownTermsRequest) terms() (*rules.OwnTerms, error) {
	if len(r.Limits)+len(r.Features) == 0 && r.WhilePlan == "" {
		return nil, nil
	}
	own := &rules.OwnTerms{Limits: map[string]float64{}, Features: map[string]bool{}, WhilePlan: r.WhilePlan}
	for name, value := range r.Limits {
		limit := float64(rules.Unlimited)
		isNumber := value.Kind() == '0' && json.Unmarshal(value, &limit) == nil
		if !isNumber && string(value) != `"unlimited"` {
			return nil, httpjson.Invalid("limits", `has %q, which must be a number or "unlimited"`, name)
		}
		own.Limits[name] = limit
	}
	for name, value := range r.Features {
		if value.Kind() != 't' && value.Kind() != 'f' {
			return nil, httpjson.Invalid("features", "has %q, which must be true or false", name)
		}
		own.Features[name] = value.Kind() == 't'
	}
	return own, nil
}

func (b billingAPI) deleteGrant(w http.ResponseWriter, r *http.Request) error {
	override, err := grantInPath(r)
	if err != nil {
		return err
	}
	// Overriding an unknown user would leave a row for them.
	grant, err := b.findGrant(r, override)
	if grant != nil {
		err = b.override(r, override)
	}
	if err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func grantInPath(r *http.Request) (store.Override, error) {
	user, userErr := httpjson.PathID(r, "id")
	key, keyErr := httpjson.PathID(r, "key")
	return store.Override{User: user, GrantKey: key}, cmp.Or(userErr, keyErr)
}

// findGrant returns the manual grant that an override names, or nil.
func (b billingAPI) findGrant(r *http.Request, override store.Override) (*store.Grant, error) {
	grants, err := store.Grants(r.Context(), b.queries, override.User)
	if i := slices.IndexFunc(grants, func(g store.Grant) bool { return g.Source == rules.SourceManual && g.SourceID == override.GrantKey }); i >= 0 {
		return &grants[i], nil
	}
	return nil, err
}
