package client

import "context"

// An Erasure is a stored request to erase a user. If it is not Done yet, Pawl goes on with it.
type Erasure struct {
	UserID string `json:"user_id"`
	Done   bool   `json:"done"`
}

// Erase removes a user's personal data. While a subscription of theirs goes on, the error's code is "still_billed".
func (c *Client) Erase(ctx context.Context, user string) (Erasure, error) {
	return call[Erasure](ctx, c, request{route: "POST /v1/users/{id}/erasure", ids: []string{user}})
}
