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
}

// Consume counts a use, or gives back if the amount is negative. A refusal is no error: check Allowed.
// The id may be empty, but then the use is never sent again once it may have reached Pawl.
func (c *Client) Consume(ctx context.Context, user, limit string, amount int64, id string) (Usage, error) {
	use := struct {
		Amount int64  `json:"amount"`
		ID     string `json:"id,omitempty"`
	}{amount, id}
	return call[Usage](ctx, c, request{route: "POST /v1/users/{id}/usage/{limit}", ids: []string{user, limit}, body: use, once: id == ""})
}

// Usage returns a user's figures by the limit's name. Allowed says whether one more use would be.
func (c *Client) Usage(ctx context.Context, user string) (map[string]Usage, error) {
	answer, err := call[struct {
		Usage map[string]Usage `json:"usage"`
	}](ctx, c, request{route: "GET /v1/users/{id}/usage", ids: []string{user}})
	return answer.Usage, err
}
