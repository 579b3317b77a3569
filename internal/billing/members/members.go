// Package members keeps the members of teams. A team is a paying user, its
// owner, and the people whom the application has put in the owner's workspace.
package members

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/db"
)

// ownerRole is the role that an owner always has.
const ownerRole = "admin"

// Why a team was left as it was.
var (
	ErrNoSeat      = errors.New("no seat is free")
	ErrNoWorkspace = errors.New("the team has no workspace")
	ErrOwner       = errors.New("an owner cannot leave their own team")
)

// A Member is one person in a team.
type Member struct {
	UserID string `json:"user_id"`
	Role   string `json:"role"`
}

// A Page lists members in the order of their ids, the owner among them.
type Page struct {
	Members []Member `json:"members"`
	// Seats is nil if no plan has the limit "seats".
	Seats     *int64 `json:"seats"`
	SeatsUsed int64  `json:"seats_used"`
	// Next is nil on the last page.
	Next *string `json:"next"`
}

// List returns up to limit members whose ids come after the given one.
func List(ctx context.Context, q *db.Queries, owner, after string, limit int) (Page, error) {
	page, err := countSeats(ctx, q, owner)
	if err != nil {
		return page, err
	}
	rows, err := q.PageMembers(ctx, owner, after, int32(limit+1))
	if len(rows) > limit {
		rows, page.Next = rows[:limit], &rows[limit-1].UserID
	}
	for _, row := range rows {
		page.Members = append(page.Members, Member(row))
	}
	return page, err
}

// countSeats returns a Page with the seats alone.
func countSeats(ctx context.Context, q *db.Queries, owner string) (Page, error) {
	row, err := q.GetSeats(ctx, owner)
	if row.Seats < 0 {
		return Page{SeatsUsed: row.Used}, err
	}
	return Page{Seats: &row.Seats, SeatsUsed: row.Used}, err
}

// Put adds a member if a seat is free, or changes a member's role. Without
// a role, a newcomer gets "member" and anyone else keeps theirs.
func Put(ctx context.Context, pool *pgxpool.Pool, owner string, member Member) (Member, error) {
	if member.UserID == owner {
		member.Role = ownerRole
	}
	role := member.Role
	err := change(ctx, pool, owner, func(tx *db.Tx) (err error) {
		if err := checkSeat(ctx, tx.Queries, owner, member.UserID); err != nil {
			return err
		}
		member.Role, err = tx.UpsertMember(ctx, member.UserID, role, owner)
		if errors.Is(err, pgx.ErrNoRows) {
			return ErrNoWorkspace
		}
		return err
	})
	return member, err
}

// checkSeat refuses only a newcomer, so that fewer seats remove nobody.
func checkSeat(ctx context.Context, q *db.Queries, owner, user string) error {
	if seated, err := q.IsMember(ctx, owner, user); err != nil || seated {
		return err
	}
	team, err := countSeats(ctx, q, owner)
	if err != nil || team.Seats == nil || team.SeatsUsed < *team.Seats {
		return err
	}
	return fmt.Errorf("%w: the team has %d and uses %d, with one for its owner", ErrNoSeat, *team.Seats, team.SeatsUsed)
}

// Remove frees a member's seat. It is no error if the user is not a member.
func Remove(ctx context.Context, pool *pgxpool.Pool, owner, user string) error {
	if user == owner {
		return ErrOwner
	}
	return change(ctx, pool, owner, func(tx *db.Tx) error { return tx.Later.DeleteMember(ctx, owner, user) })
}

// change runs fn while no other call changes the team, so that two cannot both take the last seat.
func change(ctx context.Context, pool *pgxpool.Pool, owner string, fn func(*db.Tx) error) error {
	return db.InTxWhenFree(ctx, pool, func(tx *db.Tx) error {
		if err := tx.Later.LockSeats(ctx, owner); err != nil {
			return err
		}
		return fn(tx)
	})
}
