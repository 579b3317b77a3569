package stripesim

// Route names a call of the API, for faults and counts.
type Route string

const (
	AnyRoute Route = "*"

	CreateCheckout           Route = "POST /v1/checkout/sessions"
	GetCheckout              Route = "GET /v1/checkout/sessions/{id}"
	ExpireCheckout           Route = "POST /v1/checkout/sessions/{id}/expire"
	ListCheckouts            Route = "GET /v1/checkout/sessions"
	ListCheckoutItems        Route = "GET /v1/checkout/sessions/{id}/line_items"
	CreatePortalSession      Route = "POST /v1/billing_portal/sessions"
	ListPortalConfigurations Route = "GET /v1/billing_portal/configurations"
	GetCustomer              Route = "GET /v1/customers/{id}"
	ListCustomers            Route = "GET /v1/customers"
	GetSubscription          Route = "GET /v1/subscriptions/{id}"
	ListSubscriptions        Route = "GET /v1/subscriptions"
	CancelSubscription       Route = "DELETE /v1/subscriptions/{id}"
	UpdateSubscription       Route = "POST /v1/subscriptions/{id}"
	UpdateSchedule           Route = "POST /v1/subscription_schedules/{id}"
	ReleaseSchedule          Route = "POST /v1/subscription_schedules/{id}/release"
	PreviewInvoice           Route = "POST /v1/invoices/create_preview"
	ListSubscriptionItems    Route = "GET /v1/subscription_items"
	GetInvoice               Route = "GET /v1/invoices/{id}"
	ListInvoices             Route = "GET /v1/invoices"
	ListInvoiceLines         Route = "GET /v1/invoices/{id}/lines"
	GetInvoicePayment        Route = "GET /v1/invoice_payments/{id}"
	ListInvoicePayments      Route = "GET /v1/invoice_payments"
	GetCreditNote            Route = "GET /v1/credit_notes/{id}"
	ListCreditNotes          Route = "GET /v1/credit_notes"
	ListEventDestinations    Route = "GET /v2/core/event_destinations"
	GetPaymentIntent         Route = "GET /v1/payment_intents/{id}"
	GetCharge                Route = "GET /v1/charges/{id}"
	ListCharges              Route = "GET /v1/charges"
	CreateRefund             Route = "POST /v1/refunds"
	GetRefund                Route = "GET /v1/refunds/{id}"
	ListRefunds              Route = "GET /v1/refunds"
	GetDispute               Route = "GET /v1/disputes/{id}"
	ListDisputes             Route = "GET /v1/disputes"
	GetPrice                 Route = "GET /v1/prices/{id}"
	ListPrices               Route = "GET /v1/prices"
	GetEvent                 Route = "GET /v1/events/{id}"
	ListEvents               Route = "GET /v1/events"
	ListWebhookEndpoints     Route = "GET /v1/webhook_endpoints"

	CreateSubscription Route = "POST /v1/subscriptions"
	PauseSubscription  Route = "POST /v1/subscriptions/{id}/pause"
	ResumeSubscription Route = "POST /v1/subscriptions/{id}/resume"
	CreateSchedule     Route = "POST /v1/subscription_schedules"
	GetSchedule        Route = "GET /v1/subscription_schedules/{id}"
	CancelSchedule     Route = "POST /v1/subscription_schedules/{id}/cancel"
	UpdateInvoice      Route = "POST /v1/invoices/{id}"
	PayInvoice         Route = "POST /v1/invoices/{id}/pay"
	VoidInvoice        Route = "POST /v1/invoices/{id}/void"
	MarkUncollectible  Route = "POST /v1/invoices/{id}/mark_uncollectible"
	CreateCreditNote   Route = "POST /v1/credit_notes"

	CreateCustomer      Route = "POST /v1/customers"
	UpdateCustomer      Route = "POST /v1/customers/{id}"
	DeleteCustomer      Route = "DELETE /v1/customers/{id}"
	CreateSetupIntent   Route = "POST /v1/setup_intents"
	AttachPaymentMethod Route = "POST /v1/payment_methods/{id}/attach"

	CreateProduct       Route = "POST /v1/products"
	UpdateProduct       Route = "POST /v1/products/{id}"
	CreatePrice         Route = "POST /v1/prices"
	UpdatePrice         Route = "POST /v1/prices/{id}"
	CreateCoupon        Route = "POST /v1/coupons"
	GetCoupon           Route = "GET /v1/coupons/{id}"
	DeleteCoupon        Route = "DELETE /v1/coupons/{id}"
	CreatePromotionCode Route = "POST /v1/promotion_codes"
	ListPromotionCodes  Route = "GET /v1/promotion_codes"
	CreateTaxRate       Route = "POST /v1/tax_rates"

	CreateMeter        Route = "POST /v1/billing/meters"
	GetMeter           Route = "GET /v1/billing/meters/{id}"
	ListMeters         Route = "GET /v1/billing/meters"
	DeactivateMeter    Route = "POST /v1/billing/meters/{id}/deactivate"
	CreateMeterEvent   Route = "POST /v1/billing/meter_events"
	ListMeterSummaries Route = "GET /v1/billing/meters/{id}/event_summaries"

	CreateTestClock  Route = "POST /v1/test_helpers/test_clocks"
	GetTestClock     Route = "GET /v1/test_helpers/test_clocks/{id}"
	AdvanceTestClock Route = "POST /v1/test_helpers/test_clocks/{id}/advance"
	DeleteTestClock  Route = "DELETE /v1/test_helpers/test_clocks/{id}"
)

// operation is what a route does. It runs under the account's lock.
type operation struct {
	returns string // The kind of object, against which expansions are checked.
	params  string // The names it accepts. Any other is refused, so that no filter is silently ignored.
	run     func(*call) (any, error)
}

const checkoutParams = `mode line_items success_url cancel_url customer customer_email client_reference_id metadata
	subscription_data expires_at adaptive_pricing after_expiration allow_promotion_codes automatic_tax billing_address_collection
	consent_collection currency custom_fields custom_text customer_update discounts locale payment_method_collection
	payment_method_configuration payment_method_options payment_method_types phone_number_collection saved_payment_method_options
	shipping_address_collection submit_type tax_id_collection ui_mode payment_intent_data customer_creation optional_items`

const (
	subscriptionParams = "items billing_cycle_anchor default_tax_rates discounts metadata proration_behavior "
	createParams       = subscriptionParams + "customer billing_mode collection_method currency days_until_due trial_period_days trial_settings"
	updateParams       = subscriptionParams + "add_invoice_items cancel_at cancel_at_period_end payment_behavior payment_settings proration_date trial_end"
	customerParams     = "balance email invoice_settings metadata name "
	priceParams        = "billing_scheme currency currency_options lookup_key product recurring tiers tiers_mode unit_amount"
)

func (a *Account) operations() map[Route]operation {
	list := func(kind, filters string, run func(*call) (any, error)) operation {
		return operation{"list of " + kind, "limit starting_after ending_before " + filters, run}
	}
	return map[Route]operation{
		CreateCheckout:           {"checkout.session", checkoutParams, a.createCheckout},
		GetCheckout:              {"checkout.session", "", a.getCheckout},
		ExpireCheckout:           {"checkout.session", "", a.expireCheckout},
		ListCheckouts:            list("checkout.session", "created customer subscription payment_intent status", a.listCheckouts),
		ListCheckoutItems:        list("item", "", a.listCheckoutItems),
		CreatePortalSession:      {"billing_portal.session", "customer return_url flow_data configuration locale", a.createPortalSession},
		ListPortalConfigurations: list("configuration", "active is_default", a.listPortalConfigurations),
		GetCustomer:              get("customer", &a.customers, (*Customer).wire),
		ListCustomers:            list("customer", "created email test_clock", a.listCustomers),
		GetSubscription:          get("subscription", &a.subscriptions, (*Subscription).wire),
		ListSubscriptions:        list("subscription", "created customer price status test_clock", a.listSubscriptions),
		CancelSubscription:       {"subscription", "cancellation_details invoice_now prorate", a.cancelSubscription},
		UpdateSubscription:       {"subscription", updateParams, a.updateSubscription},
		UpdateSchedule:           {"subscription_schedule", "end_behavior metadata phases proration_behavior", a.updateSchedule},
		ReleaseSchedule:          {"subscription_schedule", "preserve_cancel_date", a.releaseSchedule},
		PreviewInvoice:           {"invoice", "customer discounts invoice_items subscription subscription_details", a.previewInvoice},
		ListSubscriptionItems:    list("subscription_item", "subscription", a.listItems),
		GetInvoice:               get("invoice", &a.invoices, (*Invoice).wire),
		ListInvoices:             list("invoice", "created customer subscription status", a.listInvoices),
		ListInvoiceLines:         list("line_item", "", a.listInvoiceLines),
		GetInvoicePayment:        {"invoice_payment", "", a.getInvoicePayment},
		ListInvoicePayments:      list("invoice_payment", "invoice payment", a.listInvoicePayments),
		GetCreditNote:            get("credit_note", &a.creditNotes, (*CreditNote).wire),
		ListCreditNotes:          list("credit_note", "created customer invoice", a.listCreditNotes),
		ListEventDestinations:    {"", "include limit page", a.listDestinations},
		GetPaymentIntent:         get("payment_intent", &a.payments, (*Payment).wire),
		GetCharge:                get("charge", &a.charges, (*Charge).wire),
		ListCharges:              list("charge", "created customer payment_intent", a.listCharges),
		CreateRefund:             {"refund", "charge payment_intent amount reason metadata", a.createRefund},
		GetRefund:                get("refund", &a.refunds, (*Refund).wire),
		ListRefunds:              list("refund", "created charge payment_intent", a.listRefunds),
		GetDispute:               get("dispute", &a.disputes, (*Dispute).wire),
		ListDisputes:             list("dispute", "created charge payment_intent", a.listDisputes),
		GetPrice:                 get("price", &a.prices, (*Price).wire),
		ListPrices:               list("price", "active currency lookup_keys product type", a.listPrices),
		GetEvent:                 get("event", &a.events, asBorn),
		ListEvents:               list("event", "created type types", a.listEvents),
		ListWebhookEndpoints:     list("webhook_endpoint", "", a.listEndpoints),

		CreateSubscription: {"subscription", createParams, a.createSubscription},
		PauseSubscription:  {"subscription", "bill_for invoicing_behavior type", a.pauseSubscription},
		ResumeSubscription: {"subscription", "billing_cycle_anchor payment_behavior", a.resumeSubscription},
		CreateSchedule:     {"subscription_schedule", "from_subscription", a.createSchedule},
		GetSchedule:        get("subscription_schedule", &a.schedules, (*Schedule).wire),
		CancelSchedule:     {"subscription_schedule", "invoice_now prorate", a.cancelSchedule},
		UpdateInvoice:      {"invoice", "auto_advance", a.onInvoice(a.updateInvoice)},
		PayInvoice:         {"invoice", "paid_out_of_band", a.onInvoice(a.payInvoice)},
		VoidInvoice:        {"invoice", "", a.onInvoice(a.writeOffAs(InvoiceVoid))},
		MarkUncollectible:  {"invoice", "", a.onInvoice(a.writeOffAs(InvoiceUncollectible))},
		CreateCreditNote:   {"credit_note", "invoice amount credit_amount out_of_band_amount refund_amount", a.createCreditNote},

		CreateCustomer:      {"customer", customerParams + "payment_method test_clock", a.createCustomer},
		UpdateCustomer:      {"customer", customerParams, on("customer", &a.customers, a.updateCustomer)},
		DeleteCustomer:      {"customer", "", on("customer", &a.customers, func(_ *call, c *Customer) error { return a.deleteOnce(c) })},
		CreateSetupIntent:   {"setup_intent", "confirm customer mandate_data payment_method payment_method_types", a.createSetupIntent},
		AttachPaymentMethod: {"payment_method", "customer", a.attachPaymentMethod},

		CreateProduct:       {"product", "name", a.createProduct},
		UpdateProduct:       {"product", "active", on("product", &a.products, updateProduct)},
		CreatePrice:         {"price", priceParams, a.createPrice},
		UpdatePrice:         {"price", "active", on("price", &a.prices, updatePrice)},
		CreateCoupon:        {"coupon", "id amount_off currency duration duration_in_months percent_off", a.createCoupon},
		GetCoupon:           get("coupon", &a.coupons, (*Coupon).wire),
		DeleteCoupon:        {"coupon", "", a.deleteCoupon},
		CreatePromotionCode: {"promotion_code", "code coupon promotion", a.createPromotionCode},
		ListPromotionCodes:  list("promotion_code", "active code coupon", a.listPromotionCodes),
		CreateTaxRate:       {"tax_rate", "display_name inclusive percentage", a.createTaxRate},

		CreateMeter:        {"billing.meter", "customer_mapping default_aggregation display_name event_name value_settings", a.createMeter},
		GetMeter:           get("meter", &a.meters, (*Meter).wire),
		ListMeters:         list("billing.meter", "status", a.listMeters),
		DeactivateMeter:    {"billing.meter", "", on("meter", &a.meters, deactivateMeter)},
		CreateMeterEvent:   {"billing.meter_event", "event_name identifier payload timestamp", a.createMeterEvent},
		ListMeterSummaries: list("billing.meter_event_summary", "customer start_time end_time", a.listMeterSummaries),

		CreateTestClock:  {"test_clock", "frozen_time name", a.createClock},
		GetTestClock:     get("test clock", &a.clocks, (*TestClock).wire),
		AdvanceTestClock: {"test_clock", "frozen_time", on("test clock", &a.clocks, a.advanceClock)},
		DeleteTestClock:  {"test_clock", "", a.deleteClock},
	}
}

func get[T any](kind string, t *table[T], write func(*T, view) any) operation {
	return operation{returns: kind, run: func(c *call) (any, error) {
		row := t.get(c.id)
		if row == nil {
			return nil, noSuch(kind, c.id)
		}
		return write(row, c.view), nil
	}}
}

// on answers a request that changes the object in its path, with that object as it is afterwards.
func on[T interface{ wire(view) any }](kind string, t *table[T], change func(*call, *T) error) func(*call) (any, error) {
	return func(c *call) (any, error) {
		row := t.get(c.id)
		if row == nil {
			return nil, noSuch(kind, c.id)
		}
		if err := change(c, row); err != nil {
			return nil, err
		}
		return (*row).wire(c.view), nil
	}
}
