package explain

import (
	"context"
	"fmt"
	"slices"
)

// A Team is another user, of whose workspace this one is a member.
type Team struct {
	ID        string `json:"id"`
	HasAccess bool   `json:"has_access"`
	// Seated is false if the team has too few seats for this user, who then has nothing from it.
	Seated bool `json:"seated"`
}

func (in *inquiry) readTeams(ctx context.Context) error {
	if in.User == "" {
		return nil
	}
	rows, err := in.q.ListTeamsOfMember(ctx, in.User, maxTeams+1)
	if err != nil {
		return fmt.Errorf("read teams: %w", err)
	}
	for _, row := range cut(in, "teams", rows, maxTeams) {
		in.Teams = append(in.Teams, Team{row.OwnerID, row.HasAccess, row.Seated})
	}
	return nil
}

// HasTeamAccess reports whether the user has a seat in a team that has access.
func (r Report) HasTeamAccess() bool {
	return slices.ContainsFunc(r.Teams, func(t Team) bool { return t.HasAccess && t.Seated })
}

// teamVerdict is added to the verdict on a member, whose own entitlement says nothing of their teams.
func (in *inquiry) teamVerdict() (text string) {
	for _, team := range in.Teams {
		has := "has no access"
		if team.HasAccess {
			has = "has access"
		}
		if team.HasAccess && !team.Seated {
			has = "has access, but no seat for them"
		}
		text += fmt.Sprintf(" They are a member of the team %s, which %s.", team.ID, has)
	}
	return text
}
