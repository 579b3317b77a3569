package audit

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/stripe/duplicates"
	"github.com/pawl/pawl/schema"
)

// The functions in this file describe the actions that come in by more than one way, so that they read the same from each.

// Overrides describes links, protections and grants.
func Overrides(overrides ...store.Override) []Action {
	actions := make([]Action, len(overrides))
	for i, o := range overrides {
		id := cmp.Or(o.Subscription, o.Customer, o.Purchase, o.User)
		a := Action{Subject: id, User: cmp.Or(o.Link, o.User)}
		switch {
		case o.Grant != nil:
			a.Kind, a.Summary, a.Note = "grant", describeGrant(o.GrantKey, o.Grant), o.Grant.Note
		case o.GrantKey != "":
			a.Kind, a.Summary = "grant", "Remove the grant "+o.GrantKey
		case o.Protect != nil && o.Protect.Start == 0:
			a.Kind, a.Summary = "protect", fmt.Sprintf("Protect %s for %d days, with no start yet", id, o.Protect.Days)
		case o.Protect != nil:
			a.Kind, a.Summary = "protect", fmt.Sprintf("Protect %s for %d days from %s", id, o.Protect.Days, o.Protect.Start)
		case o.Unprotect:
			a.Kind, a.Summary = "protect", "Remove the protection of "+id
		case o.Unlink:
			a.Kind, a.Summary = "link", "Remove the link of "+id
		default:
			a.Kind, a.Summary = "link", fmt.Sprintf("Link %s to %s", id, o.Link)
		}
		actions[i] = a
	}
	return actions
}

func describeGrant(key string, g *rules.ManualGrant) string {
	text := "Grant " + g.Plan
	if g.Quantity != 1 {
		text = fmt.Sprintf("Grant %d × %s", g.Quantity, g.Plan)
	}
	if g.Own != nil {
		text = "Grant " + g.Own.String()
	}
	if key != g.Plan {
		text += fmt.Sprintf(" as %q", key)
	}
	if g.Until >= rules.NoEnd {
		return text + " with no end"
	}
	return fmt.Sprintf("%s until %s", text, g.Until)
}

// Resolution describes the plan for a user's duplicate subscriptions.
func Resolution(r *duplicates.Resolution) []Action {
	steps := []string{"Keep " + r.Keep}
	for _, c := range r.Cancels {
		steps = append(steps, "cancel "+c.Subscription)
	}
	for _, refund := range r.Refunds {
		if refund.Skipped == "" {
			steps = append(steps, "refund "+refund.Invoice)
		}
	}
	return []Action{{Kind: "resolve-duplicate", Subject: r.Keep, User: r.User, Summary: strings.Join(steps, ", ")}}
}

// Fetch describes reading a user, a customer or a subscription from Stripe.
func Fetch(id string) []Action {
	return []Action{{Kind: "fetch", Subject: id, Summary: "Fetch " + id + " from Stripe"}}
}

// DeadLetters describes retrying or discarding them, and leaves out those that are gone. The verb is "Retry" or "Discard".
func DeadLetters(ctx context.Context, q *db.Queries, verb string, ids ...int64) (actions []Action, _ error) {
	letters, err := q.ListDeadLetterKeys(ctx, ids)
	for _, l := range letters {
		a := Action{Kind: "dead-letters", Subject: string(l.Key), Summary: fmt.Sprintf("%s dead letter %d", verb, l.ID)}
		if schema.Stream(l.Stream) == schema.StreamTasks {
			a.User = a.Subject
		}
		actions = append(actions, a)
	}
	return actions, err
}

// Notices describes resending or discarding them, and leaves out the ids that name none. The verb is "Resend" or "Discard".
func Notices(ctx context.Context, q *db.Queries, verb string, ids ...string) (actions []Action, _ error) {
	copies, err := q.ListNoticeCopies(ctx, slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return schema.CheckID(id) != nil }))
	for _, c := range copies { // A notice has a copy for each URL.
		if a := (Action{Kind: "notices", Subject: c.ID, User: c.UserID, Summary: verb + " the notice " + c.ID}); !slices.Contains(actions, a) {
			actions = append(actions, a)
		}
	}
	return actions, err
}
