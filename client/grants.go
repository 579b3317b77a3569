package client

import (
	"context"
	"time"
)

// A Grant gives a user a plan or an add-on until some time.
type Grant struct {
	// Source is "subscription", "purchase" or "manual".
	Source   string     `json:"source"`
	SourceID string     `json:"source_id"`
	Plan     string     `json:"plan"`
	AddOn    bool       `json:"add_on"`
	Quantity int64      `json:"quantity"`
	StartsAt *time.Time `json:"starts_at"`
	// Until is in the year 9999 for a grant with no end.
	Until   time.Time `json:"until"`
	Reason  string    `json:"reason"`
	Running bool      `json:"running"`
	Note    string    `json:"note"`
	// A manual grant may have these in place of a plan.
	Limits    map[string]float64 `json:"limits"`
	Features  map[string]bool    `json:"features"`
	WhilePlan string             `json:"while_plan"`
}

// Grants returns all that a user's entitlement is made from, ended grants too.
func (c *Client) Grants(ctx context.Context, user string) ([]Grant, error) {
	answer, err := call[struct {
		Grants []Grant `json:"grants"`
	}](ctx, c, request{route: "GET /v1/users/{id}/grants", ids: []string{user}})
	return answer.Grants, err
}

// A ManualGrant gives a plan or an add-on with no payment, or else limits and features of the user's own.
type ManualGrant struct {
	Plan string `json:"plan,omitempty"`
	// Limits and Features replace the plan's values, up or down. With WhilePlan, they apply only while that plan is in effect.
	Limits    map[string]float64 `json:"limits,omitempty"`
	Features  map[string]bool    `json:"features,omitempty"`
	WhilePlan string             `json:"while_plan,omitempty"`
	// Until is nil for no end.
	Until *time.Time `json:"until"`
	// Quantity is 1 if it is nil.
	Quantity *int64 `json:"quantity,omitempty"`
	Note     string `json:"note,omitempty"`
}

// PutGrant gives a manual grant, in place of any that has the same key.
func (c *Client) PutGrant(ctx context.Context, user, key string, grant ManualGrant) (Grant, error) {
	return call[Grant](ctx, c, request{route: "PUT /v1/users/{id}/grants/{key}", ids: []string{user, key}, body: grant})
}

// DeleteGrant takes a manual grant back. It is no error if there is none.
func (c *Client) DeleteGrant(ctx context.Context, user, key string) error {
	return send(ctx, c, request{route: "DELETE /v1/users/{id}/grants/{key}", ids: []string{user, key}})
}
