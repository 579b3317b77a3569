package billing

import (
	"context"
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
)

// A subscription is a locked row, as it was stored and as its facts now have it.
type subscription struct {
	*row[rules.Subscription]
	stored rules.State
	rules.Derivation
	// moved is true if the two differ.
	moved bool
}

// deriveSubscriptions brings each subscription's state up to its facts, and
// brings in the users, old and new, of those that change.
func (b *batch) deriveSubscriptions(ctx context.Context) error {
	if len(b.subscriptions) == 0 {
		return nil
	}
	ids := b.subscriptions.ids()
	locked, err := lock(ctx, ids, b.tx.Later.EnsureSubscriptions, b.tx.LockSubscriptions)
	if err != nil {
		return fmt.Errorf("lock subscriptions: %w", err)
	}
	if b.factsOnly {
		return b.saveSubscriptionFacts(ctx, locked)
	}
	// A statement of its own, so that it sees what the lock's last holder committed.
	invoices, err := store.Invoices(ctx, b.tx.Queries, ids)
	if err != nil {
		return fmt.Errorf("read invoices: %w", err)
	}
	customerIDs := make([]string, len(locked))
	for i, stored := range locked {
		r, err := b.subscriptions.load(stored.ID, stored.Facts)
		if err != nil {
			return err
		}
		b.derived = append(b.derived, &subscription{row: r, stored: store.State(stored)})
		customerIDs[i] = rules.CustomerID(b.policy, r.facts, invoices[r.id])
	}
	customers, err := b.customerFacts(ctx, customerIDs)
	if err != nil {
		return err
	}

	var save db.SaveSubscriptionsParams
	findings := findingList{scope: "subscription"}
	fetches := fetchList{scope: "subscription"}
	for i, s := range b.derived {
		s.Derivation = rules.Derive(b.policy, s.id, s.facts, invoices[s.id], customers[customerIDs[i]])
		s.moved = !reflect.DeepEqual(s.State, s.stored) || locked[i].Grants == nil
		findings.replace(s.id, s.Findings)
		s.planFetch(&fetches)
		if s.moved || b.thorough {
			b.touchUser(s.stored.User, s.causes)
			if s.User != s.stored.User {
				b.touchUser(s.User, s.causes)
			}
		}
		if b.preferred[s.id] {
			b.touchUser(s.User, nil).preferred = s.id
		}
		if s.moved || s.changed {
			if err := s.appendTo(&save); err != nil {
				return err
			}
			b.noteSubscription(s)
			b.metrics.countSubscription(b.tx, s)
		}
	}
	if len(save.Ids) > 0 {
		if err := b.tx.Later.SaveSubscriptions(ctx, save); err != nil {
			return err
		}
	}
	if err := fetches.save(ctx, b.tx); err != nil {
		return err
	}
	return findings.save(ctx, b)
}

func (b *batch) saveSubscriptionFacts(ctx context.Context, locked []db.PawlSubscription) error {
	var ids []string
	var facts [][]byte
	for _, stored := range locked {
		r, err := b.subscriptions.load(stored.ID, stored.Facts)
		if err != nil {
			return err
		}
		if r.changed {
			ids, facts = append(ids, r.id), append(facts, r.encoded)
		}
	}
	return b.tx.Later.SaveSubscriptionFacts(ctx, ids, facts)
}

// customerFacts returns facts for each id. Customers that the batch has not
// locked need no lock: whoever changes their owner goes on to lock their subscriptions and purchases.
func (b *batch) customerFacts(ctx context.Context, ids []string) (map[string]*rules.Customer, error) {
	facts := make(map[string]*rules.Customer, len(ids))
	var unread []string
	for _, id := range ids {
		if r := b.customers[id]; r != nil {
			facts[id] = r.facts
		} else if facts[id] = new(rules.Customer); id != "" {
			unread = append(unread, id)
		}
	}
	if len(unread) == 0 {
		return facts, nil
	}
	rows, err := b.tx.ListCustomers(ctx, unread)
	if err != nil {
		return nil, fmt.Errorf("read customers: %w", err)
	}
	for _, stored := range rows {
		if facts[stored.ID], err = store.Facts[rules.Customer](stored.ID, stored.Facts); err != nil {
			return nil, err
		}
	}
	return facts, nil
}

func (s *subscription) planFetch(fetches *fetchList) {
	f := fetch{kind: "subscription", id: s.id, event: s.Event}
	switch {
	case s.Ambiguous:
		f.reason, f.delay = store.FetchTie, nextSecond
	case s.Snapshot != nil && s.Snapshot.Cut:
		f.reason = store.FetchCutList
	case s.Snapshot == nil && s.Heard:
		f.reason, f.delay = store.FetchNoSnapshot, straggleTime
	default:
		fetches.cancel(s.id)
		return
	}
	fetches.request(s.id, f)
}

func (b *batch) noteSubscription(s *subscription) {
	if b.differences == nil {
		return
	}
	for _, d := range store.Compare("subscriptions", s.id, s.stored, s.State) {
		d.BelowFloor = d.Field == "access_until" && s.stored.Until < min(s.Floor, s.Until)
		*b.differences = append(*b.differences, d)
	}
}

func (s *subscription) appendTo(p *db.SaveSubscriptionsParams) error {
	grants, err := json.Marshal(s.Grants)
	p.Ids = append(p.Ids, s.id)
	p.Facts = append(p.Facts, s.encoded)
	p.UserIds = append(p.UserIds, s.User)
	p.CustomerIds = append(p.CustomerIds, s.Customer)
	p.Statuses = append(p.Statuses, s.Status)
	p.EventIds = append(p.EventIds, s.Event)
	p.AccessUntil = append(p.AccessUntil, int64(s.Until))
	p.Reasons = append(p.Reasons, string(s.Reason))
	p.ProtectedUntil = append(p.ProtectedUntil, int64(s.Floor))
	p.RevokedAt = append(p.RevokedAt, int64(s.RevokedAt))
	p.Live = append(p.Live, s.Live)
	p.Since = append(p.Since, int64(s.Since))
	p.RenewedAt = append(p.RenewedAt, int64(s.Renewed))
	p.Plans = append(p.Plans, s.Plan)
	p.PriceIds = append(p.PriceIds, s.Price)
	p.Intervals = append(p.Intervals, s.Interval)
	p.Quantities = append(p.Quantities, s.Quantity)
	p.PeriodStart = append(p.PeriodStart, int64(s.PeriodStart))
	p.PeriodEnd = append(p.PeriodEnd, int64(s.PeriodEnd))
	p.TrialEnd = append(p.TrialEnd, int64(s.TrialEnd))
	p.CancelAt = append(p.CancelAt, int64(s.CancelAt))
	p.PauseBehaviors = append(p.PauseBehaviors, s.PauseBehavior)
	p.Kinds = append(p.Kinds, string(s.Kind))
	p.Grants = append(p.Grants, grants)
	p.ZeroQuantities = append(p.ZeroQuantities, s.ZeroQuantity)
	p.BillingAnchors = append(p.BillingAnchors, int64(s.BillingAnchor))
	return err
}
