package stripesync

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/pawl/pawl/internal/billing/notices"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// FindingScope keeps reconciliation's findings apart from the writer's.
const FindingScope = "reconcile"

const maxDetailBytes = 2000

// A Finding is something that needs an operator.
type Finding struct {
	Kind           string  `json:"kind"`
	UserID         *string `json:"user_id"`
	SubscriptionID *string `json:"subscription_id"`
	Detail         string  `json:"detail"`

	// subject is the id of the subscription, user or customer that it is about.
	subject string
}

func newFinding(subject string, f rules.Finding) Finding {
	return Finding{Kind: f.Kind, UserID: rules.OrNil(f.User), SubscriptionID: rules.OrNil(f.Subscription), Detail: f.Detail, subject: subject}
}

func compareFindings(a, b Finding) int {
	return cmp.Or(cmp.Compare(a.subject, b.subject), cmp.Compare(a.Kind, b.Kind))
}

// without returns the findings that are not among the others, which are sorted.
func without(findings, others []Finding) []Finding {
	return slices.DeleteFunc(findings, func(f Finding) bool {
		_, found := slices.BinarySearchFunc(others, f, compareFindings)
		return found
	})
}

// findings returns what the reconciliation holds, sorted, with one of a kind for each subject.
func (r *reconciliation) findings(ctx context.Context) ([]Finding, error) {
	all, err := r.duplicatesInStripe(ctx)
	if err != nil {
		return nil, err
	}
	for id, c := range r.drifted {
		// Beside the drift, report what the writer would find once it had Stripe's version.
		for _, f := range slices.Concat(c.drift(time.Now()), c.InStripe.Findings) {
			all = append(all, newFinding(id, f))
		}
	}
	for id, c := range r.driftedPurchases {
		all = append(all, newFinding(id, c.finding()))
	}
	for _, f := range slices.Concat(r.wrongUsage, r.uncollected) {
		all = append(all, newFinding(f.Subscription, f))
	}
	var ids []string
	for _, d := range r.wrongValues {
		ids = append(ids, d.ID)
	}
	rows, err := r.subscriptionRows(ctx, ids)
	if err != nil {
		return nil, err
	}
	for _, d := range r.wrongValues {
		if f, ok := wrongValueFinding(d); ok {
			f.User = cmp.Or(f.User, rows[f.Subscription].UserID)
			all = append(all, newFinding(d.ID, f))
		}
	}
	all = slices.DeleteFunc(all, func(f Finding) bool { return schema.CheckID(f.subject) != nil })
	slices.SortStableFunc(all, compareFindings)
	return slices.CompactFunc(all, func(a, b Finding) bool { return compareFindings(a, b) == 0 }), nil
}

// duplicatesInStripe finds the users who pay twice by a subscription that has drifted. The writer sees the rest.
func (r *reconciliation) duplicatesInStripe(ctx context.Context) (findings []Finding, err error) {
	byUser := map[string][]rules.State{}
	for _, c := range r.drifted {
		if c.InStripe.Live && c.InStripe.User != "" {
			byUser[c.InStripe.User] = append(byUser[c.InStripe.User], c.InStripe.State)
		}
	}
	drifted := storable(slices.Collect(maps.Keys(r.drifted)))
	rows, err := r.queries.ListSubscriptionsOfUsers(ctx, slices.Collect(maps.Keys(byUser)), drifted)
	if err != nil {
		return nil, fmt.Errorf("read the users' subscriptions: %w", err)
	}
	known := map[string]string{}
	for _, row := range rows {
		byUser[row.UserID] = append(byUser[row.UserID], store.State(row))
		if row.Live && rules.Kind(row.Kind) == rules.KindPlan {
			known[row.UserID] = row.ID
		}
	}
	for user, states := range byUser {
		for _, f := range rules.UserFindings(r.policy, user, states, rules.Current(r.policy, known[user], states).ID) {
			findings = append(findings, newFinding(user, f))
		}
	}
	return findings, nil
}

// replaceFindings opens the given findings and closes the rest of reconciliation's.
func replaceFindings(ctx context.Context, tx *db.Tx, findings []Finding, notify bool) (err error) {
	p := db.ReplaceFindingsParams{Scope: FindingScope}
	if p.Subjects, err = tx.ListFindingSubjects(ctx, FindingScope); err != nil {
		return err
	}
	for _, f := range findings {
		p.FindingSubjects = append(p.FindingSubjects, f.subject)
		p.Kinds = append(p.Kinds, f.Kind)
		p.UserIds = append(p.UserIds, *cmp.Or(f.UserID, new("")))
		p.SubscriptionIds = append(p.SubscriptionIds, *cmp.Or(f.SubscriptionID, new("")))
		p.Details = append(p.Details, db.Text(f.Detail, maxDetailBytes))
	}
	var outbox notices.Outbox
	if notify {
		if err := outbox.Findings(ctx, tx, p); err != nil {
			return err
		}
	}
	return cmp.Or(tx.Later.ReplaceFindings(ctx, p), outbox.Store(ctx, tx))
}

// openFindings returns the findings of every scope, sorted.
func (s *Syncer) openFindings(ctx context.Context) (findings []Finding, err error) {
	for page := (db.ListFindingsParams{PageSize: pageSize}); ; {
		rows, err := s.queries.ListFindings(ctx, page)
		if err != nil {
			return nil, fmt.Errorf("read the findings: %w", err)
		}
		for _, row := range rows {
			findings = append(findings, newFinding(row.Subject, rules.Finding{Kind: row.Kind, User: row.UserID, Subscription: row.SubscriptionID, Detail: row.Detail}))
			page.AfterSubject = row.Subject
			page.AfterKind = row.Kind
		}
		if len(rows) < pageSize {
			slices.SortFunc(findings, compareFindings)
			return findings, nil
		}
	}
}
