package doctor

import (
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

const (
	webhookPath = "/webhooks/stripe"
	// basil is the API version from which only invoice_payment.paid ties a payment to its invoice.
	basil = "2025-03-31"
)

// An endpoint is a webhook endpoint in Stripe, or an event destination that gets thin events.
type endpoint struct {
	URL        string   `json:"url"`
	Status     string   `json:"status"`
	APIVersion string   `json:"api_version"`
	Events     []string `json:"enabled_events"`
	thin       bool
}

func (e endpoint) sends(eventType string) bool {
	if e.thin {
		eventType = schema.ThinPrefix + eventType
	}
	return slices.Contains(e.Events, eventType) || slices.Contains(e.Events, "*")
}

// covers reports whether Pawl learns from the endpoint what a type of event tells.
func (e endpoint) covers(eventType string) bool {
	switch eventType {
	case "invoice_payment.paid":
		// Before basil an invoice names its payment, and that is how Pawl fetches one.
		beforeBasil := e.APIVersion != "" && e.APIVersion < basil
		return e.thin || beforeBasil || e.sends(eventType)
	case "charge.refund.updated":
		return e.thin || e.sends(eventType)
	}
	return e.sends(eventType)
}

// thinEndpoints returns the event destinations that get thin events by webhook.
func thinEndpoints(ctx context.Context, stripe *stripeapi.Client) (endpoints []endpoint, _ error) {
	destinations, err := stripe.EventDestinations(ctx)
	if err != nil && !stripeapi.NotServed(err) {
		return nil, err
	}
	for _, object := range destinations {
		destination, err := stripeapi.Read[struct {
			Status  string   `json:"status"`
			Payload string   `json:"event_payload"`
			Events  []string `json:"enabled_events"`
			Webhook struct {
				URL string `json:"url"`
			} `json:"webhook_endpoint"`
		}](object)
		if err != nil {
			return nil, err
		}
		if destination.Payload == "thin" && destination.Webhook.URL != "" {
			endpoints = append(endpoints, endpoint{URL: destination.Webhook.URL, Status: destination.Status, Events: destination.Events, thin: true})
		}
	}
	return endpoints, nil
}

// pawlsOwn picks the endpoints that send to Pawl.
func pawlsOwn(all []endpoint, webhookURL string) []endpoint {
	if len(all) == 1 && webhookURL == "" { // A proxy may give it another path.
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(e endpoint) bool {
		if webhookURL != "" {
			return address(e.URL) != address(webhookURL)
		}
		return !strings.HasSuffix(address(e.URL), webhookPath)
	})
}

func (r *Report) examineEndpoint(ctx context.Context, stripe *stripeapi.Client, webhookURL string) {
	t := r.section("endpoint")
	all, err := firstPage[endpoint](ctx, stripe, stripeapi.WebhookEndpoint, nil)
	if err != nil {
		t.unchecked("Webhook Endpoints", err)
		return
	}
	thin, err := thinEndpoints(ctx, stripe)
	all = append(all, thin...)
	endpoints := pawlsOwn(all, webhookURL)
	switch {
	case len(endpoints) > 0:
	case err != nil:
		t.unchecked("Event Destinations", err)
		return
	default:
		result := Failed
		if !stripe.Livemode() && webhookURL == "" {
			result = Warning // `stripe listen` needs none.
		}
		t.add(result, "Add one in the Dashboard for Pawl's "+webhookPath+", or name the one there is with --webhook-url.", "None of the account's %d endpoints is Pawl's.", len(all))
		return
	}

	// While one replaces another, the old one stays listed as disabled.
	enabled := slices.DeleteFunc(slices.Clone(endpoints), func(e endpoint) bool { return e.Status == "disabled" })
	if len(enabled) == 0 {
		t.add(Failed, "Enable it in the Dashboard, then run `pawl catch-up`.", "%s is disabled.", address(endpoints[0].URL))
		return
	}
	// A destination gets either thin events or snapshots, so two may share an address and the work.
	byAddress := map[string][]endpoint{}
	for _, e := range enabled {
		byAddress[address(e.URL)] = append(byAddress[address(e.URL)], e)
	}
	for _, name := range slices.Sorted(maps.Keys(byAddress)) {
		t.judgeEndpoints(name, byAddress[name])
	}
	t.okIfSilent("%s gets every type of event that Pawl needs.", address(enabled[0].URL))
}

// needs lists the types of event by what goes wrong without them.
var needs = []struct {
	types   []string
	result  Result
	without string
}{
	{stripeapi.EssentialEventTypes, Failed, "Pawl misses payments, cancellations or owners"},
	{stripeapi.CorrectingEventTypes, Warning, "a canceled refund still revokes access, and grace may not follow Stripe's retries"},
	{stripeapi.BillEventTypes, Warning, "an overdue invoice, one that cannot be finalized, or a refund outside Stripe may go unnoticed"},
	{stripeapi.ScheduleEventTypes, Warning, "the billing page does not show a scheduled downgrade"},
}

func (t section) judgeEndpoints(name string, endpoints []endpoint) {
	for _, need := range needs {
		missing := slices.DeleteFunc(slices.Clone(need.types), func(eventType string) bool {
			return slices.ContainsFunc(endpoints, func(e endpoint) bool { return e.covers(eventType) })
		})
		if len(missing) > 0 {
			t.add(need.result, "Add them to the endpoint in the Dashboard, then run `pawl catch-up --since 30d`.",
				"%s does not get %s. Without them, %s.", name, strings.Join(missing, ", "), need.without)
		}
	}
	if slices.ContainsFunc(endpoints, func(e endpoint) bool { return e.sends("invoice.created") }) {
		t.add(Warning, "Select only the types that Pawl needs.", "%s gets invoice.created, so while Pawl is unreachable Stripe delays charging for up to 72 hours.", name)
	}
}

// address leaves out the parts of a URL that may hold a secret.
func address(raw string) string {
	u, err := url.Parse(raw)
	if err != nil {
		return "an endpoint"
	}
	return u.Scheme + "://" + u.Host + strings.TrimSuffix(u.Path, "/")
}
