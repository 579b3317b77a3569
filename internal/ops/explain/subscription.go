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
	"github.com/pawl/pawl/schema"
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
	// Live says that it is paid for or on trial, and not revoked.
	Live bool `json:"live"`
	// Revenue is zero unless it is being paid for.
	rules.Revenue
	// Current says that the entitlement describes this one.
	Current bool `json:"current"`
	// Scheduled is nil unless its items are set to change.
	Scheduled *ScheduledChange `json:"scheduled_change,omitzero"`
	// Why has a sentence for each of its grants, and for what ends them.
	Why []string `json:"why"`

	ending  ending
	rulings []rules.Ruling
	// owes says that an invoice of it has failed or fallen due, and can still be paid.
	owes bool
	// uncollected says that the collection of its payments is paused.
	uncollected bool
}

// Billed reports whether Stripe goes on making invoices for it.
func (s Subscription) Billed() bool { return rules.Billing(s.Status) }

// A ScheduledChange is what a subscription will have from a time on. An item reads as "5 × Team".
type ScheduledChange struct {
	At    *time.Time `json:"at"`
	Items []string   `json:"items"`
}

// A derivation is a stored subscription with the rules' verdict on it.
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
			Since: stored.Since.UTC(), CancelAt: stored.CancelAt.UTC(), Live: stored.Live, Revenue: d.Revenue,
			Current: in.Entitlement != nil && in.Entitlement.SubscriptionID != nil && *in.Entitlement.SubscriptionID == stored.ID,
		}
		if protection := stored.Facts.Protection; protection != nil {
			s.ProtectedFrom = protection.Start.UTC()
		}
		s.Scheduled = d.scheduledChange(schema.TimeOf(&in.At))
		s.owes = d.owes(schema.TimeOf(&in.At))
		s.uncollected = d.PauseBehavior != ""
		s.ending = d.ending(s.owes)
		for _, item := range d.Items {
			s.rulings = append(s.rulings, item.Rulings...)
		}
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

func (d derivation) scheduledChange(now schema.Time) *ScheduledChange {
	derived := store.Derived{Derivation: d.Derivation, Facts: d.stored.Facts}
	phase := derived.NextChange(now)
	if phase == nil || rules.Final(d.Status) {
		return nil
	}
	change := &ScheduledChange{At: phase.Start.UTC()}
	for _, item := range phase.Items {
		plan, _ := d.policy.Sold(item)
		name := cmp.Or(plan.Title, plan.Name, item.Price)
		if item.Quantity > 1 {
			name = fmt.Sprintf("%d × %s", item.Quantity, name)
		}
		change.Items = append(change.Items, name)
	}
	return change
}

func (d derivation) owes(now schema.Time) bool {
	if d.Status == rules.StatusPastDue || d.Status == rules.StatusUnpaid {
		return !d.Live && d.Decisive.Last.Ending != rules.EndingVoided
	}
	return d.Status == rules.StatusActive && slices.ContainsFunc(d.stored.Invoices, func(invoice *rules.Invoice) bool {
		return invoice.State == schema.InvoiceOpen && invoice.Owed(now) && !slices.Contains(d.stored.Facts.Proposals, invoice.ID)
	})
}

// metadataKeys shows where the application may have named the user instead.
func (d derivation) metadataKeys(customer *rules.Customer) string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(customer.Names)), maps.Keys(customer.Own.Metadata))
	if d.Snapshot != nil {
		keys = slices.AppendSeq(keys, maps.Keys(d.Snapshot.Metadata))
	}
	if len(keys) == 0 {
		return "no metadata at all"
	}
	slices.Sort(keys)
	return "only " + strings.Join(slices.Compact(keys), ", ")
}
