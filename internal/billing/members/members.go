// Package members keeps the members of teams. A team is a paying user, its
// owner, and the people whom the application has put in the owner's workspace.
//
// Who has a seat is never stored. The SQL function pawl.unseated_members works it out from the entitlement
// at each read, so it is right even when seats end by the clock while Pawl is stopped.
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
	ErrNoMember    = errors.New("this user is not a member of the team")
	ErrOwner       = errors.New("an owner cannot leave their own team")
)

// A Member is one person in a team.
type Member struct {
	UserID string `json:"user_id"`
	Role   string `json:"role"`
	// Seated says that they have what the team has. The owner always does.
	Seated bool `json:"seated"`
}

// A Page lists members in the order of their ids, the owner among them.
type Page struct {
	Members []Member `json:"members"`
	// Seats is nil if no plan has the limit "seats".
	Seats     *int64 `json:"seats"`
	SeatsUsed int64  `json:"seats_used"`
	// SeatsFollowMembers says that Seats is no cap at present, because newcomers are billed.
	SeatsFollowMembers bool `json:"seats_follow_members"`
	// Problem says why Pawl has not set the quantity. It is for operators.
	Problem string `json:"-"`
	// Next is nil on the last page.
	Next *string `json:"next"`
}

// List returns up to limit members whose ids come after the given one.
func List(ctx context.Context, q *db.Queries, owner, after string, limit int) (Page, error) {
	team, err := countSeats(ctx, q, owner)
	if err != nil {
		return Page{}, err
	}
	page := Page{SeatsUsed: team.used(), SeatsFollowMembers: team.Follow, Problem: team.Problem}
	if team.Cap != noCap {
		page.Seats = &team.Cap
	}
	rows, err := q.PageMembers(ctx, owner, after, int32(limit+1))
	if len(rows) > limit {
		rows = rows[:limit]
		page.Next = &rows[limit-1].UserID
	}
	for _, row := range rows {
		page.Members = append(page.Members, Member(row))
	}
	return page, err
}

// Get returns one member, or ErrNoMember.
func Get(ctx context.Context, q *db.Queries, owner, user string) (Member, error) {
	row, err := q.GetMember(ctx, owner, user)
	if errors.Is(err, pgx.ErrNoRows) {
		return Member{}, ErrNoMember
	}
	return Member{UserID: user, Role: row.Role, Seated: row.Seated}, err
}

// Put adds a member if a seat is free, or changes a member's role. Without
// a role, a newcomer gets "member" and anyone else keeps theirs.
func Put(ctx context.Context, pool *pgxpool.Pool, owner, user, role string) (member Member, err error) {
	if user == owner {
		role = ownerRole
	}
	err = change(ctx, pool, owner, func(tx *db.Tx) error {
		if err := checkNewcomer(ctx, tx.Queries, owner, user); err != nil {
			return err
		}
		written, err := tx.UpsertMember(ctx, user, role, owner)
		if err != nil {
			return err
		}
		if written == 0 {
			return ErrNoWorkspace
		}
		member, err = Get(ctx, tx.Queries, owner, user)
		return err
	})
	return member, err
}

// checkNewcomer refuses only a newcomer, so that a member without a seat can still be given a role.
func checkNewcomer(ctx context.Context, q *db.Queries, owner, user string) error {
	known, err := q.IsMember(ctx, owner, user)
	if err != nil || known {
		return err
	}
	team, err := countSeats(ctx, q, owner)
	switch {
	case err != nil:
		return err
	case !team.Follow && team.fills(team.Cap):
		return fmt.Errorf("%w: the team has %d and uses %s", ErrNoSeat, team.Cap, team.inWords(team.used()))
	case team.Cap != noCap && team.fills(team.ComingCap):
		return fmt.Errorf("%w: a change that is under way leaves the team %d, and it uses %s", ErrNoSeat, team.ComingCap, team.inWords(team.used()))
	}
	return nil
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
