package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/ops/explain"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/subscriptions"
)

// This file has what a customer can do on their billing page, for when they ask support to do it.

const atPeriodEnd = "period_end"

// ChangeButtons returns the buttons that change what a subscription has, or whether it goes on.
func (userPage) ChangeButtons(s explain.Subscription) []button {
	resume := button{"Resume", actionURL("resume", "id", s.ID)}
	change := button{"Change plan or add-ons", actionURL("change", "id", s.ID)}
	switch {
	case s.Kind == rules.KindOtherProduct:
		return nil
	case s.Status == rules.StatusPaused:
		return []button{resume}
	case !s.Billed():
		return nil
	case s.CancelAt != nil:
		return []button{change, resume}
	}
	return []button{change, {"Cancel at the period's end", actionURL("cancel-later", "id", s.ID)}}
}

func (c *Console) changeForm(ctx context.Context, values url.Values) (form, error) {
	stored, err := policy.Load(ctx, c.config.Pool)
	if err != nil {
		return form{}, err
	}
	var names []option
	for _, sold := range slices.Concat(stored.Catalog.Plans, stored.Catalog.AddOns) {
		names = append(names, option{sold.Name, titleOf(stored.Catalog, sold.Name)})
	}
	// A subscription that cannot be changed is refused by the preview.
	if s, err := c.ownedSubscription(ctx, values.Get("id")); err == nil {
		setDefault(values, "name", s.Plan)
	}
	return form{
		Title: "Change a subscription",
		Back:  pageOf(values.Get("id")),
		Help:  "Replaces its plan, or sets an add-on. Asking for what it has takes back a scheduled change.",
		Fields: []field{
			{Name: "name", Label: "Plan or add-on", Options: names},
			{Name: "quantity", Label: "Quantity", Hint: "Empty keeps it, and 0 removes an add-on", Optional: true},
			{Name: "price", Label: "Price", Hint: "An id or a lookup key, even a hidden one. Empty keeps their interval", Optional: true},
			{Name: "when", Label: "When", Options: []option{
				{string(subscriptions.BillNow), "Now, and bill the difference now"},
				{string(subscriptions.BillNextInvoice), "Now, and bill the difference on the next invoice"},
				{string(subscriptions.BillNone), "Now, and never bill the difference"},
				{atPeriodEnd, "At the period's end"},
			}},
			{Name: "from", Label: "Difference counted from", Hint: "The preview fills this in, so that its amount is the one that is billed", Optional: true},
		},
	}, nil
}

func itemOf(values url.Values) (subscriptions.Item, error) {
	item := subscriptions.Item{Name: values.Get("name"), Price: values.Get("price"), AllowHidden: true}
	if values.Get("when") == atPeriodEnd {
		item.AtPeriodEnd = true
	} else {
		item.Bill = subscriptions.Bill(values.Get("when"))
	}
	if from, err := time.Parse(time.RFC3339, values.Get("from")); err == nil {
		item.ProrationDate = &from
	}
	if values.Get("quantity") == "" {
		return item, nil
	}
	quantity, err := strconv.ParseInt(values.Get("quantity"), 10, 64)
	if err != nil {
		return item, errors.New("the quantity must be a whole number")
	}
	item.Quantity = &quantity
	return item, nil
}

// previewItem counts from now if the date of an earlier preview can no longer be used.
func (c *Console) previewItem(ctx context.Context, s ownedSubscription, item subscriptions.Item) (subscriptions.Preview, error) {
	preview, err := c.config.Stripe.Changer.PreviewItem(ctx, s.target(), item)
	if problem, ok := errors.AsType[*httpjson.Problem](err); ok && problem.Field == "proration_date" {
		item.ProrationDate = nil
		return c.config.Stripe.Changer.PreviewItem(ctx, s.target(), item)
	}
	return preview, err
}

func (c *Console) planChange(ctx context.Context, values url.Values) (plan, error) {
	s, err := c.ownedSubscription(ctx, values.Get("id"))
	if err != nil {
		return plan{}, err
	}
	item, err := itemOf(values)
	if err != nil {
		return plan{}, err
	}
	preview, err := c.previewItem(ctx, s, item)
	if err != nil {
		return plan{}, err
	}
	// The amount falls by the second, so the confirmation must come back with the preview's date.
	item.ProrationDate = preview.ProrationDate
	values.Set("from", "")
	if preview.ProrationDate != nil {
		values.Set("from", preview.ProrationDate.Format(time.RFC3339))
	}

	p := plan{
		Actions: s.action("change", describeChange(s, item)),
		run: func(ctx context.Context, _ string) (string, error) {
			return "", c.config.Stripe.Changer.SetItem(ctx, s.target(), item)
		},
	}
	p.say("They have %s.", s.terms)
	switch {
	case preview.EffectiveAt != nil:
		p.say("It takes effect on %s, and nothing is charged now.", when(preview.EffectiveAt))
	case preview.Total < 0:
		p.say("Stripe credits %s to their balance.", explain.Money(-preview.Total, preview.Currency))
	case preview.Total > 0:
		p.say("Stripe charges them %s now.", explain.Money(preview.AmountDue, preview.Currency))
	case item.Bill == subscriptions.BillNextInvoice:
		p.say("Nothing is charged now. Any difference goes on their next invoice.")
	default:
		p.say("Nothing is charged or credited for the running period.")
	}
	if preview.DropsSchedule {
		p.warn("This replaces a change that is scheduled.")
	}
	if preview.Resumes {
		p.warn("They have canceled, and this undoes that: the subscription will renew.")
	}
	return p, nil
}

func describeChange(s ownedSubscription, item subscriptions.Item) string {
	what := titleOf(s.policy.Catalog, item.Name)
	if item.Quantity != nil && *item.Quantity == 0 {
		return fmt.Sprintf("Remove %s from %s", what, s.ID)
	}
	if item.Quantity != nil {
		what = fmt.Sprintf("%d × %s", *item.Quantity, what)
	}
	if item.Price != "" {
		what += " at the price " + item.Price
	}
	return fmt.Sprintf("Give %s %s (%s)", s.ID, what, cmp.Or(string(item.Bill), atPeriodEnd))
}

func (c *Console) cancelLaterForm(_ context.Context, values url.Values) (form, error) {
	return form{
		Title: "Cancel at the period's end",
		Back:  pageOf(values.Get("id")),
		Help:  "They keep what they have paid for, and it does not renew. Until then it can be resumed.",
	}, nil
}

func (c *Console) planLaterCancellation(ctx context.Context, values url.Values) (plan, error) {
	s, err := c.ownedSubscription(ctx, values.Get("id"))
	if err != nil {
		return plan{}, err
	}
	if !rules.Billing(s.Status) {
		return plan{}, errors.New("the subscription has no period running")
	}
	p := plan{
		Actions: s.action("cancel", "Cancel "+s.ID+" at its period's end"),
		run: func(ctx context.Context, _ string) (string, error) {
			return "", c.config.Stripe.Changer.Cancel(ctx, s.target(), false)
		},
	}
	p.say("They have %s.", s.terms)
	p.say("It ends on %s, and nothing is refunded.", when(s.PeriodEnd.UTC()))
	return p, nil
}

func (c *Console) resumeForm(_ context.Context, values url.Values) (form, error) {
	return form{
		Title: "Resume a subscription",
		Back:  pageOf(values.Get("id")),
		Help:  "Undoes a cancellation or a pause. An end date that you set in Stripe stays.",
	}, nil
}

func (c *Console) planResumption(ctx context.Context, values url.Values) (plan, error) {
	s, err := c.ownedSubscription(ctx, values.Get("id"))
	if err != nil {
		return plan{}, err
	}
	p := plan{
		Actions: s.action("resume", "Resume "+s.ID),
		run: func(ctx context.Context, _ string) (string, error) {
			if err := c.config.Stripe.Changer.Resume(ctx, s.target()); err != nil {
				return "", err
			}
			after, err := c.ownedSubscription(ctx, s.ID)
			if err != nil {
				return "", err
			}
			return "They have " + after.terms.String(), nil
		},
	}
	if s.Status == rules.StatusPaused {
		p.say("Stripe charges them now for a new period of %s.", titleOf(s.policy.Catalog, s.Plan))
		return p, nil
	}
	p.say("They have %s.", s.terms)
	p.say("If they canceled it, it renews again. Nothing is charged now.")
	return p, nil
}
