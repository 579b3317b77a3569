package billing

import (
	"context"
	"slices"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
)

// A findingList holds all the findings that the locked rows of one kind should have.
type findingList db.ReplaceFindingsParams

func (l *findingList) add(subject string, findings []rules.Finding) {
	l.Subjects = append(l.Subjects, subject)
	for _, f := range findings {
		l.FindingSubjects = append(l.FindingSubjects, subject)
		l.Kinds = append(l.Kinds, f.Kind)
		l.Details = append(l.Details, f.Detail)
		l.UserIds = append(l.UserIds, f.User)
		l.SubscriptionIds = append(l.SubscriptionIds, f.Subscription)
	}
}

// findings returns a list for each kind of row that the batch has derived.
func (b *batch) findings() []findingList {
	subscriptions := findingList{Scope: "subscription"}
	for _, s := range b.locked.subscriptions {
		subscriptions.add(s.id, s.Findings)
	}
	purchases := findingList{Scope: "purchase"}
	for _, p := range b.locked.purchases {
		purchases.add(p.id, p.facts.Findings(b.policy, p.id, p.owner, b.config.CanFetch))
	}
	users := findingList{Scope: "user"}
	for _, e := range b.locked.users {
		duplicates := rules.UserFindings(b.policy, e.id, e.held.Subscriptions, e.held.Current.ID)
		users.add(e.id, append(duplicates, rules.AddOnFindings(b.policy, e.id, e.held, b.now)...))
	}
	all := []findingList{subscriptions, purchases, users}
	return slices.DeleteFunc(all, func(l findingList) bool { return len(l.Subjects) == 0 })
}

func (b *batch) saveFindings(ctx context.Context) error {
	for _, list := range b.findings() {
		params := db.ReplaceFindingsParams(list)
		if b.policy.Notify {
			if err := b.outbox.Findings(ctx, b.tx, params); err != nil {
				return err
			}
		}
		if err := b.tx.Later.ReplaceFindings(ctx, params); err != nil {
			return err
		}
	}
	return nil
}
