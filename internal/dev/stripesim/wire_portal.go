package stripesim

import (
	"cmp"
	"slices"
)

type wireFlow struct {
	Type    string `json:"type"`
	Confirm struct {
		Items        []wireFlowItem `json:"items"`
		Subscription string         `json:"subscription"`
	} `json:"subscription_update_confirm"`
}

type wireFlowItem struct {
	ID       string `json:"id"`
	Price    text   `json:"price"`
	Quantity int64  `json:"quantity,omitzero"`
}

type wirePortalSession struct {
	ID            string    `json:"id"`
	Object        string    `json:"object"`
	Configuration string    `json:"configuration"`
	Created       stamp     `json:"created"`
	Customer      string    `json:"customer"`
	Flow          *wireFlow `json:"flow"`
	Livemode      bool      `json:"livemode"`
	ReturnURL     text      `json:"return_url"`
	URL           string    `json:"url"`
}

func (p PortalSession) wire(v view) any {
	w := wirePortalSession{
		ID: p.ID, Object: "billing_portal.session", Configuration: portalConfigurationID, Created: stampOf(p.Created),
		Customer: p.Customer, Livemode: v.live, ReturnURL: text(p.ReturnURL), URL: v.baseURL + portalPath + p.ID,
	}
	if p.Subscription != "" {
		w.Flow = &wireFlow{Type: updateConfirmFlow}
		w.Flow.Confirm.Subscription = p.Subscription
		w.Flow.Confirm.Items = []wireFlowItem{{p.Item, text(p.Change.Price), p.Change.Quantity}}
	}
	return w
}

type wirePortalProduct struct {
	Product string   `json:"product"`
	Prices  []string `json:"prices"`
}

type wireFeature struct {
	Enabled        bool                `json:"enabled"`
	AllowedUpdates []string            `json:"default_allowed_updates,omitzero"`
	Products       []wirePortalProduct `json:"products,omitzero"`
	Proration      string              `json:"proration_behavior,omitzero"`
	Trials         string              `json:"trial_update_behavior,omitzero"`
}

type wirePortalConfiguration struct {
	ID        string `json:"id"`
	Object    string `json:"object"`
	Active    bool   `json:"active"`
	IsDefault bool   `json:"is_default"`
	Livemode  bool   `json:"livemode"`
	Features  struct {
		PaymentMethod wireFeature `json:"payment_method_update"`
		Cancel        wireFeature `json:"subscription_cancel"`
		Update        wireFeature `json:"subscription_update"`
	} `json:"features"`
}

// wire shows the products only to a reader who expands them, as Stripe does.
func (p Portal) wire(v view) any {
	w := wirePortalConfiguration{ID: portalConfigurationID, Object: "billing_portal.configuration", Active: true, IsDefault: true, Livemode: v.live}
	w.Features.PaymentMethod.Enabled, w.Features.Cancel.Enabled = true, true
	if p.NoUpdates {
		return w
	}
	update := &w.Features.Update
	update.Enabled = true
	update.AllowedUpdates = []string{"price", "quantity"}
	update.Proration = p.Proration.String()
	update.Trials = cmp.Or(when(p.EndsTrials, "end_trial"), "continue_trial")
	if !slices.Contains(v.expand, "features.subscription_update.products") {
		return w
	}
	for _, price := range v.account.prices.rows {
		if !p.offers(*price) {
			continue
		}
		if i := slices.IndexFunc(update.Products, func(p wirePortalProduct) bool { return p.Product == price.Product }); i >= 0 {
			update.Products[i].Prices = append(update.Products[i].Prices, price.ID)
		} else {
			update.Products = append(update.Products, wirePortalProduct{price.Product, []string{price.ID}})
		}
	}
	return w
}
