package schema

import (
	"cmp"
	"errors"
	"fmt"
	"maps"

	"github.com/go-json-experiment/json/jsontext"
)

// A Subscription is a snapshot of a Stripe subscription. Its JSON form is how
// Pawl stores it, not how Stripe sends it.
type Subscription struct {
	ID       string `json:"-"`
	Customer string `json:"customer,omitzero"`
	Status   string `json:"status"`
	Created  Time   `json:"created,omitzero"`
	Items    []Item `json:"items,omitempty"`
	// Cut reports that Stripe left items out.
	Cut bool `json:"cut,omitzero"`
	// PeriodStart and PeriodEnd are those of the item that ends last.
	PeriodStart       Time `json:"period_start,omitzero"`
	PeriodEnd         Time `json:"period_end,omitzero"`
	TrialEnd          Time `json:"trial_end,omitzero"`
	CancelAt          Time `json:"cancel_at,omitzero"`
	CancelAtPeriodEnd bool `json:"cancel_at_period_end,omitzero"`
	EndedAt           Time `json:"ended_at,omitzero"`
	// CancelReason is cancellation_details.reason, such as "payment_failed".
	CancelReason string `json:"cancel_reason,omitzero"`
	// PauseReason says why the status is paused, such as "pause_requested".
	PauseReason string `json:"pause_reason,omitzero"`
	// BillingAnchor is billing_cycle_anchor, which sets the day of the month on which periods begin.
	BillingAnchor Time `json:"billing_anchor,omitzero"`
	// PendingInvoice is the invoice of a pending update: a change that takes effect only if that is paid.
	// The update gives the subscription PendingItems, and is dropped at PendingUntil.
	PendingInvoice string `json:"pending_invoice,omitzero"`
	PendingItems   []Item `json:"pending_items,omitempty"`
	PendingUntil   Time   `json:"pending_until,omitzero"`
	// Schedule is the id of the subscription schedule that manages it, if any.
	Schedule string `json:"schedule,omitzero"`
	Currency string `json:"currency,omitzero"`
	// PauseBehavior and PauseResumesAt are the fields of pause_collection.
	PauseBehavior  string   `json:"pause_behavior,omitzero"`
	PauseResumesAt Time     `json:"pause_resumes_at,omitzero"`
	Metadata       Metadata `json:"metadata,omitempty"`
	// Pricing is nil in a snapshot that a version without it stored.
	Pricing *Pricing `json:"pricing,omitzero"`
	// Discounts holds, by id, the terms of those of its discounts that Stripe spelled out.
	Discounts map[string]Discount `json:"-"`
}

// PausedForFailedPayment reports whether Stripe paused the subscription because a payment failed, and not on request.
func (s *Subscription) PausedForFailedPayment() bool {
	return s.Status == "paused" && (s.PauseReason == "first_payment_failure" || s.PauseReason == "final_payment_failure")
}

// PeriodEndOf returns when the period of one of the subscription's items ends.
func (s *Subscription) PeriodEndOf(item Item) Time { return cmp.Or(item.PeriodEnd, s.PeriodEnd) }

// EarliestPeriodStart returns when the longest-running of the items' periods began.
func (s *Subscription) EarliestPeriodStart() Time {
	start := s.PeriodStart
	for _, item := range s.Items {
		start = min(start, cmp.Or(item.PeriodStart, start))
	}
	return start
}

// An Item is a price on a subscription or an invoice.
type Item struct {
	// ID is the subscription item's id, if Stripe names one.
	ID        string `json:"id,omitzero"`
	Price     string `json:"price"`
	LookupKey string `json:"lookup_key,omitzero"`
	Product   string `json:"product,omitzero"`
	Interval  string `json:"interval,omitzero"`
	Quantity  int64  `json:"quantity,omitzero"`
	// ZeroQuantity tells a quantity of zero from none at all, as a metered price has.
	ZeroQuantity bool `json:"zero_quantity,omitzero"`
	// On a subscription, PeriodStart and PeriodEnd are set only if they differ from the subscription's.
	PeriodStart Time `json:"period_start,omitzero"`
	PeriodEnd   Time `json:"period_end,omitzero"`

	// The rest is kept only of a subscription's own items. IntervalCount is zero for a single interval.
	IntervalCount int64 `json:"interval_count,omitzero"`
	// PerUnit reports that each unit costs UnitAmount, before discounts and tax. Otherwise the cost is not known.
	PerUnit    bool  `json:"per_unit,omitzero"`
	UnitAmount int64 `json:"unit_amount,omitzero"`
}

// Metered reports whether the item has no quantity, because it is billed by use.
func (i Item) Metered() bool { return i.Quantity == 0 && !i.ZeroQuantity }

func (i *Item) setQuantity(quantity *int64) {
	if quantity != nil {
		i.Quantity = *quantity
		i.ZeroQuantity = *quantity == 0
	}
}

type wireSubscription struct {
	ID       ref            `json:"id"`
	Customer ref            `json:"customer"`
	Status   string         `json:"status"`
	Created  Time           `json:"created"`
	Start    Time           `json:"start"` // before there was created
	Items    list[wireItem] `json:"items"`
	// The oldest versions have no items, and those before basil keep the period here.
	Plan        wirePrice `json:"plan"`
	Quantity    int64     `json:"quantity"`
	PeriodStart Time      `json:"current_period_start"`
	PeriodEnd   Time      `json:"current_period_end"`

	TrialEnd          Time               `json:"trial_end"`
	CancelAt          Time               `json:"cancel_at"`
	CancelAtPeriodEnd bool               `json:"cancel_at_period_end"`
	EndedAt           Time               `json:"ended_at"`
	BillingAnchor     Time               `json:"billing_cycle_anchor"`
	LatestInvoice     ref                `json:"latest_invoice"`
	PendingUpdate     *wirePendingUpdate `json:"pending_update"`
	Schedule          ref                `json:"schedule"`
	Currency          shownText          `json:"currency"`
	Cancellation      struct {
		Reason string `json:"reason"`
	} `json:"cancellation_details"`
	StatusDetails struct {
		Paused struct {
			Subscription struct {
				Type string `json:"type"`
			} `json:"subscription"`
		} `json:"paused"`
	} `json:"status_details"`
	Pause struct {
		Behavior  string `json:"behavior"`
		ResumesAt Time   `json:"resumes_at"`
	} `json:"pause_collection"`
	Metadata wireMetadata `json:"metadata"`

	Discount     wireDiscounts   `json:"discount"` // before basil
	Discounts    wireDiscounts   `json:"discounts"`
	AutomaticTax taxApplies      `json:"automatic_tax"`
	TaxRates     taxApplies      `json:"default_tax_rates"`
	TaxPercent   taxApplies      `json:"tax_percent"` // before there were tax rates
	Presentment  wirePresentment `json:"presentment_details"`
}

type wirePendingUpdate struct {
	ExpiresAt Time       `json:"expires_at"`
	Items     []wireItem `json:"subscription_items"`
}

type wireItem struct {
	ID          ref           `json:"id"`
	Price       wirePrice     `json:"price"`
	Plan        wirePrice     `json:"plan"`
	Quantity    *int64        `json:"quantity"`
	PeriodStart Time          `json:"current_period_start"`
	PeriodEnd   Time          `json:"current_period_end"`
	Discounts   wireDiscounts `json:"discounts"`
	TaxRates    taxApplies    `json:"tax_rates"`
}

// decodeSubscription returns the subscription and, if the event has
// previous_attributes, what it was before.
func decodeSubscription(raw, previous jsontext.Value) (now, before *Subscription, err error) {
	var wire wireSubscription
	if err := unmarshal(raw, &wire); err != nil {
		return nil, nil, err
	}
	now = wire.narrow()
	switch {
	case now.ID == "":
		return nil, nil, errors.New("id is missing")
	case now.Status == "":
		return nil, nil, errors.New("status is missing")
	case now.PeriodEnd == 0 && (now.Status == "active" || now.Status == "trialing"):
		return nil, nil, fmt.Errorf("it is %s but has no current_period_end, on itself or on an item", now.Status)
	}
	if previous.Kind() == '{' {
		before = wire.before(previous)
	}
	return now, before, nil
}

// before lays previous_attributes over a copy of the subscription. They only
// settle ties, so if they are unreadable the snapshot does without them.
func (w wireSubscription) before(previous []byte) *Subscription {
	old := w
	old.Items.Data = nil
	old.Metadata = maps.Clone(w.Metadata)
	if unmarshal(previous, &old) != nil {
		return nil
	}
	if old.Items.Data == nil && len(w.Items.Data) > 0 {
		old.Items.Data = make([]wireItem, len(w.Items.Data))
		if old.Plan.ID != w.Plan.ID {
			old.Items.Data[0].Plan = old.Plan
		}
		if old.Quantity != w.Quantity && old.Quantity != 0 {
			old.Items.Data[0].Quantity = &old.Quantity
		}
	}
	// What an old item does not mention has not changed.
	for i := range min(len(old.Items.Data), len(w.Items.Data)) {
		item := &old.Items.Data[i]
		now := w.Items.Data[i]
		if item.Price.ID == "" && item.Plan.ID == "" {
			item.Price = now.Price
			item.Plan = now.Plan
		}
		item.Quantity = cmp.Or(item.Quantity, now.Quantity)
		item.PeriodStart = cmp.Or(item.PeriodStart, now.PeriodStart)
		item.PeriodEnd = cmp.Or(item.PeriodEnd, now.PeriodEnd)
	}
	return old.narrow()
}

func (w wireSubscription) narrow() *Subscription {
	s := &Subscription{
		ID:                string(w.ID),
		Customer:          string(w.Customer),
		Status:            label(w.Status),
		Created:           cmp.Or(w.Created, w.Start),
		Cut:               w.Items.HasMore,
		PeriodStart:       w.PeriodStart,
		PeriodEnd:         w.PeriodEnd,
		TrialEnd:          w.TrialEnd,
		CancelAt:          w.CancelAt,
		CancelAtPeriodEnd: w.CancelAtPeriodEnd,
		EndedAt:           w.EndedAt,
		CancelReason:      label(w.Cancellation.Reason),
		PauseReason:       label(w.StatusDetails.Paused.Subscription.Type),
		BillingAnchor:     w.BillingAnchor,
		PauseBehavior:     label(w.Pause.Behavior),
		PauseResumesAt:    w.Pause.ResumesAt,
		Metadata:          Metadata(w.Metadata),
	}
	s.Pricing, s.Discounts = w.pricing()
	if w.PendingUpdate != nil {
		s.PendingInvoice = string(w.LatestInvoice)
		s.PendingItems = orderedItems(w.PendingUpdate.Items)
		s.PendingUntil = w.PendingUpdate.ExpiresAt
	}
	currency := w.Currency
	if len(w.Items.Data) > 0 { // Older versions show it only on the prices.
		currency = cmp.Or(currency, w.Items.Data[0].Price.Currency)
	}
	s.Currency = string(currency)
	s.Schedule = string(w.Schedule)
	items := w.itemsWithPeriods()
	for _, item := range items {
		endsLast := cmp.Or(cmp.Compare(item.PeriodEnd, s.PeriodEnd), cmp.Compare(item.PeriodStart, s.PeriodStart)) > 0
		if endsLast {
			s.PeriodStart = cmp.Or(item.PeriodStart, w.PeriodStart)
			s.PeriodEnd = item.PeriodEnd
		}
	}
	for _, item := range items {
		priced := priceOf(item.Price, item.Plan)
		if priced.Price == "" {
			continue
		}
		priced.ID = string(item.ID)
		priced.setQuantity(item.Quantity)
		priced.setCost(item.Price, item.Plan, currency)
		ownStart := item.PeriodStart != 0 && item.PeriodStart != s.PeriodStart
		ownPeriod := ownStart || item.PeriodEnd != s.PeriodEnd
		if item.PeriodEnd != 0 && ownPeriod {
			priced.PeriodStart = item.PeriodStart
			priced.PeriodEnd = item.PeriodEnd
		}
		s.Items = append(s.Items, priced)
	}
	if len(s.Items) == 0 && w.Plan.ID != "" {
		s.Items = []Item{priceOf(w.Plan, w.Plan)}
		s.Items[0].Quantity = w.Quantity
	}
	return s
}

// orderedItems reads the prices and quantities of an order: a session, a phase or a pending update.
func orderedItems(wire []wireItem) (items []Item) {
	for _, item := range wire {
		if priced := priceOf(item.Price, item.Plan); priced.Price != "" {
			priced.setQuantity(item.Quantity)
			items = append(items, priced)
		}
	}
	return items
}
