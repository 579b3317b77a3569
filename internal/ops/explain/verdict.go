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

func (in *inquiry) conclude(ctx context.Context) error {
	switch {
	case in.Kind != KindUnknown:
	case len(in.Checkouts) > 0, len(in.Teams) > 0:
		in.Kind = KindUser
	case len(in.Events) > 0:
		in.Kind, in.Entitlement = KindObject, nil
	case len(in.Report.DeadLetters) > 0:
		in.Kind = KindUser
	default:
		in.Entitlement = nil
	}
	in.adviseOnUnapplied()
	if err := in.adviseOnOtherOwners(ctx); err != nil {
		return err
	}
	in.Verdict = in.verdict() + in.teamVerdict()
	if e := in.Event; e != nil {
		in.Verdict = strings.TrimSuffix(fmt.Sprintf("The outcome of %s is %s: %s", e.ID, e.Outcome, e.Detail), ": ") + ". " + in.Verdict
	}
	if err := in.adviseOnCheckouts(ctx); err != nil {
		return err
	}
	if in.Entitlement != nil {
		in.Answer = in.answer()
		erased, err := in.q.ListErasuresOfUser(ctx, in.User)
		if err != nil {
			return err
		}
		for _, at := range erased {
			in.advise("%s was erased at %s, so the payloads and changes from before are gone.", in.User, schema.TimeOf(&at))
		}
	}
	holdsNothing := len(in.Report.Subscriptions)+len(in.Grants) == 0 && !in.HasTeamAccess()
	// Whoever is told that the next step is ours must leave us one.
	leftWaiting := in.Answer != nil && in.Answer.Customer == waitForUs && len(in.Steps) == 0
	if holdsNothing || leftWaiting {
		return in.adviseOnAbsence(ctx)
	}
	return nil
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
	if e.HasAccess { // The upgrade has not yet given this subscription its grants.
		return fmt.Sprintf("%s has access until %s, through %s (%s).", in.User, schema.TimeOf(e.AccessUntil), in.Report.Subscriptions[i].ID, e.Reason)
	}

	// What they bought last is what they will ask about.
	s := in.lapsed()
	for _, other := range in.Report.Subscriptions {
		if other.ID != s.ID && (other.Current || other.ID == in.Records.Subscriptions[0].ID) {
			in.advise("%s gives nothing either, because %s.", other.ID, other.ending.cause)
		}
	}
	for _, step := range s.ending.steps {
		in.offer(step)
	}
	if s.AccessUntil == nil {
		return fmt.Sprintf("%s has no access: %s gives none, because %s.", in.User, s.ID, s.ending.cause)
	}
	return fmt.Sprintf("%s has no access: %s gave it until %s, and %s.", in.User, s.ID, schema.TimeOf(s.AccessUntil), s.ending.cause)
}

func (in *inquiry) adviseOnUnapplied() {
	if letters := in.Report.DeadLetters; len(letters) > 0 {
		in.offer(Step{
			Text: fmt.Sprintf("An event of theirs could not be applied: %s.", letters[0].Cause), Action: ActionRetry, Subject: fmt.Sprint(letters[0].ID),
			Command: fmt.Sprintf("Mend the cause, then run `pawl dead-letters retry %d`.", letters[0].ID),
		})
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

// adviseOnOtherOwners tells of the subscriptions that the user's customer pays for and that give access to someone else.
func (in *inquiry) adviseOnOtherOwners(ctx context.Context) error {
	if in.User == "" {
		return nil
	}
	others, err := in.q.ListSubscriptionsOfOtherUsers(ctx, in.Records.Customers, in.User)
	for _, s := range others {
		in.offerLink(s.ID, "Their customer %s pays for the subscription %s, but that belongs to %s.", s.CustomerID, s.ID, s.UserID)
	}
	return err
}

// offerLink offers to give another user's subscription to this one, unless that has been offered already.
func (in *inquiry) offerLink(subscription, format string, args ...any) {
	step := Step{Text: fmt.Sprintf(format, args...)}
	if !slices.ContainsFunc(in.Steps, func(s Step) bool { return s.Action == ActionLink && s.Subject == subscription }) {
		step.Action, step.Subject, step.Command = ActionLink, subscription, "If that is wrong, settle it with `pawl link`."
	}
	in.offer(step)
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
				in.offerLink(other.ID, "The Checkout session %s names %s, but its subscription %s belongs to %s.", id, in.User, other.ID, *other.UserID)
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
			in.offer(Step{Text: fmt.Sprintf("Subscriptions that name no user: %d. Theirs may be among the findings.", row.Count), Command: "`pawl link` gives it to them."})
		}
	}
	in.advise("If they have paid, search the console for the email on their receipt, or for their customer or subscription id from Stripe.")
	newest, err := NewestEvents(ctx, in.q, 1)
	last := "Pawl holds no recent event from Stripe at all"
	if len(newest) > 0 {
		last = fmt.Sprintf("The last event that Pawl consumed came at %s", schema.TimeOf(&newest[0].ReceivedAt))
	}
	in.advise("%s. One that waits or was refused shows in the console's overview.", last)
	if len(in.Events) == 0 {
		in.adviseOnIgnored(newest)
	}
	return err
}
