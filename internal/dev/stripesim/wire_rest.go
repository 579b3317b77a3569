package stripesim

import "github.com/go-json-experiment/json/jsontext"

// The fields that the simulation never varies. They bring a full-size payload to the size of a real one.
var (
	restOfEvent = jsontext.Value(`{"pending_webhooks":1,"request":{"id":null,"idempotency_key":null}}`)

	restOfPrice = jsontext.Value(`{"custom_unit_amount":null,"metadata":{},"nickname":null,
		"tax_behavior":"exclusive","transform_quantity":null}`)

	restOfPlan = jsontext.Value(`{"active":true,"interval_count":1,"metadata":{},"nickname":null,
		"transform_usage":null,"trial_period_days":null}`)

	restOfItem = jsontext.Value(`{"billing_thresholds":null,"discounts":[],"metadata":{}}`)

	restOfSubscription = jsontext.Value(`{"application":null,"application_fee_percent":null,
		"automatic_tax":{"enabled":false,"liability":null},"billing_thresholds":null,
		"default_payment_method":"pm_simulatedVisaEndingIn4242","default_source":null,
		"description":null,"on_behalf_of":null,
		"payment_settings":{"payment_method_types":["card"],"save_default_payment_method":"on_subscription"},
		"pending_setup_intent":null,"transfer_data":null}`)

	restOfLine = jsontext.Value(`{"description":"Subscription to a simulated product","discounts":[],"metadata":{}}`)

	restOfInvoice = jsontext.Value(`{"account_country":"US","account_name":"Simulated account","account_tax_ids":null,
		"amount_shipping":0,"application":null,"automatic_tax":{"enabled":false,"liability":null,"status":null},
		"custom_fields":null,"customer_address":null,"customer_email":null,
		"customer_name":null,"customer_phone":null,"customer_shipping":null,"customer_tax_exempt":"none","customer_tax_ids":[],
		"default_payment_method":null,"default_source":null,"default_tax_rates":[],"description":null,
		"footer":null,"from_invoice":null,
		"invoice_pdf":"https://invoice.example.com/i/acct_simulated/c2ltdWxhdGVkIGludm9pY2UsIG5vdCBhIHJlYWwgb25l/pdf?s=ap",
		"issuer":{"type":"self"},"latest_revision":null,"metadata":{},"on_behalf_of":null,
		"payment_settings":{"default_mandate":null,"payment_method_options":null,"payment_method_types":["card"]},
		"receipt_number":null,"rendering":null,
		"shipping_cost":null,"shipping_details":null,"statement_descriptor":null,"test_clock":null,
		"webhooks_delivered_at":null}`)

	restOfPaymentIntent = jsontext.Value(`{"amount_capturable":0,"application":null,"application_fee_amount":null,
		"automatic_payment_methods":null,"canceled_at":null,"cancellation_reason":null,"capture_method":"automatic",
		"confirmation_method":"automatic","description":"Subscription payment","next_action":null,"on_behalf_of":null,
		"payment_method":"pm_simulatedVisaEndingIn4242",
		"payment_method_options":{"card":{"installments":null,"mandate_options":null,"network":null,"request_three_d_secure":"automatic"}},
		"payment_method_types":["card"],"processing":null,"receipt_email":null,"review":null,"setup_future_usage":"off_session",
		"shipping":null,"statement_descriptor":null,"statement_descriptor_suffix":null,"transfer_data":null,"transfer_group":null}`)

	restOfCharge = jsontext.Value(`{"application":null,"application_fee":null,"application_fee_amount":null,
		"balance_transaction":"txn_simulatedBalanceMovement",
		"billing_details":{"address":{"city":null,"country":"US","line1":null,"line2":null,"postal_code":"00000","state":null},
		"email":"buyer@example.com","name":null,"phone":null},"calculated_statement_descriptor":"SIMULATED ACCOUNT",
		"description":"Subscription payment","failure_balance_transaction":null,"fraud_details":{},"on_behalf_of":null,
		"payment_method":"pm_simulatedVisaEndingIn4242",
		"payment_method_details":{"card":{"brand":"visa","checks":{"address_line1_check":null,"address_postal_code_check":"pass",
		"cvc_check":"pass"},"country":"US","exp_month":4,"exp_year":2044,"extended_authorization":{"status":"disabled"},
		"fingerprint":"simulatedCard000","funding":"credit","incremental_authorization":{"status":"unavailable"},"installments":null,
		"last4":"4242","mandate":null,"multicapture":{"status":"unavailable"},"network":"visa","network_token":{"used":false},
		"three_d_secure":null,"wallet":null},"type":"card"},"radar_options":{},"receipt_email":null,"receipt_number":null,
		"receipt_url":"https://pay.example.com/receipts/c2ltdWxhdGVkIHJlY2VpcHQsIG5vdCBhIHJlYWwgb25l?s=ap","review":null,
		"shipping":null,"source_transfer":null,"statement_descriptor":null,"statement_descriptor_suffix":null,"transfer_data":null,
		"transfer_group":null}`)

	restOfDispute = jsontext.Value(`{"balance_transactions":[],"evidence":{"access_activity_log":null,"billing_address":null,
		"cancellation_policy":null,"cancellation_policy_disclosure":null,"cancellation_rebuttal":null,"customer_communication":null,
		"customer_email_address":"buyer@example.com","customer_name":null,"customer_purchase_ip":null,"customer_signature":null,
		"duplicate_charge_documentation":null,"duplicate_charge_explanation":null,"duplicate_charge_id":null,"product_description":null,
		"receipt":null,"refund_policy":null,"refund_policy_disclosure":null,"refund_refusal_explanation":null,"service_date":null,
		"service_documentation":null,"uncategorized_file":null,"uncategorized_text":null},
		"evidence_details":{"has_evidence":false,"past_due":false,"submission_count":0},"is_charge_refundable":false}`)

	restOfCustomer = jsontext.Value(`{"address":null,"currency":"usd","default_source":null,"delinquent":false,"description":null,
		"discount":null,"invoice_prefix":"SIMULATE",
		"invoice_settings":{"custom_fields":null,"default_payment_method":null,"footer":null,"rendering_options":null},
		"phone":null,"preferred_locales":["en"],"shipping":null,"tax_exempt":"none"}`)

	restOfCheckout = jsontext.Value(`{"after_expiration":null,"automatic_tax":{"enabled":false,"liability":null,"status":null},
		"billing_address_collection":null,"client_secret":null,"consent":null,"consent_collection":null,"currency_conversion":null,
		"custom_fields":[],"custom_text":{"after_submit":null,"shipping_address":null,"submit":null,"terms_of_service_acceptance":null},
		"invoice_creation":null,"locale":null,
		"payment_method_collection":"always","payment_method_configuration_details":null,
		"payment_method_options":{"card":{"request_three_d_secure":"automatic"}},"payment_method_types":["card","us_bank_account"],
		"phone_number_collection":{"enabled":false},"recovered_from":null,"setup_intent":null,"shipping_address_collection":null,
		"shipping_cost":null,"shipping_options":[],"submit_type":null,
		"total_details":{"amount_discount":0,"amount_shipping":0,"amount_tax":0},"ui_mode":"hosted"}`)
)
