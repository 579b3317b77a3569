package client

import "context"

// A Member is one person in a team.
type Member struct {
	UserID string `json:"user_id"`
	Role   string `json:"role"`
	// Seated is false for the newest members beyond the team's seats, who have nothing from it.
	Seated bool `json:"seated"`
}

// A Team is a page of members, with the owner among them, and the seats.
type Team struct {
	Members []Member `json:"members"`
	// Seats is nil if no plan has the limit "seats".
	Seats     *int64 `json:"seats"`
	SeatsUsed int64  `json:"seats_used"`
	// SeatsFollowMembers says that Seats is no cap at present: a newcomer is seated at once, and billed.
	SeatsFollowMembers bool `json:"seats_follow_members"`
	// Next is empty on the last page.
	Next string `json:"next"`
}

// Members returns up to 1,000 members. After is empty, or the Next of the page before.
func (c *Client) Members(ctx context.Context, team, after string) (Team, error) {
	return call[Team](ctx, c, request{route: "GET /v1/users/{id}/members", ids: []string{team}, query: map[string]string{"after": after}})
}

// Member returns one member, with whether they have a seat. For anyone else, the error's code is "no_member".
func (c *Client) Member(ctx context.Context, team, member string) (Member, error) {
	return call[Member](ctx, c, request{route: "GET /v1/users/{id}/members/{member}", ids: []string{team, member}})
}

// PutMember adds a member or changes their role, which may be empty. With every seat taken, the error's code is "no_seat".
func (c *Client) PutMember(ctx context.Context, team, member, role string) (Member, error) {
	return call[Member](ctx, c, request{route: "PUT /v1/users/{id}/members/{member}", ids: []string{team, member}, body: map[string]string{"role": role}})
}

// RemoveMember frees a member's seat. It is no error if the user is not a member.
func (c *Client) RemoveMember(ctx context.Context, team, member string) error {
	return send(ctx, c, request{route: "DELETE /v1/users/{id}/members/{member}", ids: []string{team, member}})
}
