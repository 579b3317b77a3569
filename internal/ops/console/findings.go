package console

import (
	"net/http"
	"strings"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
)

type findingsPage struct {
	Kind     string
	Counts   []db.CountFindingsRow
	Findings []db.PawlFinding
	Next     string
}

func (c *Console) findings(r *http.Request) (_ view, err error) {
	page := findingsPage{Kind: parameter(r, "kind")}
	if page.Counts, err = c.queries.CountFindings(r.Context()); err != nil {
		return view{}, err
	}
	page.Findings, err = c.queries.ListFindings(r.Context(), db.ListFindingsParams{
		Kind: page.Kind, AfterSubject: parameter(r, "after"), AfterKind: parameter(r, "after_kind"), PageSize: pageSize + 1,
	})
	if len(page.Findings) > pageSize {
		last := page.Findings[pageSize-1]
		page.Findings, page.Next = page.Findings[:pageSize], pageURL("/findings", "kind", page.Kind, "after", last.Subject, "after_kind", last.Kind)
	}
	return view{template: "findings.html", title: "Findings", data: page}, err
}

// Task returns what a finding asks for.
func (findingsPage) Task(f db.PawlFinding) task { return taskOf(f.Kind, f.Subject, f.UserID, f.Detail) }

// taskOf names a command only for a finding that no button settles.
func taskOf(kind, subject, user, detail string) task {
	t := task{kind, detail, remedyOf(kind, subject, user)}
	if command := rules.FindingCommand(kind); t.Button == nil && command != "" {
		t.Text += " Whoever runs Pawl can mend it with `" + command + "`."
	}
	return t
}

// remedyOf returns nil if the remedy is in Stripe, in the plans file, or a repair of the whole database.
func remedyOf(kind, subject, user string) *button {
	switch kind {
	case rules.UnownedSubscription, rules.UnownedPurchase, rules.OwnershipMismatch:
		return &button{"Link to a user", actionURL("link", "id", subject)}
	case rules.UnmatchedPayment:
		return &button{"Link it, once settled", actionURL("link", "id", subject)}
	case rules.DuplicateSubscription:
		return &button{"Resolve the duplicate", actionURL("resolve-duplicate", "user", user)}
	case rules.RevokedButBilling:
		return cancelButton(subject)
	case rules.ActiveButUnpaid:
		return &button{"Give a grant", actionURL("grant", "user", user)}
	case rules.LiveOnlyInStripe, rules.LiveOnlyHere, rules.PlanMismatch, rules.SubscriptionDrift:
		if strings.HasPrefix(subject, "sub_") { // Only a reconciliation reads purchases.
			return &button{"Fetch from Stripe", actionURL("fetch", "id", subject)}
		}
	}
	return nil
}
