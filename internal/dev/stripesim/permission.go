package stripesim

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// Access is what a restricted key may do with a resource. Write includes Read.
type Access int

const (
	Read Access = iota + 1
	Write
)

// resources holds the paths of each resource, by its name in the Dashboard.
var resources = map[string][]string{
	"Charges and Refunds": {"/v1/charges", "/v1/refunds"},
	"Checkout Sessions":   {"/v1/checkout/sessions"},
	"Coupons":             {"/v1/coupons"},
	"Credit Notes":        {"/v1/credit_notes"},
	"Customer Portal":     {"/v1/billing_portal"},
	"Customers":           {"/v1/customers"},
	"Event Destinations":  {"/v2/core/event_destinations"},
	"Events":              {"/v1/events"},
	"Invoices":            {"/v1/invoices", "/v1/invoice_payments"},
	"Meter Events":        {"/v1/billing/meter_events"},
	"Meters":              {"/v1/billing/meters"},
	"Payment Disputes":    {"/v1/disputes"},
	"Prices":              {"/v1/prices"},
	"Promotion Codes":     {"/v1/promotion_codes"},
	"Subscriptions":       {"/v1/subscriptions", "/v1/subscription_items", "/v1/subscription_schedules"},
	"Webhook Endpoints":   {"/v1/webhook_endpoints"},
}

// Resources returns the names that [Settings.Permissions] takes.
func Resources() []string { return slices.Sorted(maps.Keys(resources)) }

// RestrictedKey is a key that a [Server] accepts for what its [Settings.Permissions] allow.
func (a *Account) RestrictedKey() string { return "rk_" + a.mode() + "_simulated" }

// permits goes by the path alone, where Stripe also looks at what is expanded.
func (s Settings) permits(r *http.Request) bool {
	needed := Write
	if r.Method == http.MethodGet || r.Method+" "+r.URL.Path == string(PreviewInvoice) {
		needed = Read
	}
	for resource, paths := range resources {
		if slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(r.URL.Path, path) }) {
			return s.Permissions[resource] >= needed
		}
	}
	return false
}
