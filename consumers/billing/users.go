package billing

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// A user is one whose entitlement the batch has to look at.
type user struct {
	row[rules.User]
	// preferred is the subscription that an operator wants to be current.
	preferred string
	// toldVersion is set if the application may have this version from before the database went back.
	toldVersion int64
	// settled holds the subscriptions that the batch leaves as they were, and moved the others.
	settled   []rules.State
	moved     []*subscription
	purchases map[string]*rules.Purchase
}

// touchUser includes a user in the batch. An empty id names nobody.
func (b *batch) touchUser(id string, by causes) *user {
	u := cmp.Or(b.users[id], &user{row: row[rules.User]{id: id}})
	if id != "" {
		b.users[id] = u
	}
	u.causes = append(u.causes, by...)
	return u
}

// touchOwners includes the users who owned and who own a subscription or a purchase.
func (b *batch) touchOwners(was, is string, by causes, recheck bool) {
	for _, id := range slices.Compact([]string{was, is}) {
		u := b.touchUser(id, by)
		u.recheck = u.recheck || recheck
	}
}

// deriveUsers works out each user's entitlement from all of their grants.
// Users are locked only here, since it takes the other rows' state to know who they are.
func (b *batch) deriveUsers(ctx context.Context) error {
	if len(b.users) == 0 {
		return nil
	}
	ids := slices.Sorted(maps.Keys(b.users))
	locked, err := lock(ctx, ids, b.tx.Later.EnsureUsers, b.tx.LockUsers)
	if err != nil {
		return fmt.Errorf("lock users: %w", err)
	}
	if err := b.gatherSubscriptions(ctx, ids); err != nil {
		return err
	}
	if err := b.gatherPurchases(ctx, ids); err != nil {
		return err
	}
	b.now = schema.TimeOf(&locked[len(locked)-1].Now)
	b.leastVersion = locked[len(locked)-1].RealNow.UnixMicro()
	for _, stored := range locked {
		e, err := b.entitle(stored.PawlUser)
		if err != nil {
			return err
		}
		b.locked.users = append(b.locked.users, e)
	}
	return nil
}

// gatherSubscriptions gives each locked user all of their subscriptions. Those
// outside the batch need no lock: whoever changes one waits for its user's.
func (b *batch) gatherSubscriptions(ctx context.Context, users []string) error {
	others, err := b.tx.ListSubscriptionsOfUsers(ctx, users, b.subscriptions.ids())
	if err != nil {
		return fmt.Errorf("read the users' subscriptions: %w", err)
	}
	for _, stored := range others {
		u := b.users[stored.UserID]
		u.settled = append(u.settled, store.State(stored))
	}
	for _, s := range b.locked.subscriptions {
		switch u := b.users[s.User]; {
		case u == nil:
		case s.moved:
			u.moved = append(u.moved, s)
		default:
			u.settled = append(u.settled, s.State)
		}
	}
	return nil
}

// current returns the user's current subscription, and all of them. Between two
// live ones the first to arrive stays, so newcomers are admitted in the order of
// their events, as they would be in batches of one.
func (u *user) current(policy *rules.Policy, was string) (rules.State, []rules.State) {
	arrival := func(s *subscription) int {
		if s.id == was || len(s.causes) == 0 {
			return -1
		}
		return slices.Min(s.causes)
	}
	slices.SortFunc(u.moved, func(a, b *subscription) int { return cmp.Compare(arrival(a), arrival(b)) })
	all := u.settled
	for i, s := range u.moved {
		if i > 0 && arrival(s) > arrival(u.moved[i-1]) {
			was = rules.Current(policy, was, all).ID
		}
		all = append(all, s.State)
	}
	return rules.Current(policy, was, all), all
}

func (b *batch) saveUsers(ctx context.Context) error {
	var save db.SaveUsersParams
	for _, e := range b.locked.users {
		if !e.needsSaving() {
			continue
		}
		if err := e.appendTo(&save); err != nil {
			return err
		}
	}
	if len(save.Ids) == 0 {
		return nil
	}
	return b.tx.Later.SaveUsers(ctx, save)
}

// saveChanges appends to the change feed. It takes the feed's lock last and holds it through the
// commit, so that changes become visible in the order of their ids and a reader skips none.
func (b *batch) saveChanges(ctx context.Context) error {
	feed := db.AppendChangesParams{Source: string(b.source)}
	for _, e := range b.locked.users {
		if e.visible() {
			if err := e.appendChange(&feed, b.causeIDs(e.causes)); err != nil {
				return err
			}
		}
		b.tellUser(e, feed)
	}
	if len(feed.UserIds) == 0 {
		return nil
	}
	b.tx.AfterCommit(func() { b.metrics.changes.WithLabelValues(feed.Source).Add(float64(len(feed.UserIds))) })
	if err := b.tx.Last.LockChangeFeed(ctx); err != nil {
		return err
	}
	return b.tx.Last.AppendChanges(ctx, feed)
}
