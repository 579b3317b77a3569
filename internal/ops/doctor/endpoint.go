package doctor

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

const (
	webhookPath = "/webhooks/stripe"
	// basil is the API version from which only invoice_payment.paid ties a payment to its invoice.
	basil = "2025-03-31"
)

// An endpoint is a webhook endpoint in Stripe.
type endpoint struct {
	URL        string   `json:"url"`
	Status     string   `json:"status"`
	APIVersion string   `json:"api_version"`
	Events     []string `json:"enabled_events"`
}

func (e endpoint) sends(eventType string) bool {
	return slices.Contains(e.Events, eventType) || slices.Contains(e.Events, "*")
}

func (r *Report) examineEndpoint(ctx context.Context, stripe *stripeapi.Client, webhookURL string) {
	t := r.section("endpoint")
	all, err := firstPage[endpoint](ctx, stripe, stripeapi.WebhookEndpoint, nil)
	if err != nil {
		t.unchecked("Webhook Endpoints", err)
		return
	}
	endpoints := slices.DeleteFunc(slices.Clone(all), func(e endpoint) bool {
		if webhookURL != "" {
			return address(e.URL) != address(webhookURL)
		}
		return !strings.HasSuffix(address(e.URL), webhookPath)
	})
	if len(endpoints) == 0 && len(all) == 1 && webhookURL == "" { // A proxy may give it another path.
		endpoints = all
	}
	if len(endpoints) == 0 {
		result := Failed
		if !stripe.Livemode() && webhookURL == "" {
			result = Warning // `stripe listen` needs none.
		}
		t.add(result, "Add one in the Dashboard for Pawl's "+webhookPath+", or name the one there is with --webhook-url.", "None of the account's %d endpoints is Pawl's.", len(all))
		return
	}

	// While one replaces another, the old one stays listed as disabled.
	first := endpoints[0]
	if endpoints = slices.DeleteFunc(endpoints, func(e endpoint) bool { return e.Status == "disabled" }); len(endpoints) == 0 {
		t.add(Failed, "Enable it in the Dashboard, then run `pawl catch-up`.", "%s is disabled.", address(first.URL))
		return
	}
	for _, e := range endpoints {
		t.judgeEndpoint(e)
	}
	t.okIfSilent("%s gets every type of event that Pawl needs.", address(endpoints[0].URL))
}

func (t section) judgeEndpoint(e endpoint) {
	const fix = "Add them to the endpoint in the Dashboard, then run `pawl catch-up --since 30d`."
	name := address(e.URL)
	missing := func(types []string) string {
		return strings.Join(slices.DeleteFunc(slices.Clone(types), func(needed string) bool {
			return e.sends(needed) || needed == "invoice_payment.paid" && e.APIVersion != "" && e.APIVersion < basil
		}), ", ")
	}
	if types := missing(stripeapi.EssentialEventTypes); types != "" {
		t.add(Failed, fix, "%s does not get %s.", name, types)
	}
	if types := missing(stripeapi.CorrectingEventTypes); types != "" {
		t.add(Warning, fix, "%s does not get %s. Without them, a canceled refund still revokes access, and grace may not follow Stripe's retries.", name, types)
	}
	if types := missing(stripeapi.ScheduleEventTypes); types != "" {
		t.add(Warning, fix, "%s does not get %s. Without them, the billing page does not show a scheduled downgrade.", name, types)
	}
	if e.sends("invoice.created") {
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
