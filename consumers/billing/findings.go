package billing

import (
	"context"
	"fmt"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
)

// A findingList holds all the findings that some locked rows should have.
type findingList struct {
	scope  string
	params db.ReplaceFindingsParams
}

func (l *findingList) replace(subject string, findings []rules.Finding) {
	p := &l.params
	p.Subjects = append(p.Subjects, subject)
	for _, f := range findings {
		p.FindingSubjects, p.Kinds, p.Details = append(p.FindingSubjects, subject), append(p.Kinds, f.Kind), append(p.Details, f.Detail)
		p.UserIds, p.SubscriptionIds = append(p.UserIds, f.User), append(p.SubscriptionIds, f.Subscription)
	}
}

func (l *findingList) save(ctx context.Context, b *batch) error {
	if b.differences != nil {
		if err := l.note(ctx, b); err != nil {
			return err
		}
	}
	if b.notifying() {
		if err := b.outbox.Findings(ctx, b.tx, l.params); err != nil {
			return err
		}
	}
	l.params.Scope = l.scope
	return b.tx.Later.ReplaceFindings(ctx, l.params)
}

func (l *findingList) note(ctx context.Context, b *batch) error {
	stored, err := b.tx.ListFindingsOfSubjects(ctx, l.params.Subjects, l.scope)
	if err != nil {
		return fmt.Errorf("read findings: %w", err)
	}
	type key struct{ subject, kind string }
	toClose := make(map[key]bool, len(stored))
	for _, f := range stored {
		toClose[key{f.Subject, f.Kind}] = true
	}
	add := func(k key, stored, derived string) {
		*b.differences = append(*b.differences, store.Difference{Table: "findings", ID: k.subject, Field: k.kind, Stored: stored, Derived: derived})
	}
	for i, subject := range l.params.FindingSubjects {
		k := key{subject, l.params.Kinds[i]}
		if !toClose[k] {
			add(k, "closed", "open")
		}
		delete(toClose, k)
	}
	for k := range toClose {
		add(k, "open", "closed")
	}
	return nil
}
