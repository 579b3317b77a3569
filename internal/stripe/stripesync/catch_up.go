package stripesync

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// EventLife is how long Stripe lists an event.
const EventLife = 30 * 24 * time.Hour

// typesPerCall is the most event types that Stripe lets one listing ask for.
const typesPerCall = 20

// A CatchUpReport counts the listed events by what became of them.
type CatchUpReport struct {
	Listed int `json:"listed"`
	// Known counts those that had arrived before. The rest are counted by their outcome.
	Known   int `json:"known"`
	Applied int `json:"applied"`
	Stale   int `json:"stale"`
	Ignored int `json:"ignored"`
	Dead    int `json:"dead"`
	Held    int `json:"held"`
}

// CatchUp applies the events that Stripe lists since a time. They come newest
// first, which is as good as any order. Progress is told the size of each page.
// It closes the recorded losses that began at or after that time, and for those goes back far enough to be sure.
func (s *Syncer) CatchUp(ctx context.Context, since time.Time, progress func(events int)) (CatchUpReport, error) {
	losses, err := s.coveredLosses(ctx, since)
	if err != nil {
		return CatchUpReport{}, err
	}
	return s.catchUpOn(ctx, losses, since, progress)
}

func (s *Syncer) applyListed(ctx context.Context, since time.Time, progress func(events int)) (report CatchUpReport, err error) {
	for types := range slices.Chunk(slices.Concat(stripeapi.NeededEventTypes, stripeapi.SpareEventTypes), typesPerCall) {
		filter := url.Values{"created[gte]": {strconv.FormatInt(max(since.Unix(), 0), 10)}, "types[]": types}
		for page, err := range s.stripe.Pages(ctx, stripeapi.Event, filter) {
			if err != nil {
				return report, err
			}
			var bodies [][]byte
			for _, event := range page {
				if err := s.stripe.CheckMode(event); err != nil {
					return report, err
				}
				if route, _ := schema.RouteStripeEvent(event.JSON); slices.Contains(types, route.Type) {
					bodies = append(bodies, event.JSON)
				}
			}
			receipts, err := s.writer.ApplyEvents(ctx, store.SourceCatchUp, bodies)
			if err != nil {
				return report, fmt.Errorf("store the events: %w", err)
			}
			for _, receipt := range receipts {
				report.count(receipt)
			}
			progress(len(receipts))
		}
	}
	return report, nil
}

func (r *CatchUpReport) count(receipt schema.Receipt) {
	r.Listed++
	switch {
	case receipt.Duplicate:
		r.Known++
	case receipt.Outcome == schema.OutcomeApplied:
		r.Applied++
	case receipt.Outcome == schema.OutcomeStale:
		r.Stale++
	case receipt.Outcome == schema.OutcomeIgnored:
		r.Ignored++
	case receipt.Outcome == schema.OutcomeHeld:
		r.Held++
	default:
		r.Dead++
	}
}
