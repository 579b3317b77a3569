package stripesim

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

type wireProduct struct {
	ID       string `json:"id"`
	Object   string `json:"object"`
	Name     string `json:"name"`
	Active   bool   `json:"active"`
	Livemode bool   `json:"livemode"`
}

type wireRecurring struct {
	Interval      Interval `json:"interval"`
	IntervalCount int      `json:"interval_count"`
	UsageType     string   `json:"usage_type"`
}

type wirePrice struct {
	ID         string         `json:"id"`
	Object     string         `json:"object"`
	Active     bool           `json:"active"`
	Created    stamp          `json:"created"`
	Currency   string         `json:"currency"`
	Livemode   bool           `json:"livemode"`
	LookupKey  text           `json:"lookup_key"`
	Product    any            `json:"product"`
	Recurring  *wireRecurring `json:"recurring"`
	Type       string         `json:"type"`
	UnitAmount int64          `json:"unit_amount"`
	Rest       jsontext.Value `json:",embed"`
}

func (p Price) wire(v view) any {
	w := wirePrice{
		ID: p.ID, Object: "price", Active: !p.Archived, Created: stampOf(p.Created), Currency: currency, Livemode: v.live,
		LookupKey: text(p.LookupKey), Product: v.link("product", p.Product),
		Type: p.kind(), UnitAmount: p.Amount, Rest: v.rest(restOfPrice),
	}
	if p.Interval != OneTime {
		w.Recurring = &wireRecurring{p.Interval, 1, "licensed"}
	}
	return w
}

func (p Price) kind() string {
	if p.Interval == OneTime {
		return "one_time"
	}
	return "recurring"
}

// wirePlan is the older view of a price, which Stripe still sends beside it.
type wirePlan struct {
	ID       string         `json:"id"`
	Object   string         `json:"object"`
	Amount   int64          `json:"amount"`
	Currency string         `json:"currency"`
	Interval Interval       `json:"interval"`
	Product  any            `json:"product"`
	Rest     jsontext.Value `json:",embed"`
}

func (v view) plan(p Price) *wirePlan {
	v, asked := v.into("plan")
	if !v.fullSize && !asked {
		return nil
	}
	return &wirePlan{
		ID: p.ID, Object: "plan", Amount: p.Amount, Currency: currency, Interval: p.Interval,
		Product: v.link("product", p.Product), Rest: v.rest(restOfPlan),
	}
}

type wireItem struct {
	ID           string         `json:"id"`
	Object       string         `json:"object"`
	Created      stamp          `json:"created"`
	PeriodEnd    stamp          `json:"current_period_end,omitzero"`
	PeriodStart  stamp          `json:"current_period_start,omitzero"`
	Plan         *wirePlan      `json:"plan,omitzero"`
	Price        any            `json:"price"`
	Quantity     int64          `json:"quantity"`
	Subscription string         `json:"subscription"`
	Rest         jsontext.Value `json:",embed"`
}

func (s Subscription) wireItem(v view, item Item) any {
	ofPrice, _ := v.into("price")
	return wireItem{
		ID: item.ID, Object: "subscription_item", Created: stampOf(item.Created),
		PeriodEnd: when(v.shape == Basil, stampOf(item.PeriodEnd)), PeriodStart: when(v.shape == Basil, stampOf(item.PeriodStart)),
		Plan: v.plan(item.Price), Price: item.Price.wire(ofPrice), Quantity: item.Quantity, Subscription: s.ID, Rest: v.rest(restOfItem),
	}
}

func (s Subscription) wireItems(v view) *wireList {
	return embedded(v, "items", "/v1/subscription_items?subscription="+s.ID, s.Items, s.wireItem)
}

type wirePause struct {
	Behavior  string `json:"behavior"`
	ResumesAt stamp  `json:"resumes_at"`
}

func (s Subscription) wirePause() *wirePause {
	return when(s.CollectionPaused, &wirePause{Behavior: "void"})
}

type wireCancellation struct {
	Comment  text `json:"comment"`
	Feedback text `json:"feedback"`
	Reason   text `json:"reason"`
}

type wirePendingUpdate struct {
	ExpiresAt stamp `json:"expires_at"`
	Items     []any `json:"subscription_items"`
}

func (s Subscription) wirePendingUpdate(v view) *wirePendingUpdate {
	if s.PendingUpdate.Invoice == "" {
		return nil
	}
	v, _ = v.into("pending_update")
	w := &wirePendingUpdate{ExpiresAt: stampOf(s.PendingUpdate.ExpiresAt)}
	for _, item := range s.PendingUpdate.Items {
		w.Items = append(w.Items, s.wireItem(v, item))
	}
	return w
}

type wireBillingMode struct {
	Type string `json:"type"`
}

type wireSubscription struct {
	ID                string             `json:"id"`
	Object            string             `json:"object"`
	Anchor            stamp              `json:"billing_cycle_anchor"`
	BillingMode       *wireBillingMode   `json:"billing_mode,omitzero"`
	CancelAt          stamp              `json:"cancel_at"`
	CancelAtPeriodEnd bool               `json:"cancel_at_period_end"`
	CanceledAt        stamp              `json:"canceled_at"`
	Cancellation      wireCancellation   `json:"cancellation_details"`
	Created           stamp              `json:"created"`
	PeriodEnd         stamp              `json:"current_period_end,omitzero"`
	PeriodStart       stamp              `json:"current_period_start,omitzero"`
	Currency          string             `json:"currency"`
	Customer          any                `json:"customer"`
	EndedAt           stamp              `json:"ended_at"`
	Items             *wireList          `json:"items"`
	LatestInvoice     any                `json:"latest_invoice"`
	Livemode          bool               `json:"livemode"`
	Metadata          Metadata           `json:"metadata"`
	PauseCollection   *wirePause         `json:"pause_collection"`
	PendingUpdate     *wirePendingUpdate `json:"pending_update"`
	Rest              jsontext.Value     `json:",embed"`
	Plan              *wirePlan          `json:"plan,omitzero"`
	Quantity          int64              `json:"quantity,omitzero"`
	Schedule          text               `json:"schedule"`
	StartDate         stamp              `json:"start_date"`
	Status            Status             `json:"status"`
	TestClock         text               `json:"test_clock,omitzero"`
	TrialEnd          stamp              `json:"trial_end"`
	TrialStart        stamp              `json:"trial_start"`
}

func (s Subscription) wire(v view) any {
	old, single := v.shape == BeforeBasil, len(s.Items) == 1
	return wireSubscription{
		ID: s.ID, Object: "subscription", Anchor: stampOf(s.Anchor), CancelAt: stampOf(s.CancelAt), CancelAtPeriodEnd: s.CancelAtPeriodEnd,
		CanceledAt: stampOf(s.CanceledAt), Cancellation: wireCancellation{Reason: text(s.CancelReason)}, Created: stampOf(s.Created),
		PeriodEnd: when(old, stampOf(s.PeriodEnd)), PeriodStart: when(old, stampOf(s.PeriodStart)),
		Customer: v.link("customer", s.Customer), EndedAt: stampOf(s.EndedAt), Items: s.wireItems(v),
		LatestInvoice: v.link("latest_invoice", s.LatestInvoice), Livemode: v.live, Metadata: s.Metadata,
		PauseCollection: s.wirePause(), PendingUpdate: s.wirePendingUpdate(v), Rest: v.rest(restOfSubscription),
		Plan: when(single, v.plan(s.Items[0].Price)), Quantity: when(single, s.Items[0].Quantity),
		BillingMode: when(!old, &wireBillingMode{cmp.Or(when(s.Flexible, "flexible"), "classic")}), Currency: currency, Schedule: text(s.Schedule.ID),
		StartDate: stampOf(s.Created), Status: s.Status, TestClock: when[text](s.TestClock, "clock_simulated"),
		TrialEnd: stampOf(s.TrialEnd), TrialStart: when(!s.TrialEnd.IsZero(), stampOf(s.Created)),
	}
}

// wireSubscriptionChanges is previous_attributes. A nil field did not change.
type wireSubscriptionChanges struct {
	Anchor            *stamp                   `json:"billing_cycle_anchor,omitzero"`
	CancelAt          *stamp                   `json:"cancel_at,omitzero"`
	CancelAtPeriodEnd *bool                    `json:"cancel_at_period_end,omitzero"`
	CanceledAt        *stamp                   `json:"canceled_at,omitzero"`
	Cancellation      *wireCancellationChanges `json:"cancellation_details,omitzero"`
	PeriodEnd         *stamp                   `json:"current_period_end,omitzero"`
	PeriodStart       *stamp                   `json:"current_period_start,omitzero"`
	EndedAt           *stamp                   `json:"ended_at,omitzero"`
	Items             *wireOldItems            `json:"items,omitzero"`
	LatestInvoice     *text                    `json:"latest_invoice,omitzero"`
	Metadata          *map[string]text         `json:"metadata,omitzero"`
	PauseCollection   **wirePause              `json:"pause_collection,omitzero"`
	PendingUpdate     **wirePendingUpdate      `json:"pending_update,omitzero"`
	Plan              *wirePlanChanges         `json:"plan,omitzero"`
	Quantity          *int64                   `json:"quantity,omitzero"`
	Schedule          *text                    `json:"schedule,omitzero"`
	Status            *Status                  `json:"status,omitzero"`
}

type wireCancellationChanges struct {
	Reason text `json:"reason"`
}

// wireOldItems holds the whole array, as Stripe gives any array of which a part changed.
type wireOldItems struct {
	Data []any `json:"data"`
}

type wirePlanChanges struct {
	ID       string    `json:"id"`
	Amount   *int64    `json:"amount,omitzero"`
	Interval *Interval `json:"interval,omitzero"`
	Product  *string   `json:"product,omitzero"`
}

func (v view) subscriptionChanges(before, after Subscription) wireSubscriptionChanges {
	w := wireSubscriptionChanges{
		Anchor:            was(stampOf(before.Anchor), stampOf(after.Anchor)),
		CancelAt:          was(stampOf(before.CancelAt), stampOf(after.CancelAt)),
		CancelAtPeriodEnd: was(before.CancelAtPeriodEnd, after.CancelAtPeriodEnd),
		CanceledAt:        was(stampOf(before.CanceledAt), stampOf(after.CanceledAt)),
		Cancellation:      when(before.CancelReason != after.CancelReason, &wireCancellationChanges{text(before.CancelReason)}),
		EndedAt:           was(stampOf(before.EndedAt), stampOf(after.EndedAt)),
		LatestInvoice:     was(text(before.LatestInvoice), text(after.LatestInvoice)),
		Metadata:          metadataChanges(before.Metadata, after.Metadata),
		PauseCollection:   when(before.CollectionPaused != after.CollectionPaused, new(before.wirePause())),
		Schedule:          was(text(before.Schedule.ID), text(after.Schedule.ID)),
		Status:            was(before.Status, after.Status),
	}
	if before.PendingUpdate.Invoice != after.PendingUpdate.Invoice {
		w.PendingUpdate = new(before.wirePendingUpdate(v))
	}
	if v.shape == BeforeBasil {
		w.PeriodStart = was(stampOf(before.PeriodStart), stampOf(after.PeriodStart))
		w.PeriodEnd = was(stampOf(before.PeriodEnd), stampOf(after.PeriodEnd))
	}
	if !slices.EqualFunc(before.Items, after.Items, Item.sameTerms) || v.shape == Basil && !slices.Equal(before.Items, after.Items) {
		w.Items = &wireOldItems{Data: before.wireItems(v).Data}
	}
	if len(before.Items) == 1 && len(after.Items) == 1 {
		w.Quantity = was(before.Items[0].Quantity, after.Items[0].Quantity)
		if old, price := before.Items[0].Price, after.Items[0].Price; v.fullSize && old != price {
			w.Plan = &wirePlanChanges{old.ID, was(old.Amount, price.Amount), was(old.Interval, price.Interval), was(old.Product, price.Product)}
		}
	}
	return w
}

func (s Subscription) identity() (id, kind, collection string) {
	return s.ID, "subscription", "subscriptions"
}
