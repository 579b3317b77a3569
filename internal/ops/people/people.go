// Package people finds users by email or name, and lists them by plan and by state.
package people

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/billing/contacts"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/revenue"
	"github.com/pawl/pawl/schema"
)

// A Person is a user, or a buyer whom nothing ties to a user.
type Person struct {
	// ID is the user's id. With Unowned it is a customer's or a purchase's.
	ID      string
	Unowned bool
	schema.Contact
	Plan, Customer string
	State          State
	AccessUntil    *time.Time
	// EndsAt is when their trial or their access ends. It is nil if no end is in sight.
	EndsAt *time.Time
	Money  []Money
}

// Money is what a user pays in one currency, in its smallest unit.
type Money struct {
	Currency string
	// Monthly is their recurring revenue, and Failing what their failed and overdue invoices ask for.
	Monthly, Failing int64
}

// A State sums up a user's billing. The column pawl.users.list_state holds the rule.
type State string

// StateNone is also the state of a user who has no row.
const StateNone State = "none"

// States lists them all, those with access first.
var States = []State{"active", "trial", "canceling", "past_due", "purchase", "granted", "protected", "unpaid", "revoked", "ended", StateNone}

// A Filter chooses users. An empty field chooses all.
type Filter struct {
	Plan  string
	State State
}

// List returns up to limit users whose ids come after the given one, and whether more follow.
func List(ctx context.Context, q *db.Queries, filter Filter, after string, limit int) (_ []Person, more bool, _ error) {
	ids, err := q.PageUserIDsOfLists(ctx, db.PageUserIDsOfListsParams{
		Plan: filter.Plan, State: string(filter.State), After: after, PageSize: int32(limit + 1),
	})
	if err != nil {
		return nil, false, fmt.Errorf("list users: %w", err)
	}
	found, err := Users(ctx, q, ids[:min(len(ids), limit)]...)
	return found, len(ids) > limit, err
}

// Ending returns up to limit users whose trial or access ends before a time, the soonest first, and whether more follow.
// It begins at the time from, after the user with the given id.
func Ending(ctx context.Context, q *db.Queries, from time.Time, after string, before time.Time, limit int) (_ []Person, more bool, _ error) {
	ids, err := q.PageEndingUserIDs(ctx, db.PageEndingUserIDsParams{AfterTime: from, AfterID: after, Before: before, PageSize: int32(limit + 1)})
	if err != nil {
		return nil, false, fmt.Errorf("list users: %w", err)
	}
	found, err := Users(ctx, q, ids[:min(len(ids), limit)]...)
	// One may have renewed between the two reads.
	found = slices.DeleteFunc(found, func(p Person) bool { return p.EndsAt == nil })
	return found, len(ids) > limit && len(found) > 0, err
}

// Users describes users, in the order given. One with several customers gets the newest email and name.
func Users(ctx context.Context, q *db.Queries, ids ...string) ([]Person, error) {
	rows, err := q.ListUserSummaries(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("read users: %w", err)
	}
	return describe(ctx, q, ids, rows)
}

// describe joins users' rows, which some may lack, to their money and their contacts.
func describe(ctx context.Context, q *db.Queries, ids []string, rows []db.ListUserSummariesRow) ([]Person, error) {
	found := make([]Person, len(ids))
	byID := make(map[string]*Person, len(ids))
	for i, id := range ids {
		found[i] = Person{ID: id, State: StateNone}
		byID[id] = &found[i]
	}
	for _, row := range rows {
		*byID[row.ID] = Person{
			ID: row.ID, Plan: row.ListPlan, State: State(row.ListState), Customer: row.CustomerID, AccessUntil: row.AccessUntil, EndsAt: row.ListEndsAt,
		}
	}
	sums, err := q.SumMoneyOfUsers(ctx, ids)
	if err != nil {
		return nil, fmt.Errorf("read what users pay: %w", err)
	}
	for _, sum := range sums {
		p := byID[sum.UserID]
		p.Money = append(p.Money, Money{Currency: sum.Currency, Monthly: revenue.Monthly(sum.Yearly), Failing: sum.Owed})
	}
	return found, addContacts(ctx, q, ids, byID)
}

// addContacts gives users their own email and name. One who has neither gets those of an ownerless customer who pays for them.
func addContacts(ctx context.Context, q *db.Queries, ids []string, byID map[string]*Person) error {
	own, err := q.ListContactsOfUsers(ctx, ids)
	for _, row := range own {
		byID[row.UserID].set(row.Field, row.Value)
	}
	nameless := slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return byID[id].Contact != schema.Contact{} })
	if err != nil || len(nameless) == 0 {
		return err
	}
	payers, err := q.ListOwnerlessContactsOfUsers(ctx, nameless)
	for _, row := range payers {
		byID[row.UserID].set(row.Field, row.Value)
	}
	return err
}

// Buyers describes customers and purchases that belong to no user.
func Buyers(ctx context.Context, q *db.Queries, ids ...string) ([]Person, error) {
	found := make([]Person, len(ids))
	for i, id := range ids {
		found[i] = Person{ID: id, Unowned: true}
	}
	fields, err := q.ListContacts(ctx, ids)
	for _, row := range fields {
		found[slices.Index(ids, row.Subject)].set(row.Field, row.Value)
	}
	return found, err
}

func (p *Person) set(field, value string) {
	if field == contacts.Email {
		p.Email = value
	} else {
		p.Name = value
	}
}
