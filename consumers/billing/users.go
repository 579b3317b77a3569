package billing

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/db"
	"github.com/pawl/pawl/schema"
)

// A user is one whose entitlement the batch has to look at.
type user struct {
	causes causes
	// preferred is the subscription that an operator wants to be current.
	preferred string
	// settled holds the subscriptions that the batch leaves as they were, and moved the others.
	settled []rules.State
	moved   []*subscription
}

// touchUser includes a user in the batch. An empty id names nobody.
func (b *batch) touchUser(id string, by causes) *user {
	u := cmp.Or(b.users[id], &user{})
	if id != "" {
		b.users[id] = u
	}
	u.causes = append(u.causes, by...)
	return u
}

type userColumns struct {
	Current string `json:"current_subscription_id"`
	Longest string `json:"longest_subscription_id"`
}

// settleUsers picks each user's current subscription and deadline. Where the
// entitlement changes, it raises the version, provisions the workspace and
// appends to the change feed.
func (b *batch) settleUsers(ctx context.Context) error {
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

	now := locked[len(locked)-1].Now
	var save db.SaveUsersParams
	var workspaces []rules.Entitlement
	feed := db.AppendChangesParams{Source: string(b.source)}
	findings := findingList{scope: "user"}
	for _, stored := range locked {
		u := b.users[stored.ID]
		current, all := u.current(cmp.Or(u.preferred, stored.CurrentSubscriptionID))
		longest := rules.Longest(current.ID, all)
		findings.replace(stored.ID, rules.UserFindings(stored.ID, all, current.ID))

		entitlement := rules.Entitle(b.policy, stored.ID, current, longest.Deadline, now)
		before, after, err := b.publish(stored, &entitlement, now)
		if err != nil {
			return err
		}
		changed := entitlement.Version != stored.Version
		if changed {
			causes, err := json.Marshal(b.causeIDs(u.causes))
			if err != nil {
				return err
			}
			feed.UserIds, feed.Versions = append(feed.UserIds, stored.ID), append(feed.Versions, entitlement.Version)
			feed.Before, feed.After, feed.Causes = append(feed.Before, before), append(feed.After, after), append(feed.Causes, causes)
		}
		if changed || b.thorough {
			workspaces = append(workspaces, entitlement)
		}

		was, is := userColumns{stored.CurrentSubscriptionID, stored.LongestSubscriptionID}, userColumns{current.ID, longest.ID}
		due := nextLook(stored.DueAt, entitlement, now)
		if changed || was != is || due != schema.TimeOf(stored.DueAt) {
			note(b, "users", stored.ID, was, is)
			save.Ids, save.Versions = append(save.Ids, stored.ID), append(save.Versions, entitlement.Version)
			save.CurrentIds, save.LongestIds = append(save.CurrentIds, current.ID), append(save.LongestIds, longest.ID)
			save.Published, save.DueAt = append(save.Published, after), append(save.DueAt, int64(due))
		}
	}

	if len(save.Ids) > 0 {
		if err := b.tx.Later.SaveUsers(ctx, save); err != nil {
			return err
		}
	}
	if err := findings.save(ctx, b); err != nil {
		return err
	}
	if err := b.provision(ctx, workspaces); err != nil {
		return err
	}
	return b.appendChanges(ctx, feed)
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
	for _, s := range b.derived {
		switch u := b.users[s.User]; {
		case u == nil:
		case s.moved():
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
func (u *user) current(was string) (rules.State, []rules.State) {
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
			was = rules.Current(was, all).ID
		}
		all = append(all, s.State)
	}
	return rules.Current(was, all), all
}

// publish sets the entitlement's version, raising it if the entitlement is not
// the one last published, and returns both as the change feed shows them.
func (b *batch) publish(stored db.LockUsersRow, entitlement *rules.Entitlement, now time.Time) (before, after []byte, err error) {
	if before = stored.Published; before == nil {
		nothing := rules.Entitle(b.policy, stored.ID, rules.State{}, rules.Deadline{Reason: rules.ReasonNone}, now)
		if before, err = json.Marshal(nothing, json.Deterministic(true)); err != nil {
			return nil, nil, err
		}
	}
	entitlement.Version = stored.Version
	if after, err = json.Marshal(entitlement, json.Deterministic(true)); err != nil || bytes.Equal(before, after) {
		return before, after, err
	}
	if b.differences != nil {
		var published rules.Entitlement
		if err := json.Unmarshal(before, &published); err != nil {
			return nil, nil, fmt.Errorf("read the published entitlement of %s: %w", stored.ID, err)
		}
		note(b, "entitlements", stored.ID, published, *entitlement)
	}
	entitlement.Version++
	after, err = json.Marshal(entitlement, json.Deterministic(true))
	return before, after, err
}

// nextLook returns when the sweep must look at the user again. A look that is
// still to come is never put off: that would cost each renewal an index write.
func nextLook(due *time.Time, entitlement rules.Entitlement, now time.Time) schema.Time {
	pending := due != nil && due.After(now)
	switch {
	case entitlement.HasAccess && (!pending || entitlement.AccessUntil.Before(*due)):
		return schema.TimeOf(entitlement.AccessUntil)
	case pending:
		return schema.TimeOf(due)
	}
	return 0
}

// appendChanges takes the feed's lock last and holds it through the commit, so
// that changes become visible in the order of their ids and a reader skips none.
func (b *batch) appendChanges(ctx context.Context, feed db.AppendChangesParams) error {
	if len(feed.UserIds) == 0 {
		return nil
	}
	b.tx.AfterCommit(func() { b.metrics.changes.WithLabelValues(feed.Source).Add(float64(len(feed.UserIds))) })
	if err := b.tx.Last.LockChangeFeed(ctx); err != nil {
		return err
	}
	return b.tx.Last.AppendChanges(ctx, feed)
}
