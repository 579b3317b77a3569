package stripesim

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

type wireCustomer struct {
	ID       string         `json:"id"`
	Object   string         `json:"object"`
	Balance  int64          `json:"balance"`
	Created  stamp          `json:"created"`
	Email    text           `json:"email"`
	Livemode bool           `json:"livemode"`
	Metadata Metadata       `json:"metadata"`
	Rest     jsontext.Value `json:",embed"`
}

type wireDeleted struct {
	ID      string `json:"id"`
	Object  string `json:"object"`
	Deleted bool   `json:"deleted"`
}

type wireCustomerChanges struct {
	Balance  *int64           `json:"balance,omitzero"`
	Email    *text            `json:"email,omitzero"`
	Metadata *map[string]text `json:"metadata,omitzero"`
}

func customerChanges(before, after Customer) wireCustomerChanges {
	return wireCustomerChanges{
		Balance: was(-before.Credit, -after.Credit), Email: was(text(before.Email), text(after.Email)),
		Metadata: metadataChanges(before.Metadata, after.Metadata),
	}
}

func (c Customer) wire(v view) any {
	if c.Deleted {
		return wireDeleted{ID: c.ID, Object: "customer", Deleted: true}
	}
	return wireCustomer{
		ID: c.ID, Object: "customer", Balance: -c.Credit, Created: stampOf(c.Created), Email: text(c.Email), Livemode: v.live,
		Metadata: c.Metadata, Rest: v.rest(restOfCustomer),
	}
}

func (c Customer) identity() (id, kind, collection string) { return c.ID, "customer", "customers" }

type wireCheckout struct {
	ID                string           `json:"id"`
	Object            string           `json:"object"`
	AmountTotal       int64            `json:"amount_total"`
	CancelURL         text             `json:"cancel_url"`
	ClientReferenceID text             `json:"client_reference_id"`
	Created           stamp            `json:"created"`
	Currency          string           `json:"currency"`
	Customer          any              `json:"customer"`
	CustomerEmail     text             `json:"customer_email"`
	ExpiresAt         stamp            `json:"expires_at"`
	Invoice           any              `json:"invoice"`
	LineItems         *wireList        `json:"line_items,omitzero"`
	Livemode          bool             `json:"livemode"`
	Metadata          Metadata         `json:"metadata"`
	Mode              string           `json:"mode"`
	PaymentIntent     any              `json:"payment_intent"`
	PaymentLink       text             `json:"payment_link"`
	Presentment       *wirePresentment `json:"presentment_details,omitzero"`
	PaymentStatus     string           `json:"payment_status"`
	Status            CheckoutStatus   `json:"status"`
	Subscription      any              `json:"subscription"`
	SuccessURL        text             `json:"success_url"`
	URL               text             `json:"url"`
	Rest              jsontext.Value   `json:",embed"`
}

func (c Checkout) wire(v view) any {
	w := wireCheckout{
		ID: c.ID, Object: "checkout.session", AmountTotal: c.Amount, CancelURL: text(c.CancelURL),
		ClientReferenceID: text(c.ClientReferenceID), Created: stampOf(c.Created), Currency: currencyOf(c.Order.Currency),
		PaymentLink: text(c.PaymentLink), Presentment: c.Order.Presentment.wire(c.Amount),
		Customer: v.link("customer", c.Customer), CustomerEmail: text(c.Email), ExpiresAt: stampOf(c.ExpiresAt),
		Invoice: v.link("invoice", c.Invoice), Livemode: v.live, Metadata: c.Metadata, Mode: c.Mode(),
		PaymentIntent: v.link("payment_intent", c.PaymentIntent), PaymentStatus: "unpaid",
		Status: c.Status, Subscription: v.link("subscription", c.Subscription), SuccessURL: text(c.SuccessURL),
		URL: when(c.Status == CheckoutOpen, text(v.baseURL+checkoutPath+c.ID)), Rest: v.rest(restOfCheckout),
	}
	switch {
	case c.Paid && c.Invoice == "" && c.Amount == 0:
		w.PaymentStatus = "no_payment_required"
	case c.Paid:
		w.PaymentStatus = "paid"
	}
	if _, asked := v.into("line_items"); asked {
		w.LineItems = embedded(v, "line_items", "/v1/checkout/sessions/"+c.ID+"/line_items", c.Items, c.wireItem)
	}
	return w
}

type wireCheckoutItem struct {
	ID          string `json:"id"`
	Object      string `json:"object"`
	AmountTotal int64  `json:"amount_total"`
	Currency    string `json:"currency"`
	Price       any    `json:"price"`
	Quantity    int64  `json:"quantity"`
}

func checkoutItemID(item Item) string { return "li" + item.ID[len("si"):] }

func (c Checkout) wireItem(v view, item Item) any {
	ofPrice, _ := v.into("price")
	return wireCheckoutItem{
		ID: checkoutItemID(item), Object: "item", AmountTotal: when(c.Amount > 0, item.cost()),
		Currency: currencyOf(item.Currency), Price: item.Price.wire(ofPrice), Quantity: item.Quantity,
	}
}

func (c Checkout) identity() (id, kind, collection string) {
	return c.ID, "checkout.session", "checkout/sessions"
}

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
	update.Enabled, update.AllowedUpdates = true, []string{"price", "quantity"}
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
