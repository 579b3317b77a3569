package billing

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// A subscription is a locked row, as it was stored and as its facts now have it.
type subscription struct {
	*row[rules.Subscription]
	stored        rules.State
	storedRevenue rules.Revenue
	rules.Derivation
	// moved is true if the two differ.
	moved bool
	// storedNeedsFrom is how far back the rules last had to look, and readFrom how far back this batch reads.
	storedNeedsFrom, readFrom schema.Time
	// lacksInvoices is true if its access depends on invoices that Pawl has never seen.
	lacksInvoices bool
}

func (b *batch) mergeSubscriptions(ctx context.Context) error {
	if len(b.subscriptions) == 0 {
		return nil
	}
	locked, err := lock(ctx, b.subscriptions.ids(), b.tx.Later.EnsureSubscriptions, b.tx.LockSubscriptions)
	if err != nil {
		return fmt.Errorf("lock subscriptions: %w", err)
	}
	for _, stored := range locked {
		r, err := b.subscriptions.load(stored.ID, stored.Facts)
		if err != nil {
			return err
		}
		s := &subscription{row: r, stored: store.State(stored), storedNeedsFrom: schema.Time(stored.NeedsFrom)}
		s.storedRevenue = rules.Revenue{Currency: stored.Currency, Yearly: stored.YearlyRevenue}
		if !s.recheck {
			s.readFrom = s.storedNeedsFrom
		}
		b.locked.subscriptions = append(b.locked.subscriptions, s)
	}
	return nil
}

// deriveSubscriptions brings each subscription's state up to its facts, and
// brings in the users, old and new, of those that change.
func (b *batch) deriveSubscriptions(ctx context.Context) (err error) {
	for pending := b.locked.subscriptions; len(pending) > 0; {
		if pending, err = b.deriveFromInvoices(ctx, pending); err != nil {
			return err
		}
	}
	for _, s := range b.locked.subscriptions {
		s.moved = !reflect.DeepEqual(s.State, s.stored)
		if s.moved || s.recheck {
			b.touchOwners(s.stored.User, s.User, s.causes, s.recheck)
		}
		if b.preferred[s.id] {
			b.touchUser(s.User, nil).preferred = s.id
		}
	}
	return nil
}

// deriveFromInvoices derives subscriptions from their invoices since readFrom. It returns
// those for which the rules need older ones too, with readFrom moved back.
func (b *batch) deriveFromInvoices(ctx context.Context, subscriptions []*subscription) (again []*subscription, _ error) {
	invoices, err := b.readInvoices(ctx, subscriptions)
	if err != nil {
		return nil, err
	}
	customerIDs := make([]string, len(subscriptions))
	for i, s := range subscriptions {
		customerIDs[i] = rules.CustomerID(b.policy, s.facts, invoices[s.id])
	}
	customers, err := b.customerFacts(ctx, customerIDs)
	if err != nil {
		return nil, err
	}
	for i, s := range subscriptions {
		s.Derivation = rules.Derive(b.policy, s.id, s.facts, invoices[s.id], customers[customerIDs[i]])
		s.lacksInvoices = s.Snapshot != nil && rules.LacksInvoices(&s.Snapshot.Subscription, invoices[s.id])
		if s.NeedsFrom < s.readFrom {
			s.readFrom = s.NeedsFrom
			again = append(again, s)
		}
	}
	return again, nil
}

func (b *batch) saveSubscriptions(ctx context.Context) error {
	var save db.SaveSubscriptionsParams
	fetches := fetchList{scope: "subscription"}
	for _, s := range b.locked.subscriptions {
		s.planFetch(&fetches)
		sameState := !s.moved && s.NeedsFrom == s.storedNeedsFrom && s.Revenue == s.storedRevenue
		if sameState && !s.changed {
			continue
		}
		if err := s.appendTo(&save); err != nil {
			return err
		}
		b.metrics.countSubscription(b.tx, s)
	}
	if len(save.Ids) > 0 {
		if err := b.tx.Later.SaveSubscriptions(ctx, save); err != nil {
			return err
		}
	}
	return fetches.save(ctx, b.tx)
}

func (s *subscription) planFetch(fetches *fetchList) {
	f := fetch{kind: "subscription", id: s.id, event: s.Event}
	switch {
	case s.Ambiguous:
		f.reason = store.FetchTie
		f.delay = nextSecond
	case s.Snapshot != nil && s.Snapshot.Cut:
		f.reason = store.FetchCutList
	case s.Snapshot == nil && s.Heard:
		f.reason = store.FetchNoSnapshot
		f.delay = straggleTime
	case s.lacksInvoices:
		f.reason = store.FetchEarlierInvoices
		f.delay = straggleTime
		f.event = "" // The fetch brings a snapshot, which must not call for it again if Stripe has no more invoices.
	case s.Kind != rules.KindOtherProduct && s.facts.UnreadDiscount(s.Snapshot) != "":
		f.reason = store.FetchDiscount
		f.event = "" // An answer that does not spell the discount out must not call for another.
	default:
		fetches.cancel(s.id)
		return
	}
	fetches.request(s.id, f)
}

func (s *subscription) appendTo(p *db.SaveSubscriptionsParams) error {
	grants, grantsErr := json.Marshal(s.Grants)
	metered, meteredErr := json.Marshal(s.Metered, json.Deterministic(true))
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
	p.Metered = append(p.Metered, metered)
	p.NeedsFrom = append(p.NeedsFrom, int64(s.NeedsFrom))
	p.Currencies = append(p.Currencies, s.Revenue.Currency)
	p.YearlyRevenue = append(p.YearlyRevenue, s.Revenue.Yearly)
	return errors.Join(grantsErr, meteredErr)
}
