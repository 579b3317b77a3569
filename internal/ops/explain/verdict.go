package explain

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/schema"
)

func (in *inquiry) advise(format string, args ...any) {
	in.Advice = append(in.Advice, fmt.Sprintf(format, args...))
}

func (in *inquiry) conclude(ctx context.Context) error {
	switch {
	case in.Kind != KindUnknown:
	case len(in.Checkouts) > 0:
		in.Kind = KindUser
	case len(in.Events) > 0:
		in.Kind, in.Entitlement = KindObject, nil
	case len(in.Report.DeadLetters) > 0:
		in.Kind = KindUser
	default:
		in.Entitlement = nil
	}
	in.adviseOnUnapplied()
	in.Verdict = in.verdict()
	if e := in.Event; e != nil {
		in.Verdict = strings.TrimSuffix(fmt.Sprintf("The outcome of %s is %s: %s", e.ID, e.Outcome, e.Detail), ": ") + ". " + in.Verdict
	}
	if err := in.adviseOnCheckouts(ctx); err != nil {
		return err
	}
	if in.Entitlement != nil {
		erased, err := in.q.ListErasuresOfUser(ctx, in.User)
		if err != nil {
			return err
		}
		for _, at := range erased {
			in.advise("%s was erased at %s, so the payloads and changes from before are gone.", in.User, schema.TimeOf(at))
		}
	}
	if len(in.Report.Subscriptions)+len(in.Grants) > 0 {
		return nil
	}
	return in.adviseOnAbsence(ctx)
}

func (in *inquiry) verdict() string {
	// The subscriptions are sorted by deadline, so the first that is theirs sets it.
	i := slices.IndexFunc(in.Report.Subscriptions, func(s Subscription) bool { return s.UserID == in.User && s.Kind == rules.KindPlan })
	e := in.Entitlement
	switch {
	case in.Kind == KindUnknown:
		return fmt.Sprintf("Pawl knows nothing of %s.", in.ID)
	case e == nil && i >= 0:
		return fmt.Sprintf("Nobody has access through %s, because nothing names its user.", in.Report.Subscriptions[i].ID)
	case e == nil:
		return fmt.Sprintf("No applied event ties %s to a user.", in.ID)
	}
	if verdict, ok := in.grantVerdict(); ok {
		return verdict
	}
	switch {
	case i >= 0:
	case slices.ContainsFunc(in.Report.Subscriptions, func(s Subscription) bool { return s.UserID == in.User }):
		return fmt.Sprintf("%s has no access, because their subscriptions hold only add-ons, or prices that the plans file leaves to another product.", in.User)
	default:
		return fmt.Sprintf("%s has no access, because no subscription is known to be theirs.", in.User)
	}
	s := in.Report.Subscriptions[i]
	if e.HasAccess { // The upgrade has not yet given this subscription its grants.
		return fmt.Sprintf("%s has access until %s, through %s (%s).", in.User, schema.TimeOf(e.AccessUntil), s.ID, e.Reason)
	}

	// What they bought last is what they will ask about.
	for _, other := range in.Report.Subscriptions {
		if other.Current && other.ID != s.ID || other.AccessUntil == nil && other.ID == in.Records.Subscriptions[0].ID && other.ID != s.ID {
			in.advise("%s gives nothing either, because %s.", other.ID, other.cause)
		}
	}
	in.advise("%s", s.remedy)
	if s.AccessUntil == nil {
		return fmt.Sprintf("%s has no access: %s gives none, because %s.", in.User, s.ID, s.cause)
	}
	return fmt.Sprintf("%s has no access: %s gave it until %s, and %s.", in.User, s.ID, schema.TimeOf(s.AccessUntil), s.cause)
}

func (in *inquiry) adviseOnUnapplied() {
	if letters := in.Report.DeadLetters; len(letters) > 0 {
		in.advise("An event of theirs could not be applied: %s. Mend the cause, then run `pawl dead-letters retry %d`.", letters[0].Cause, letters[0].ID)
	}
	in.adviseOnIgnored(in.Events)
}

func (in *inquiry) adviseOnIgnored(events []Event) {
	// Types that no rule concerns are ignored all the time. These three reasons lose a payment.
	for _, e := range slices.Backward(events) {
		if e.Outcome == schema.OutcomeIgnored && e.decoded.ID != "" &&
			(e.decoded.Livemode != in.policy.Livemode || e.decoded.Account != "" || e.decoded.Purchase != nil) {
			in.advise("%s was ignored, because %s. If that is a mistake in the set-up, mend it and run `pawl catch-up`.", e.ID, e.Detail)
			return
		}
	}
}

func (in *inquiry) adviseOnCheckouts(ctx context.Context) error {
	ids := slices.SortedFunc(maps.Keys(in.Checkouts), func(a, b string) int { return int(in.Checkouts[b].At - in.Checkouts[a].At) })
	for _, id := range ids[:min(len(ids), 3)] {
		switch checkout := in.Checkouts[id]; {
		case checkout.Subscription != "":
			other, err := store.GetSubscription(ctx, in.q, checkout.Subscription)
			if err != nil {
				return fmt.Errorf("read %s: %w", checkout.Subscription, err)
			}
			if other.UserID != nil {
				in.advise("The Checkout session %s names %s, but its subscription %s belongs to %s. If that is wrong, settle it with `pawl link`.",
					id, in.User, other.ID, *other.UserID)
			}
		case slices.ContainsFunc(in.Grants, func(g store.Grant) bool { return g.SourceID == id }):
		case !in.Entitlement.HasAccess:
			in.advise("Their Checkout session %s was %s at %s, and led to no subscription.", id, checkout.State, checkout.At)
		}
	}
	return nil
}

// adviseOnAbsence lists where a payment can be that Pawl does not tie to this id.
func (in *inquiry) adviseOnAbsence(ctx context.Context) error {
	counts, err := in.q.CountFindings(ctx)
	if err != nil {
		return err
	}
	for _, row := range counts {
		if row.Kind == rules.UnownedSubscription {
			in.advise("Subscriptions that name no user: %d. Theirs may be among the findings; `pawl link` gives it to them.", row.Count)
		}
	}
	in.advise("If they have paid, look up their customer or subscription id from Stripe. Pawl cannot search by name or email.")
	newest, err := NewestEvents(ctx, in.q, 1)
	last := "Pawl holds no recent event from Stripe at all"
	if len(newest) > 0 {
		last = fmt.Sprintf("The last event that Pawl consumed came at %s", schema.TimeOf(&newest[0].ReceivedAt))
	}
	in.advise("%s. One that waits shows in `pawl status`, and one that was refused shows in the console.", last)
	if len(in.Events) == 0 {
		in.adviseOnIgnored(newest)
	}
	return err
}
