package client

import (
	"context"
	"fmt"
	"slices"
	"time"
)

// Unlimited is the value of a limit that is `unlimited` in the plans file.
const Unlimited = 1<<53 - 1

// An Entitlement is what a user may do.
type Entitlement struct {
	// These are all that the JWT of a team's member reads.
	UserID    string             `json:"user_id"`
	HasAccess bool               `json:"has_access"`
	Plan      string             `json:"plan"`
	Features  []string           `json:"features"`
	Limits    map[string]float64 `json:"limits"`
	AddOns    []string           `json:"add_ons"`
	// Seated is set only for a member's JWT, if they have a seat. Without one, the fields above give nothing.
	Seated bool `json:"seated"`

	AccessUntil *time.Time `json:"access_until"`
	Reason      string     `json:"reason"`
	Version     int64      `json:"version"`

	// These describe the current subscription.
	SubscribedPlan     string     `json:"subscribed_plan"`
	SubscriptionID     string     `json:"subscription_id"`
	CustomerID         string     `json:"customer_id"`
	Status             string     `json:"status"`
	PriceID            string     `json:"price_id"`
	Interval           string     `json:"interval"`
	Quantity           *int64     `json:"quantity"`
	CurrentPeriodStart *time.Time `json:"current_period_start"`
	CurrentPeriodEnd   *time.Time `json:"current_period_end"`
	TrialEnd           *time.Time `json:"trial_end"`
	CancelAt           *time.Time `json:"cancel_at"`
	PauseCollection    string     `json:"pause_collection"`
}

// HasFeature reports whether the user has a feature.
func (e Entitlement) HasFeature(feature string) bool { return slices.Contains(e.Features, feature) }

// Entitlement returns what a user may do. An unknown user has the default plan.
func (c *Client) Entitlement(ctx context.Context, user string) (Entitlement, error) {
	return call[Entitlement](ctx, c, request{route: "GET /v1/users/{id}/entitlement", ids: []string{user}})
}

// Entitlements returns the entitlements of up to 1,000 users, in their order.
func (c *Client) Entitlements(ctx context.Context, users []string) ([]Entitlement, error) {
	if users == nil {
		users = []string{} // A nil slice would be sent as null.
	}
	answer, err := call[struct {
		Entitlements []Entitlement `json:"entitlements"`
	}](ctx, c, request{route: "POST /v1/entitlements", body: map[string][]string{"user_ids": users}})
	return answer.Entitlements, err
}

// A Change is one entry of the change feed.
type Change struct {
	UserID     string      `json:"user_id"`
	Version    int64       `json:"version"`
	RecordedAt time.Time   `json:"recorded_at"`
	Source     string      `json:"source"`
	Causes     []string    `json:"causes"`
	Before     Entitlement `json:"before"`
	After      Entitlement `json:"after"`
}

// Changes returns up to 1,000 changes after a cursor, and the next cursor. An empty cursor starts at the oldest
// change, and "latest" at the feed's end. While there is nothing new it waits, for 30 seconds at most.
func (c *Client) Changes(ctx context.Context, after string, wait time.Duration) (changes []Change, next string, err error) {
	answer, err := call[struct {
		Changes []Change `json:"changes"`
		Next    string   `json:"next"`
	}](ctx, c, request{route: "GET /v1/changes", query: map[string]string{"after": after, "wait": fmt.Sprint(wait.Seconds())}, wait: wait})
	return answer.Changes, answer.Next, err
}
