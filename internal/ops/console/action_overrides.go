package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/ops/override"
	"github.com/pawl/pawl/internal/ops/overridecsv"
	"github.com/pawl/pawl/internal/ops/people"
	"github.com/pawl/pawl/schema"
)

// This file has the actions of `pawl link`, `pawl protect` and `pawl grant`. The value "lift" undoes the last two.

// A change is one value that an action would change.
type change struct{ Of, What, Before, After string }

// fieldNames holds the fields that a preview shows. The others follow from these, or are Pawl's own bookkeeping.
var fieldNames = map[string]string{
	"user_id": "Owner", "has_access": "Has access", "plan": "Plan", "add_ons": "Add-ons", "access_until": "Access until",
	"protected_until": "Protected until", "status": "Status", "quantity": "Quantity", "cancel_at": "Cancels on", "until": "Ends",
	"own": "Own limits",
}

func changesOf(all []override.Change) (changes []change) {
	value := func(text string) string {
		return cmp.Or(map[string]string{"true": "yes", "false": "no", "": "none", "null": "none", "[]": "none"}[text], dates(text))
	}
	for _, c := range all {
		switch name := fieldNames[c.Field]; {
		case c.Table == "findings":
			changes = append(changes, change{c.ID, "Finding: " + words(c.Field), c.Before, c.After})
		case c.Table == "grants" && name != "":
			changes = append(changes, change{"grant " + c.ID, name, value(c.Before), value(c.After)})
		// An entitlement repeats the status and the quantity of its subscription.
		case c.Table == "users", c.Table == "entitlements" && (c.Field == "status" || c.Field == "quantity"):
		case name != "":
			changes = append(changes, change{c.ID, name, value(c.Before), value(c.After)})
		}
	}
	return changes
}

// pageOf returns the address of an id's page or, for a form that has no id yet, that of the list of people.
func pageOf(id string) string {
	if id == "" {
		return pageURL("/people")
	}
	if strings.Contains(id, "@") { // Without this, it would also be looked for as an email.
		return pageURL("/search", "q", id, "as", "id")
	}
	return pageURL("/search", "q", id)
}

func setDefault(values url.Values, name, value string) {
	if !values.Has(name) {
		values.Set(name, value)
	}
}

func (c *Console) linkForm(_ context.Context, values url.Values) (form, error) {
	return form{
		Title: "Link to a user", Back: pageOf(cmp.Or(values.Get("id"), values.Get("user"))),
		Help: "Says who owns a customer, a subscription or a purchase. The link overrules what Stripe's events say, and changes nothing in Stripe.",
		Fields: []field{
			{Name: "id", Label: "Id in Stripe", Hint: "cus_…, sub_… or cs_…"},
			{Name: "user", Label: "User", Hint: "Their id in your application"},
		},
	}, nil
}

func (c *Console) planLink(ctx context.Context, values url.Values) (plan, error) {
	user := values.Get("user")
	known, err := c.checkUser(ctx, user)
	if err != nil {
		return plan{}, err
	}
	p, err := c.planOverride(ctx, values.Get("id"), store.Override{Link: user})
	if !known {
		p.warn(newUser, user)
	}
	return p, err
}

const newUser = "Pawl has not heard of the user %s. That is normal if they have never paid, but check the spelling."

// checkUser refuses a user's email in the place of their id. It would make a second user, whom the application never asks about.
func (c *Console) checkUser(ctx context.Context, user string) (known bool, _ error) {
	if err := schema.CheckID(user); err != nil {
		return false, fmt.Errorf("the user %w", err)
	}
	meanings, err := c.queries.Identify(ctx, user)
	if err != nil || len(meanings) > 0 && meanings[0].Kind == "user" {
		return true, err
	}
	found, err := people.Search(ctx, c.queries, user, maxPeople)
	for _, person := range found.People {
		if found.ByWholeEmail && !person.Unowned {
			return false, fmt.Errorf("that is the email of the user %s; give their id", person.ID)
		}
	}
	return false, err
}

func (c *Console) protectForm(ctx context.Context, values url.Values) (form, error) {
	f := form{
		Title: "Protect a subscription", Back: pageOf(values.Get("id")),
		Help: "Promises access for some days, even if the subscription is canceled or goes unpaid. Only a full refund or a lost dispute ends it sooner.",
	}
	if values.Has("lift") {
		f.Title = "Remove a protection"
		return f, nil
	}
	now, err := c.queries.GetAccessClock(ctx)
	setDefault(values, "start", now.UTC().Format(time.DateOnly))
	setDefault(values, "days", strconv.Itoa(rules.DefaultProtectionDays))
	f.Fields = []field{{Name: "start", Label: "From", Hint: "A date in UTC, such as 2027-01-31"}, {Name: "days", Label: "Days"}}
	return f, err
}

func (c *Console) planProtection(ctx context.Context, values url.Values) (plan, error) {
	if values.Has("lift") {
		return c.planOverride(ctx, values.Get("id"), store.Override{Unprotect: true})
	}
	start, err := overridecsv.ParseStart(values.Get("start"), "")
	if err != nil {
		return plan{}, fmt.Errorf("the start %q %w", values.Get("start"), err)
	}
	days, err := overridecsv.ParseDays(values.Get("days"))
	if err != nil {
		return plan{}, fmt.Errorf("the days %w", err)
	}
	p, err := c.planOverride(ctx, values.Get("id"), store.Override{Protect: &rules.Protection{Start: start, Days: days}})
	if err != nil {
		return p, err
	}
	return c.warnOfBills(ctx, p, "", values.Get("id"))
}

func (c *Console) planOverride(ctx context.Context, id string, one store.Override) (plan, error) {
	one, err := overridecsv.About(id, one)
	if err != nil {
		return plan{}, fmt.Errorf("%q %w", id, err)
	}
	overrides := []store.Override{one}
	report, err := override.Apply(ctx, c.config.Pool, overrides, true)
	p := plan{Actions: audit.Overrides(one), Changes: changesOf(report.Changes), run: func(ctx context.Context, _ string) (string, error) {
		_, err := override.Apply(ctx, c.config.Pool, overrides, false)
		return "", err
	}}
	if len(report.Unknown) > 0 {
		p.Warnings = append(p.Warnings, fmt.Sprintf("Pawl knows of no subscription or purchase for %s yet. Check the spelling.", id))
	}
	if report.WithoutStart > 0 {
		p.Warnings = append(p.Warnings, "A protection with no start holds no access yet.")
	}
	if report.FloorsLowered > 0 {
		p.Warnings = append(p.Warnings, "This leaves the subscription with less protection than it has now.")
	}
	return p, err
}

// asGift refuses a grant that would take anything away.
func (c *Console) asGift(ctx context.Context, one store.Override) (store.Override, error) {
	gifts, err := override.AsGifts(ctx, c.queries, []store.Override{one})
	if _, clash := errors.AsType[override.ClashError](err); clash || len(gifts.Kept) > 0 {
		return one, errors.New("this would replace a grant that gives more; if that is meant, remove that one first")
	}
	if err != nil {
		return one, err
	}
	return gifts.Overrides[0], nil
}

func (c *Console) grantForm(ctx context.Context, values url.Values) (form, error) {
	f := form{
		Title: "Give a grant", Back: pageOf(values.Get("user")),
		Help: "Gives a plan or an add-on with no payment. It takes nothing away, and stops no bill: for a payer's free month, give a discount.",
	}
	if values.Has("lift") {
		f.Title, f.Help = "Remove a grant", "What they have paid for stays."
		return f, nil
	}
	stored, err := policy.Load(ctx, c.config.Pool)
	if err != nil {
		return f, err
	}
	now, err := c.queries.GetAccessClock(ctx)
	setDefault(values, "until", now.UTC().AddDate(0, 1, 0).Format(time.DateOnly))
	user := field{Name: "user", Label: "User", Hint: "Their id in your application"}
	until := field{Name: "until", Label: "Until", Hint: "A date in UTC, such as 2027-01-31, or never"}
	if values.Has("own") {
		f.Title = "Set their own limits"
		f.Help = "These replace their plan's values, up or down. Add-ons still add. It gives no access, and changes nothing in Stripe."
		f.Fields = append(append([]field{user}, ownTermsFields(stored.Catalog)...), until)
		return f, err
	}
	var plans []option
	for _, list := range [][]rules.Plan{stored.Catalog.Plans, stored.Catalog.AddOns} {
		for _, p := range list {
			plans = append(plans, option{p.Name, cmp.Or(p.Title, p.Name)})
		}
	}
	setDefault(values, "quantity", "1")
	f.Fields = []field{user, {Name: "plan", Label: "Plan or add-on", Options: plans}, until, {Name: "quantity", Label: "Quantity"}}
	return f, err
}

func ownTermsFields(catalog rules.Catalog) []field {
	plans := []option{{"", "Any plan"}}
	for _, p := range catalog.Plans {
		plans = append(plans, option{p.Name, cmp.Or(p.Title, p.Name)})
	}
	return []field{
		{Name: "limits", Label: "Limits", Hint: "Such as tokens=5000, seats=unlimited", Optional: true},
		{Name: "features", Label: "Features", Hint: "Such as sso=true, export=false", Optional: true},
		{Name: "while_plan", Label: "Only while they have", Options: plans},
	}
}

func (c *Console) planGrant(ctx context.Context, values url.Values) (plan, error) {
	user := values.Get("user")
	known, err := c.checkUser(ctx, user)
	if err != nil {
		return plan{}, err
	}
	stored, err := policy.Load(ctx, c.config.Pool)
	if err != nil {
		return plan{}, err
	}
	one, err := overridecsv.GrantText{
		Plan: values.Get("plan"), Until: values.Get("until"), Quantity: values.Get("quantity"), Key: values.Get("lift"), Lift: values.Has("lift"),
		Own: overridecsv.OwnText{Limits: values.Get("limits"), Features: values.Get("features"), WhilePlan: values.Get("while_plan")},
	}.For(user, stored.Catalog)
	if err != nil {
		return plan{}, err
	}
	one, err = c.asGift(ctx, one)
	if err != nil {
		return plan{}, err
	}
	report, err := override.ApplyGrants(ctx, c.config.Pool, []store.Override{one}, true)
	if len(report.Missing) > 0 {
		return plan{}, errors.New("there is no such grant; it may have been removed already")
	}
	p := plan{Actions: audit.Overrides(one), Changes: changesOf(report.Changes), run: func(ctx context.Context, note string) (string, error) {
		if one.Grant != nil {
			one.Grant.Note = note
		}
		_, err := override.ApplyGrants(ctx, c.config.Pool, []store.Override{one}, false)
		return "", err
	}}
	if !known {
		p.warn(newUser, user)
	}
	if report.Ended > 0 {
		p.Warnings = append(p.Warnings, "That end has already passed, so the grant gives nothing.")
	}
	givesAPlan := !values.Has("lift") && !values.Has("own")
	if err != nil || !givesAPlan {
		return p, err
	}
	return c.warnOfBills(ctx, p, user, "")
}
