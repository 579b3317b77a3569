package duplicates

import (
	"context"
	"fmt"
	"time"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/stripe/stripesync"
)

// A ProtectionMove hands a duplicate's protection to the subscription that is kept.
// Left where it is, the duplicate's refund would revoke it.
type ProtectionMove struct {
	From string `json:"subscription_id"`
	// Until is how long the kept subscription is protected afterwards. It is null for a protection that has not started.
	Until *time.Time `json:"protected_until"`
	Done  bool       `json:"done"`
}

// planProtection moves the protections of the subscriptions that are canceled or refunded. The kept one gets the longest of them all.
func (r *Resolution) planProtection(kept stripesync.Comparison, others []stripesync.Comparison, now time.Time) {
	r.protection = kept.Protection
	for _, c := range others {
		if c.Protection == nil {
			continue
		}
		floor := c.Protection.Floor()
		lapsed := floor != 0 && floor.UTC().Before(now)
		touched := r.refunds(c.Stored.ID) || r.cancels(c.Stored.ID)
		if lapsed || !touched {
			continue
		}
		if c.InStripe.Kind != kept.InStripe.Kind {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%s is protected, and that cannot move to %s, which sells something else. A refund ends it.", c.Stored.ID, r.Keep))
			continue
		}
		r.Protections = append(r.Protections, ProtectionMove{From: c.Stored.ID})
		if r.protection == nil || floor > r.protection.Floor() {
			r.protection = c.Protection
		}
	}
	for i := range r.Protections {
		r.Protections[i].Until = r.protection.Floor().UTC()
	}
}

// moveProtections protects and unprotects in one transaction, so that access never dips.
func (s *Resolver) moveProtections(ctx context.Context, r *Resolution) error {
	if len(r.Protections) == 0 {
		return nil
	}
	overrides := []store.Override{{Subscription: r.Keep, Protect: r.protection}}
	for _, move := range r.Protections {
		overrides = append(overrides, store.Override{Subscription: move.From, Unprotect: true})
	}
	if _, err := s.writer.ApplyOverrides(ctx, overrides, false); err != nil {
		return fmt.Errorf("move the protection to %s: %w", r.Keep, err)
	}
	for i := range r.Protections {
		r.Protections[i].Done = true
	}
	return nil
}
