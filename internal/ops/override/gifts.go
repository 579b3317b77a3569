package override

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// maxNamed is how many grants a ClashError names.
const maxNamed = 20

// Gifts are overrides, sorted by what they would do to the grants and protections that they replace.
type Gifts struct {
	// Overrides take nothing away. The writer checks that again under its locks.
	Overrides []store.Override
	// Kept names the grants, as user/key, and the subscriptions that already have all that was offered, and more.
	Kept []string
}

// A ClashError names, as user/key, the grants for which a gift has more in one way and less in another, such as more seats for less time.
type ClashError []string

func (e ClashError) Error() string {
	names := strings.Join(e[:min(len(e), maxNamed)], ", ")
	if len(e) > maxNamed {
		names += fmt.Sprintf(" and %d more", len(e)-maxNamed)
	}
	return "the new grant has less time, a smaller quantity or a lesser plan than " + names
}

// AsGifts leaves out the grants and protections that would only take something away. It changes nothing.
// The error may be a ClashError or a *rules.GrantError.
func AsGifts(ctx context.Context, q *db.Queries, overrides []store.Override) (Gifts, error) {
	held, err := readHeld(ctx, q, overrides)
	if err != nil {
		return Gifts{}, err
	}
	var gifts Gifts
	var clashes ClashError
	for _, o := range overrides {
		if o.Grant != nil {
			// A mistyped plan must be reported as that, and not as a lesser one.
			if err := o.Grant.Check(held.catalog); err != nil {
				return Gifts{}, err
			}
		}
		o.GiftAt = held.now
		user := held.users[o.User]
		losesGrant := user != nil && o.Lessens(user, held.catalog)
		switch {
		case o.Lowers(held.protections[o.Subscription]):
			gifts.Kept = append(gifts.Kept, o.Subscription)
		case !losesGrant:
			gifts.Overrides = append(gifts.Overrides, o)
		case user.Grants[o.GrantKey].Covers(*o.Grant, held.catalog):
			gifts.Kept = append(gifts.Kept, grantName(o))
		default:
			clashes = append(clashes, grantName(o))
		}
	}
	if len(clashes) > 0 {
		return Gifts{}, clashes
	}
	return gifts, nil
}

// held is what the subjects of some overrides have now.
type held struct {
	now         schema.Time
	catalog     rules.Catalog
	users       map[string]*rules.User
	protections map[string]*rules.Protection
}

func readHeld(ctx context.Context, q *db.Queries, overrides []store.Override) (h held, err error) {
	now, err := q.GetAccessClock(ctx)
	if err != nil {
		return h, err
	}
	h.now = schema.TimeOf(&now)
	stored, err := policy.Peek(ctx, q)
	if err != nil {
		return h, err
	}
	h.catalog = stored.Catalog
	h.users, err = readUsers(ctx, q, overrides)
	if err != nil {
		return h, err
	}
	h.protections, err = readProtections(ctx, q, overrides)
	return h, err
}

// readUsers returns the facts of those of the overrides' users whom Pawl knows.
func readUsers(ctx context.Context, q *db.Queries, overrides []store.Override) (map[string]*rules.User, error) {
	rows, err := q.ListFactsOfUsers(ctx, distinct(overrides, func(o store.Override) string { return o.User }))
	if err != nil {
		return nil, fmt.Errorf("look up the users: %w", err)
	}
	users := make(map[string]*rules.User, len(rows))
	for _, row := range rows {
		users[row.ID], err = store.Facts[rules.User](row.ID, row.Facts)
		if err != nil {
			return nil, err
		}
	}
	return users, nil
}

func readProtections(ctx context.Context, q *db.Queries, overrides []store.Override) (map[string]*rules.Protection, error) {
	rows, err := q.ListFactsOfProtectedSubscriptions(ctx, distinct(overrides, func(o store.Override) string { return o.Subscription }))
	if err != nil {
		return nil, fmt.Errorf("look up the subscriptions: %w", err)
	}
	protections := make(map[string]*rules.Protection, len(rows))
	for _, row := range rows {
		subscription, err := store.Facts[rules.Subscription](row.ID, row.Facts)
		if err != nil {
			return nil, err
		}
		protections[row.ID] = subscription.Protection
	}
	return protections, nil
}

func distinct(overrides []store.Override, id func(store.Override) string) []string {
	ids := make([]string, len(overrides))
	for i, o := range overrides {
		ids[i] = id(o)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func grantName(o store.Override) string { return o.User + "/" + o.GrantKey }
