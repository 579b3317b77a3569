package stripesim

import (
	"cmp"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

type wireItem struct {
	ID           string         `json:"id"`
	Object       string         `json:"object"`
	Created      stamp          `json:"created"`
	PeriodEnd    stamp          `json:"current_period_end,omitzero"`
	PeriodStart  stamp          `json:"current_period_start,omitzero"`
	Plan         *wirePlan      `json:"plan,omitzero"`
	Price        any            `json:"price"`
	Quantity     int64          `json:"quantity,omitzero"`
	TaxRates     []any          `json:"tax_rates"`
	Subscription string         `json:"subscription"`
	Rest         jsontext.Value `json:",embed"`
}

func (s Subscription) wireItem(v view, item Item) any {
	ofPrice, _ := v.into("price")
	return wireItem{
		ID: item.ID, Object: "subscription_item", Created: stampOf(item.Created),
		PeriodEnd: when(v.shape == Basil, stampOf(item.PeriodEnd)), PeriodStart: when(v.shape == Basil, stampOf(item.PeriodStart)),
		Plan: v.plan(item.Price), Price: item.Price.wire(ofPrice), Quantity: item.Quantity, Subscription: s.ID, Rest: v.rest(restOfItem),
		TaxRates: wireTaxRates(v, item.TaxRates),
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

type wireStatusDetails struct {
	Paused struct {
		Subscription struct {
			Type PauseReason `json:"type"`
		} `json:"subscription"`
		At   stamp  `json:"transitioned_at"`
		Type string `json:"type"`
	} `json:"paused"`
}

func (s Subscription) wireStatusDetails(v view) *wireStatusDetails {
	if s.Status != Paused || v.shape == BeforeBasil {
		return nil
	}
	var w wireStatusDetails
	w.Paused.Subscription.Type = cmp.Or(s.PauseReason, TrialEndWithoutCard)
	w.Paused.At = stampOf(s.PausedAt)
	w.Paused.Type = "subscription"
	return &w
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
	Collection        string             `json:"collection_method"`
	DaysUntilDue      *int               `json:"days_until_due"`
	TaxRates          []any              `json:"default_tax_rates"`
	Discount          any                `json:"discount,omitzero"`
	Discounts         []any              `json:"discounts"`
	Presentment       *wirePresentment   `json:"presentment_details,omitzero"`
	StatusDetails     *wireStatusDetails `json:"status_details,omitzero"`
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
	Schedule          any                `json:"schedule"`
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
		BillingMode: when(!old, &wireBillingMode{cmp.Or(when(s.Flexible, "flexible"), "classic")}), Currency: currencyOf(s.Currency), Schedule: v.link("schedule", s.Schedule.ID),
		Collection: collectionMethod(s.DaysUntilDue), DaysUntilDue: orNull(s.DaysUntilDue), TaxRates: wireTaxRates(v, s.TaxRates),
		Discount: when(old && s.Discount.ID != "", s.Discount.wire(v)), Discounts: s.Discount.wireList(v),
		Presentment: s.Presentment.wire(0), StatusDetails: s.wireStatusDetails(v),
		StartDate: stampOf(s.Created), Status: s.Status, TestClock: when(s.TestClock, text(cmp.Or(s.Clock, "clock_simulated"))),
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
	Discounts         *[]string                `json:"discounts,omitzero"`
	TrialEnd          *stamp                   `json:"trial_end,omitzero"`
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
		Discounts:         when(before.Discount.ID != after.Discount.ID, new(before.Discount.ids())),
		TrialEnd:          was(stampOf(before.TrialEnd), stampOf(after.TrialEnd)),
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
	if !slices.EqualFunc(before.Items, after.Items, Item.sameBill) || v.shape == Basil && !slices.EqualFunc(before.Items, after.Items, Item.samePeriod) {
		w.Items = &wireOldItems{Data: before.wireItems(v).Data}
	}
	if len(before.Items) == 1 && len(after.Items) == 1 {
		w.Quantity = was(before.Items[0].Quantity, after.Items[0].Quantity)
		if old, price := before.Items[0].Price, after.Items[0].Price; v.fullSize && old.ID != price.ID {
			w.Plan = &wirePlanChanges{old.ID, was(old.Amount, price.Amount), was(old.Interval, price.Interval), was(old.Product, price.Product)}
		}
	}
	return w
}

func (s Subscription) identity() (id, kind, collection string) {
	return s.ID, "subscription", "subscriptions"
}
