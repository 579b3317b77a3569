package stripesim

import "cmp"

type wirePhaseDates struct {
	End   stamp `json:"end_date"`
	Start stamp `json:"start_date"`
}

type wirePhase struct {
	Dates     wirePhaseDates      `json:",embed"`
	Anchor    text                `json:"billing_cycle_anchor"`
	TaxRates  []any               `json:"default_tax_rates"`
	Discounts []wirePhaseDiscount `json:"discounts"`
	Items     []wirePhaseItem     `json:"items"`
	Proration string              `json:"proration_behavior"`
	TrialEnd  stamp               `json:"trial_end"`
}

type wirePhaseDiscount struct {
	Coupon        text `json:"coupon"`
	Discount      text `json:"discount"`
	PromotionCode text `json:"promotion_code"`
}

type wirePhaseItem struct {
	Price    string `json:"price"`
	Quantity int64  `json:"quantity,omitzero"`
	TaxRates []any  `json:"tax_rates"`
}

func (p Phase) dates() wirePhaseDates { return wirePhaseDates{stampOf(p.End), stampOf(p.Start)} }

func (p Phase) wire(v view) wirePhase {
	w := wirePhase{
		Dates: p.dates(), Anchor: when[text](p.Restart, "phase_start"), TaxRates: wireTaxRates(v, p.TaxRates),
		Proration: p.Proration.String(), TrialEnd: stampOf(p.TrialEnd),
	}
	if d := p.Discount; d.ID != "" {
		w.Discounts = []wirePhaseDiscount{{text(d.Coupon.ID), text(d.ID), text(d.PromotionCode)}}
	}
	for _, item := range p.Items {
		w.Items = append(w.Items, wirePhaseItem{item.Price.ID, item.Quantity, wireTaxRates(v, item.TaxRates)})
	}
	return w
}

type wireSchedule struct {
	ID           string          `json:"id"`
	Object       string          `json:"object"`
	CurrentPhase *wirePhaseDates `json:"current_phase"`
	Customer     string          `json:"customer"`
	EndBehavior  string          `json:"end_behavior"`
	Livemode     bool            `json:"livemode"`
	Metadata     Metadata        `json:"metadata"`
	Phases       []wirePhase     `json:"phases"`
	Released     text            `json:"released_subscription"`
	Status       string          `json:"status"`
	Subscription text            `json:"subscription"`
}

func (s Schedule) wire(v view) any {
	released := s.Status == "released"
	w := wireSchedule{
		ID: s.ID, Object: "subscription_schedule", CurrentPhase: when(s.Status == "active", new(s.phase().dates())), Customer: s.Customer,
		EndBehavior: cmp.Or(when(s.Cancels, "cancel"), "release"), Livemode: v.live, Metadata: s.Metadata, Status: s.Status,
		Released: when(released, text(s.Subscription)), Subscription: when(!released, text(s.Subscription)),
	}
	for _, phase := range s.Phases {
		w.Phases = append(w.Phases, phase.wire(v))
	}
	return w
}

func (s Schedule) identity() (id, kind, collection string) {
	return s.ID, "subscription_schedule", "subscription_schedules"
}
