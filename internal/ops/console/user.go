package console

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/pawl/pawl/internal/billing/members"
	"github.com/pawl/pawl/internal/billing/notices"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/usage"
	"github.com/pawl/pawl/internal/ops/explain"
	"github.com/pawl/pawl/internal/ops/people"
)

// A user's page shows at most this many of each.
const (
	maxMembers = 50
	maxNotices = 20
)

// A userPage is about a user or, if the id leads to none, about what it does lead to.
type userPage struct {
	explain.Report
	Person people.Person
	// Namesakes are others whose email is this user's id.
	Namesakes []people.Person
	Timeline  *timeline
	Usage     map[string]usage.Figures
	Team      members.Page
	Notices   notices.Page

	policy *rules.Policy
}

func (c *Console) user(ctx context.Context, report explain.Report, namesakes []people.Person) (_ view, err error) {
	page := userPage{Report: report, Namesakes: namesakes, Timeline: timelineOf(report)}
	if page.policy, err = policy.Load(ctx, c.config.Pool); err != nil {
		return view{}, err
	}
	if report.Entitlement == nil {
		err = c.readBuyer(ctx, &page)
	} else {
		err = c.readUser(ctx, &page, report.Entitlement.UserID)
	}
	return view{template: "user.html", title: report.ID, data: page}, err
}

func (c *Console) readBuyer(ctx context.Context, page *userPage) error {
	id := page.ID
	if len(page.Customers) > 0 {
		id = page.Customers[0]
	}
	found, err := people.Buyers(ctx, c.queries, id)
	page.Person = found[0]
	return err
}

func (c *Console) readUser(ctx context.Context, page *userPage, user string) error {
	found, err := people.Users(ctx, c.queries, user)
	if err != nil {
		return err
	}
	page.Person = found[0]
	if page.Usage, err = usage.Read(ctx, c.queries, user); err != nil {
		return err
	}
	if page.Team, err = members.List(ctx, c.queries, user, "", maxMembers); err != nil {
		return err
	}
	page.Notices, err = notices.List(ctx, c.queries, notices.Filter{User: user}, maxNotices)
	return err
}

// Title returns what people call a plan.
func (p userPage) Title(plan string) string { return titleOf(p.policy.Catalog, plan) }

// Unlimited reports whether a limit stands for none.
func (userPage) Unlimited(limit int64) bool { return limit >= rules.Unlimited }

// Tone colors the answer. It is green only if they have access, and neither they nor we need to act.
func (p userPage) Tone() string {
	switch state := stateLabels[p.Person.State].Tone; {
	case p.Entitlement != nil && !p.Entitlement.HasAccess && !p.HasTeamAccess():
		return "bad"
	case p.Entitlement == nil, len(p.Findings)+len(p.DeadLetters) > 0, state == "warn", state == "bad":
		return "warn"
	}
	return "good"
}

// InStripe returns the address of an object in Stripe's dashboard. The section is, for example, "customers".
func (p userPage) InStripe(section, id string) string {
	return dashboardURL(p.policy, section+"/"+url.PathEscape(id))
}

// A button leads to where something can be done, which is mostly an action's form.
type button struct{ Label, URL string }

// CallsStripe reports whether the button's action needs an API key.
func (b button) CallsStripe() bool {
	action, _, _ := strings.Cut(strings.TrimPrefix(b.URL, actionURL("")), "?")
	return callsStripe(action)
}

// A task is a next step for an operator.
type task struct {
	// Finding is the kind of finding that asks for it, if one does.
	Finding, Text string
	Button        *button
}

// Tasks returns the open findings, and then the explanation's advice.
func (p userPage) Tasks() (tasks []task) {
	var user string
	if p.Entitlement != nil {
		user = p.Entitlement.UserID
	}
	for _, f := range p.Findings {
		t := taskOf(f.Kind, f.Subject, f.UserID, f.Detail)
		// A duplicate that was refunded and not canceled is no longer live, and so has lost its own finding.
		if f.Kind == rules.RevokedButBilling && p.isBesideLivePlan(f.Subject) {
			t.Button = remedyOf(rules.DuplicateSubscription, f.Subject, user)
		}
		tasks = append(tasks, t)
	}
	for _, step := range p.Steps {
		t := task{Text: step.Text, Button: buttonOf(step, user)}
		// A finding and the advice may ask for the same, and one button is enough.
		if t.Button != nil && slices.ContainsFunc(tasks, func(other task) bool { return other.Button != nil && *other.Button == *t.Button }) {
			t.Button = nil
		}
		tasks = append(tasks, t)
	}
	return tasks
}

func (p userPage) isBesideLivePlan(id string) bool {
	isPlan := slices.ContainsFunc(p.Subscriptions, func(s explain.Subscription) bool { return s.ID == id && s.Kind == rules.KindPlan })
	return isPlan && slices.ContainsFunc(p.Subscriptions, func(s explain.Subscription) bool { return s.Current && s.Live })
}

func buttonOf(step explain.Step, user string) *button {
	switch step.Action {
	case explain.ActionLink:
		return &button{"Link to " + cmp.Or(user, "a user"), actionURL("link", "id", step.Subject, "user", user)}
	case explain.ActionGrant:
		return &button{"Give a grant", actionURL("grant", "user", step.Subject)}
	case explain.ActionFetch:
		return &button{"Fetch from Stripe", actionURL("fetch", "id", step.Subject)}
	case explain.ActionCancel:
		return cancelButton(step.Subject)
	case explain.ActionRetry:
		return &button{"Retry", actionURL("retry", "id", step.Subject, "user", user)}
	}
	return nil
}
