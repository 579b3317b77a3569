package explain

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/ops/userdata"
)

// A Subscription is a subscription as it is stored, and how its deadline came about.
type Subscription struct {
	ID             string       `json:"id"`
	UserID         string       `json:"user_id"`
	CustomerID     string       `json:"customer_id"`
	Status         string       `json:"status"`
	Kind           rules.Kind   `json:"kind"`
	Plan           string       `json:"plan"`
	AccessUntil    *time.Time   `json:"access_until"`
	Reason         rules.Reason `json:"reason"`
	Since          *time.Time   `json:"since"`
	CancelAt       *time.Time   `json:"cancel_at"`
	ProtectedFrom  *time.Time   `json:"protected_from"`
	ProtectedUntil *time.Time   `json:"protected_until"`
	// Current says that the entitlement describes this one.
	Current bool `json:"current"`
	// Why has a sentence for each step of the rule that has a say.
	Why []string `json:"why"`

	ending ending
}

// A derivation is a subscription with each step of its deadline worked out again.
type derivation struct {
	rules.Derivation
	stored userdata.Subscription
	policy *rules.Policy
}

func (in *inquiry) readSubscriptions(ctx context.Context) error {
	rows, err := in.q.ListCustomers(ctx, in.Report.Customers)
	if err != nil {
		return fmt.Errorf("read customers: %w", err)
	}
	customers := map[string]*rules.Customer{}
	for _, row := range rows {
		if customers[row.ID], err = store.Facts[rules.Customer](row.ID, row.Facts); err != nil {
			return err
		}
	}

	// The one that sets the deadline must not be cut off.
	all := slices.Clone(in.Records.Subscriptions)
	slices.SortStableFunc(all, func(a, b userdata.Subscription) int { return cmp.Compare(b.Until, a.Until) })
	for _, stored := range cut(in, "subscriptions", all, maxSubscriptions) {
		customer := cmp.Or(customers[stored.Customer], &rules.Customer{})
		d := derivation{rules.Derive(in.policy, stored.ID, stored.Facts, stored.Invoices, customer), stored, in.policy}
		s := Subscription{
			ID: stored.ID, UserID: stored.User, CustomerID: stored.Customer, Status: stored.Status, Kind: stored.Kind, Plan: stored.Plan,
			AccessUntil: stored.Until.UTC(), Reason: stored.Reason, ProtectedUntil: stored.Floor.UTC(), Why: d.why(),
			Since: stored.Since.UTC(), CancelAt: stored.CancelAt.UTC(),
			Current: in.Entitlement != nil && in.Entitlement.SubscriptionID != nil && *in.Entitlement.SubscriptionID == stored.ID,
		}
		if protection := stored.Facts.Protection; protection != nil {
			s.ProtectedFrom = protection.Start.UTC()
		}
		s.ending = d.ending()
		in.Report.Subscriptions = append(in.Report.Subscriptions, s)

		if d.Deadline != stored.Deadline {
			in.advise("The stored deadline of %s is %s, but its facts give %s. Unless a change of policy is still being worked through, run `pawl repair --apply`.",
				stored.ID, stored.Until, d.Until)
		}
		if stored.User == "" && d.Heard && d.Kind != rules.KindOtherProduct {
			in.offer(Step{
				Text:   fmt.Sprintf("Pawl looks for the user in %s (`--user-keys`), and %s has %s.", strings.Join(in.policy.UserKeys, " and "), stored.ID, d.metadataKeys(customer)),
				Action: ActionLink, Subject: stored.ID, Command: fmt.Sprintf("`pawl link %s USER` gives them access at once.", stored.ID),
			})
		}
	}
	return nil
}

func (d derivation) why() (why []string) {
	if d.Kind == rules.KindOtherProduct {
		return []string{"The plans file lists none of its prices and has `other_prices: ignore`, so it belongs to another product."}
	}
	if d.Snapshot == nil {
		why = append(why, "Stripe has sent no snapshot of the subscription yet, so its status is not known.")
	}
	if d.Ambiguous {
		why = append(why, "Another snapshot of the same second differs, and nothing shows which came last. With an API key, Pawl asks Stripe.")
	}
	for _, item := range d.Items {
		for _, sentence := range d.whyItem(item) {
			if len(d.Items) > 1 {
				sentence = item.Holds.Plan + ": " + sentence
			}
			why = append(why, sentence)
		}
	}
	return why
}

// whyItem has a sentence for each step of the rule that has a say in one item's deadline.
func (d derivation) whyItem(item rules.Verdict) (why []string) {
	say := func(format string, args ...any) { why = append(why, fmt.Sprintf(format, args...)) }
	steps, leeway := item.Steps, length(d.policy.Leeway)

	if s := d.Snapshot; s != nil {
		newest, until := fmt.Sprintf("The snapshot that counts (%s, %s) says %s", s.Event, s.At, s.Status), steps.Snapshot.Until
		switch reason := steps.Snapshot.Reason; {
		case item.UnpaidSince != 0:
			say("%s, but an invoice went unpaid at %s and was then voided or written off. Grace of %s from then, or the time that was paid for, gives %s.",
				newest, item.UnpaidSince, length(d.policy.Grace), until)
		case reason == rules.ReasonActive || reason == rules.ReasonTrial:
			say("%s, in a period that ends %s. With %s of leeway, that gives %s.", newest, item.PeriodEnd, leeway, until)
		case reason == rules.ReasonGrace:
			say("%s, so there is grace until %s. That is Stripe's next attempt plus %s or, with none planned, the failure plus %s, and never less than was paid for.",
				newest, until, leeway, length(d.policy.Grace))
		case reason == rules.ReasonPayment:
			say("%s, but time that was paid for is kept. With %s of leeway, that gives %s.", newest, leeway, until)
		case reason == rules.ReasonEnded:
			say("%s, so what was paid for ended %s.", newest, until)
		default:
			say("%s, which gives no access.", newest)
		}
	}
	if i := slices.IndexFunc(item.Grants, func(g rules.Grant) bool { return g.Plan != item.Holds.Plan || g.Quantity != item.Holds.Quantity }); i >= 0 {
		say("Stripe shows %d × %s, but what was paid for is %d × %s.", item.Holds.Quantity, item.Holds.Plan, item.Grants[i].Quantity, item.Grants[i].Plan)
	}
	if steps.Payment != steps.Snapshot {
		say("A payment that no snapshot reflects yet carries it to %s.", steps.Payment.Until)
	}
	if steps.Cancellation != steps.Payment {
		say("It is set to cancel, which caps it at %s.", steps.Cancellation.Until)
	}
	switch protection := d.stored.Facts.Protection; {
	case protection == nil, item.Holds.AddOn && d.Kind == rules.KindPlan:
	case d.Floor == 0:
		say("It is marked protected, but the protection has no start yet, so there is no floor.")
	case steps.Clamp != steps.Cancellation:
		say("It is protected for %d days from %s, which raises it to the floor, %s.", protection.Days, protection.Start, d.Floor)
	default:
		say("It is protected for %d days from %s. The floor, %s, is not later, and changes nothing.", protection.Days, protection.Start, d.Floor)
	}
	switch back := item.Reversal; {
	case steps.Revocation == steps.Clamp:
	case steps.Clamp.Reason == rules.ReasonProtected || d.RevokedAt != 0 && back.At < d.Floor:
		say("Then %s, which cuts it to %s. Money going back is the one thing that overrides a protection.", reversal(back), back.At)
	default:
		say("Then %s, which cuts it to %s.", reversal(back), back.At)
	}
	return why
}

// metadataKeys shows where the application may have named the user instead.
func (d derivation) metadataKeys(customer *rules.Customer) string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(customer.Names)), maps.Keys(customer.Own.Metadata))
	if d.Snapshot != nil {
		keys = slices.AppendSeq(keys, maps.Keys(d.Snapshot.Metadata))
	}
	if slices.Sort(keys); len(keys) == 0 {
		return "no metadata at all"
	}
	return "only " + strings.Join(slices.Compact(keys), ", ")
}

// length writes 168h0m0s as 7 days, and 24h0m0s as 24h.
func length(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d > day && d%day == 0:
		return fmt.Sprintf("%d days", d/day)
	case d%time.Hour == 0:
		return fmt.Sprintf("%dh", d/time.Hour)
	}
	return d.String()
}
