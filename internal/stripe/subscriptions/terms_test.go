package subscriptions

import (
	"maps"
	"testing"

	"github.com/tidwall/gjson"
)

// The simulator's phases have few of the fields that Stripe's have.
func TestAPhaseIsSentBackAsStripeTakesIt(t *testing.T) {
	t.Parallel()
	phase := gjson.Parse(`{
		"add_invoice_items": [{"price": "price_setup", "quantity": 2, "tax_rates": []}],
		"application_fee_percent": 12.5,
		"automatic_tax": {"enabled": false, "disabled_reason": "requires_location_inputs", "liability": null},
		"default_payment_method": {"id": "pm_1", "object": "payment_method", "type": "card"},
		"default_tax_rates": [{"id": "txr_1", "object": "tax_rate", "percentage": 19}],
		"description": null,
		"discounts": [
			{"coupon": "spent", "discount": "di_over", "promotion_code": null},
			{"coupon": "loyal", "discount": "di_running", "promotion_code": "promo_1"},
			{"coupon": "to_come", "discount": null, "promotion_code": null}
		],
		"metadata": {"id": "7", "object": "house"},
		"start_date": 1798708696
	}`)
	got := termsReader{begun: map[string]bool{"di_over": false, "di_running": true}}.read(phase, phaseFields...)
	want := terms{
		"[add_invoice_items][0][price]":    "price_setup",
		"[add_invoice_items][0][quantity]": "2",
		"[application_fee_percent]":        "12.5",
		"[automatic_tax][enabled]":         "false",
		"[default_payment_method]":         "pm_1",
		"[default_tax_rates][0]":           "txr_1",
		"[discounts][0][discount]":         "di_running",
		"[discounts][1][coupon]":           "to_come",
		"[metadata][id]":                   "7",
		"[metadata][object]":               "house",
	}
	if !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
