package client

import (
	"context"
	"time"
)

// Usage says how much of a limit is used.
type Usage struct {
	Allowed   bool  `json:"allowed"`
	Used      int64 `json:"used"`
	Limit     int64 `json:"limit"`
	Remaining int64 `json:"remaining"`
	// ResetsAt is nil for a limit that never resets.
	ResetsAt *time.Time `json:"resets_at"`
	// Overage is how many of the window's units are billed.
	Overage int64 `json:"overage"`
}

// A Use is something to count.
type Use struct {
	// Amount gives back if it is negative.
	Amount int64 `json:"amount"`
	// ID may be empty, but then the use is never sent again once it may have reached Pawl.
	ID string `json:"id,omitempty"`
	// Done says that the work is done already, so it is counted even past the limit.
	Done bool `json:"done,omitempty"`
	// GivesBack is the ID of the use that a negative Amount gives back. One of an earlier window gives nothing.
	GivesBack string `json:"gives_back,omitempty"`
}

// Count counts a use. A refusal is no error: check Allowed.
func (c *Client) Count(ctx context.Context, user, limit string, use Use) (Usage, error) {
	return call[Usage](ctx, c, request{route: "POST /v1/users/{id}/usage/{limit}", ids: []string{user, limit}, body: use, once: use.ID == ""})
}

// Consume is Count for a use with only an amount and an id.
func (c *Client) Consume(ctx context.Context, user, limit string, amount int64, id string) (Usage, error) {
	return c.Count(ctx, user, limit, Use{Amount: amount, ID: id})
}

// Usage returns a user's figures by the limit's name. Allowed says whether one more use would be.
func (c *Client) Usage(ctx context.Context, user string) (map[string]Usage, error) {
	answer, err := call[struct {
		Usage map[string]Usage `json:"usage"`
	}](ctx, c, request{route: "GET /v1/users/{id}/usage", ids: []string{user}})
	return answer.Usage, err
}

// A UsageWindow is a day or a month of one count, or the whole of one that never resets.
type UsageWindow struct {
	StartsAt time.Time  `json:"starts_at"`
	ResetsAt *time.Time `json:"resets_at"`
	Used     int64      `json:"used"`
	// Limit is nil for a window that an earlier release of Pawl counted.
	Limit   *int64 `json:"limit"`
	Overage int64  `json:"overage"`
}

// UsageHistory returns the windows of the last 13 months in which the user counted something, the newest first.
func (c *Client) UsageHistory(ctx context.Context, user, limit string) ([]UsageWindow, error) {
	answer, err := call[struct {
		Windows []UsageWindow `json:"windows"`
	}](ctx, c, request{route: "GET /v1/users/{id}/usage/{limit}", ids: []string{user, limit}})
	return answer.Windows, err
}
