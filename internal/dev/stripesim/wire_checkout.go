package stripesim

import "github.com/go-json-experiment/json/jsontext"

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
	OptionalItems     []OptionalItem   `json:"optional_items,omitzero"`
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
		OptionalItems: c.OptionalItems, PaymentLink: text(c.PaymentLink), Presentment: c.Order.Presentment.wire(c.Amount),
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
