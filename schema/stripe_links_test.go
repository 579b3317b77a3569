package schema_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/pawl/pawl/schema"
)

func TestLinksAreReadFromAnyEvent(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		data  string
		ids   []string
		names schema.Metadata
	}{
		"a session": {
			data:  `{"object": {"id": "cs_1", "customer": {"id": "cus_1"}, "client_reference_id": "ann", "metadata": {"team": 7}}}`,
			ids:   []string{"cs_1", "cus_1"},
			names: schema.Metadata{"client_reference_id": "ann", "team": "7"},
		},
		"a detached card": {
			data: `{"previous_attributes" : {"customer": "cus_1", "metadata": {"user_id": "bob"}}, "object"
				: {"id": "pm_1", "customer": null}}`,
			ids: []string{"pm_1", "cus_1"},
		},
		"an invoice from basil on": {
			data: `{"object": {"id": "in_1", "lines": {"data": [{"id": "il_1"}]}, "parent": {"subscription_details": {"subscription": "sub_1"}}}}`,
			ids:  []string{"in_1", "sub_1"},
		},
		"an invoice's payment": {data: `{"object": {"invoice": "in_1", "payment": {"payment_intent": "pi_1"}}}`, ids: []string{"in_1", "pi_1"}},
		"no object":            {data: `{"object": ["cus_1"], "previous_attributes": null}`},
	} {
		body := []byte(`{"id": "evt_1", "data": ` + c.data + `, "type": "unknown.type"}`)
		event, err := schema.DecodeStripeEvent(body)
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for _, links := range []schema.Links{event.Links, schema.ReadLinks(body)} {
			if !slices.Equal(links.IDs, c.ids) || !maps.Equal(links.Names, c.names) {
				t.Errorf("%s: got %v, want %v and %v", name, links, c.ids, c.names)
			}
		}
	}
}

func TestAnEventThatBreaksOffIsRefused(t *testing.T) {
	t.Parallel()
	body := []byte(`{"id": "evt_1", "type": "a.b", "data": {"object": {"id": "x_1", "metadata": {}}, "previous_attributes": {}}}`)
	for end := range len(body) + 1 {
		if _, err := schema.RouteStripeEvent(body[:end]); (err == nil) != (end == len(body)) {
			t.Errorf("%s: %v", body[:end], err)
		}
	}
}
