package stripesim

import "cmp"

type wireEndpoint struct {
	ID            string   `json:"id"`
	Object        string   `json:"object"`
	APIVersion    string   `json:"api_version"`
	EnabledEvents []string `json:"enabled_events"`
	Livemode      bool     `json:"livemode"`
	Status        string   `json:"status"`
	URL           string   `json:"url"`
}

func (e *Endpoint) wire(v view) any {
	return wireEndpoint{
		ID: e.id, Object: "webhook_endpoint", APIVersion: v.account.format.Shape.APIVersion(), EnabledEvents: e.config.Types,
		Livemode: v.live, Status: e.status(), URL: e.config.URL,
	}
}

type wireDestinations struct {
	Data []wireDestination `json:"data"`
	Next text              `json:"next_page_url"`
}

// wireDestination is an endpoint as the v2 API shows it. Only there are the thin ones listed.
type wireDestination struct {
	ID            string   `json:"id"`
	Object        string   `json:"object"`
	EnabledEvents []string `json:"enabled_events"`
	Payload       string   `json:"event_payload"`
	Livemode      bool     `json:"livemode"`
	APIVersion    text     `json:"snapshot_api_version"`
	Status        string   `json:"status"`
	Type          string   `json:"type"`
	Webhook       struct {
		URL text `json:"url"`
	} `json:"webhook_endpoint"`
}

func (e *Endpoint) wireDestination(v view, withURL bool) wireDestination {
	thin := e.config.Thin
	w := wireDestination{
		ID: e.id, Object: "v2.core.event_destination", Payload: cmp.Or(when(thin, "thin"), "snapshot"), Livemode: v.live,
		APIVersion: when(!thin, text(v.account.format.Shape.APIVersion())), Status: e.status(), Type: "webhook_endpoint",
	}
	for _, eventType := range e.config.Types {
		w.EnabledEvents = append(w.EnabledEvents, when(thin, thinPrefix)+eventType)
	}
	w.Webhook.URL = when(withURL, text(e.config.URL))
	return w
}

func (e *Endpoint) status() string { return cmp.Or(when(e.config.Disabled, "disabled"), "enabled") }
