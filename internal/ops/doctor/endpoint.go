package doctor

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

const (
	webhookPath = "/webhooks/stripe"
	// basil is the API version from which only invoice_payment.paid ties a payment to its invoice.
	basil = "2025-03-31"
)

func (r *Report) examineEndpoint(ctx context.Context, stripe *stripeapi.Client, webhookURL string) {
	t := r.section("endpoint")
	all, err := stripe.FirstPage(ctx, stripeapi.WebhookEndpoint, nil)
	if err != nil {
		t.unchecked("Webhook Endpoints", err)
		return
	}
	endpoints := slices.DeleteFunc(slices.Clone(all), func(e store.Fetched) bool {
		if webhookURL != "" {
			return address(stripeapi.Text(e, "url")) != address(webhookURL)
		}
		return !strings.HasSuffix(address(stripeapi.Text(e, "url")), webhookPath)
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
	if endpoints = slices.DeleteFunc(endpoints, func(e store.Fetched) bool { return stripeapi.Text(e, "status") == "disabled" }); len(endpoints) == 0 {
		t.add(Failed, "Enable it in the Dashboard, then run `pawl catch-up`.", "%s is disabled.", address(stripeapi.Text(first, "url")))
		return
	}
	for _, endpoint := range endpoints {
		t.judgeEndpoint(endpoint)
	}
	t.okIfSilent("%s gets every type of event that Pawl needs.", address(stripeapi.Text(endpoints[0], "url")))
}

func (t section) judgeEndpoint(endpoint store.Fetched) {
	name, types, version := address(stripeapi.Text(endpoint, "url")), texts(endpoint, "enabled_events"), stripeapi.Text(endpoint, "api_version")
	sends := func(eventType string) bool { return slices.Contains(types, eventType) || slices.Contains(types, "*") }
	missing := slices.DeleteFunc(slices.Clone(stripeapi.NeededEventTypes), func(needed string) bool {
		return sends(needed) || needed == "invoice_payment.paid" && version != "" && version < basil
	})
	if len(missing) > 0 {
		t.add(Failed, "Add them to the endpoint in the Dashboard, then run `pawl catch-up --since 30d`.", "%s does not get %s.", name, strings.Join(missing, ", "))
	}
	if sends("invoice.created") {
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
