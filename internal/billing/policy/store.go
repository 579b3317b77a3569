// Package policy keeps the plans and billing settings in the database, so that
// all instances and commands agree on them.
package policy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
)

// Settings are what an operator gave explicitly. A nil field keeps the stored value.
type Settings struct {
	Livemode     *bool
	Leeway       *time.Duration
	Grace        *time.Duration
	MaxGrace     *time.Duration
	KeepOnRefund *bool
	UserKeys     []string
	Catalog      *rules.Catalog
	// Tentative marks settings that nobody chose for this database. They must not
	// take one out of live mode, where paying customers' events would then be ignored.
	Tentative bool
	// These say that a change which Store would refuse is meant.
	AllowModeChange, AllowDroppedPlans, AllowOwnerChange bool
}

// Load returns the stored policy.
func Load(ctx context.Context, pool db.Database) (policy *rules.Policy, err error) {
	err = db.InTx(ctx, pool, func(tx *db.Tx) error {
		policy, err = new(Cache).Share(ctx, tx)
		return err
	})
	return policy, err
}

// A Cache saves reading the plans again while they are unchanged. Its zero value is ready.
type Cache struct{ last atomic.Pointer[revision] }

type revision struct {
	id     string
	policy *rules.Policy
}

// Share returns the stored policy, which cannot change until tx ends. The caller must not modify it.
func (c *Cache) Share(ctx context.Context, tx *db.Tx) (*rules.Policy, error) {
	if err := tx.Later.SharePolicy(ctx); err != nil {
		return nil, err
	}
	row, err := tx.GetPolicy(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the policy: %w", err)
	}
	if last := c.last.Load(); last != nil && last.id == row.Revision {
		return last.policy, nil
	}

	policy, err := read(ctx, tx.Queries, row)
	if err != nil {
		return nil, err
	}
	c.last.Store(&revision{row.Revision, policy})
	return policy, nil
}

// Peek returns the stored policy without locking it, so it may mix two of them while one replaces the other.
// It is for a transaction that may go on to change the policy: two that each held the shared lock would deadlock.
func Peek(ctx context.Context, q *db.Queries) (*rules.Policy, error) {
	row, err := q.GetPolicy(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the policy: %w", err)
	}
	return read(ctx, q, row)
}

func read(ctx context.Context, q *db.Queries, row db.PawlPolicy) (*rules.Policy, error) {
	catalog, err := readCatalog(ctx, q, row)
	if err != nil {
		return nil, fmt.Errorf("read the plans: %w", err)
	}
	keys, err := q.ListLookupKeys(ctx)
	if err != nil {
		return nil, fmt.Errorf("read the lookup keys: %w", err)
	}
	policy := &rules.Policy{
		Livemode:     row.Livemode,
		Leeway:       time.Duration(row.LeewaySeconds) * time.Second,
		Grace:        time.Duration(row.GraceSeconds) * time.Second,
		MaxGrace:     time.Duration(row.MaxGraceSeconds) * time.Second,
		KeepOnRefund: row.KeepOnRefund,
		UserKeys:     row.UserKeys,
		Notify:       row.Notify,
		Catalog:      catalog,
		LookupKeys:   make(map[string]string, len(keys)),
	}
	for _, known := range keys {
		policy.LookupKeys[known.PriceID] = known.LookupKey
	}
	return policy, nil
}

func readCatalog(ctx context.Context, q *db.Queries, row db.PawlPolicy) (rules.Catalog, error) {
	catalog := rules.Catalog{
		Default:           *cmp.Or(row.DefaultPlan, new("")),
		IgnoreOtherPrices: row.IgnoreOtherPrices,
		OwnerTakesNoSeat:  !row.OwnerTakesSeat,
	}
	plans, err := q.ListPlans(ctx)
	if err != nil || len(plans) == 0 {
		return catalog, err
	}
	for _, stored := range plans {
		plan := rules.Plan{
			Name:      stored.Name,
			Title:     stored.Title,
			AddOn:     stored.AddOn,
			Prices:    stored.Prices,
			Features:  stored.Features,
			OneTime:   time.Duration(stored.OneTimeSeconds) * time.Second,
			TrialDays: int(stored.TrialDays),

			HiddenPrices:       stored.HiddenPrices,
			SoldWith:           stored.SoldWith,
			SeatsFollowMembers: stored.SeatsFollowMembers,
		}
		limitsErr := json.Unmarshal(stored.Limits, &plan.Limits)
		perUnitErr := json.Unmarshal(stored.PerUnit, &plan.PerUnit)
		overageErr := json.Unmarshal(stored.Overage, &plan.Overage)
		if err := errors.Join(limitsErr, perUnitErr, overageErr); err != nil {
			return catalog, fmt.Errorf("the limits of %s: %w", plan.Name, err)
		}
		if plan.AddOn {
			catalog.AddOns = append(catalog.AddOns, plan)
		} else {
			catalog.Plans = append(catalog.Plans, plan)
		}
	}
	catalog.Alerts = row.Alerts
	err = json.Unmarshal(row.Resets, &catalog.Resets)
	return catalog, err
}

// Store lays settings over the stored policy and returns it as it was and as it
// is. If they differ, it also asks for every row to be recomputed. The error may be a Refusal.
func Store(ctx context.Context, pool db.Database, settings Settings) (was, is *rules.Policy, err error) {
	was, err = Peek(ctx, db.New(pool))
	if err != nil {
		return nil, nil, err
	}
	is = settings.over(*was)
	// Most starts change nothing, and need not make every writer wait.
	if reflect.DeepEqual(was, is) {
		return was, was, nil
	}
	if err := settings.guard(ctx, db.New(pool), was, is); err != nil {
		return was, was, err
	}
	err = db.InTx(ctx, pool, func(tx *db.Tx) error {
		if err := tx.Later.LockPolicy(ctx); err != nil {
			return err
		}
		was, err = Peek(ctx, tx.Queries)
		if err != nil {
			return err
		}
		is = settings.over(*was)
		return write(ctx, tx.Later, is)
	})
	return was, is, err
}

func (s Settings) over(policy rules.Policy) *rules.Policy {
	set(&policy.Livemode, s.Livemode)
	set(&policy.Leeway, s.Leeway)
	set(&policy.Grace, s.Grace)
	set(&policy.MaxGrace, s.MaxGrace)
	set(&policy.KeepOnRefund, s.KeepOnRefund)
	set(&policy.Catalog, s.Catalog)
	if s.UserKeys != nil {
		policy.UserKeys = s.UserKeys
	}
	return &policy
}

func set[T any](field, given *T) {
	if given != nil {
		*field = *given
	}
}

func write(ctx context.Context, q *db.Queries, policy *rules.Policy) error {
	resets, err := json.Marshal(policy.Catalog.Resets)
	if err != nil {
		return err
	}
	unknownUser, err := json.Marshal(rules.Entitle(policy, rules.Holdings{}, 0).Phases[0])
	if err != nil {
		return err
	}
	if err := q.UpdatePolicy(ctx, db.UpdatePolicyParams{
		IgnoreOtherPrices: policy.Catalog.IgnoreOtherPrices,
		Resets:            resets,
		Alerts:            policy.Catalog.Alerts,
		OwnerTakesSeat:    !policy.Catalog.OwnerTakesNoSeat,
		DefaultPhase:      unknownUser,
		Livemode:          policy.Livemode,
		KeepOnRefund:      policy.KeepOnRefund,
		UserKeys:          policy.UserKeys,
		DefaultPlan:       policy.Catalog.Default,
		LeewaySeconds:     int64(policy.Leeway / time.Second),
		GraceSeconds:      int64(policy.Grace / time.Second),
		MaxGraceSeconds:   int64(policy.MaxGrace / time.Second),
	}); err != nil {
		return err
	}
	if err := q.DeletePlans(ctx); err != nil {
		return err
	}
	for position, plan := range slices.Concat(policy.Catalog.Plans, policy.Catalog.AddOns) {
		if err := insertPlan(ctx, q, position, plan); err != nil {
			return err
		}
	}
	return q.StartRecomputation(ctx)
}

func insertPlan(ctx context.Context, q *db.Queries, position int, plan rules.Plan) error {
	limits, limitsErr := json.Marshal(plan.Limits)
	perUnit, perUnitErr := json.Marshal(plan.PerUnit)
	overage, overageErr := json.Marshal(plan.Overage)
	if err := errors.Join(limitsErr, perUnitErr, overageErr); err != nil {
		return err
	}
	return q.InsertPlan(ctx, db.InsertPlanParams{
		Name:               plan.Name,
		Position:           int32(position),
		Prices:             plan.Prices,
		HiddenPrices:       plan.HiddenPrices,
		Features:           plan.Features,
		Limits:             limits,
		PerUnit:            perUnit,
		AddOn:              plan.AddOn,
		OneTimeSeconds:     int64(plan.OneTime / time.Second),
		Title:              plan.Title,
		TrialDays:          int32(plan.TrialDays),
		SoldWith:           plan.SoldWith,
		SeatsFollowMembers: plan.SeatsFollowMembers,
		Overage:            overage,
	})
}
