package stripesim_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"

	"github.com/stripe/stripe-go/v76/webhook"

	sim "github.com/pawl/pawl/internal/dev/stripesim"
)

func TestEndpointSignsRetriesHoldsAndDrops(t *testing.T) {
	var mu sync.Mutex
	var received []string
	refusals := 2
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		event, err := webhook.ConstructEvent(sim.Must(io.ReadAll(r.Body)), r.Header.Get("Stripe-Signature"), "whsec_1")
		switch {
		case err != nil:
			t.Error(err)
		case refusals > 0:
			refusals--
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			received = append(received, event.GetObjectValue("id"))
		}
	}))
	defer receiver.Close()

	f := serve(t)
	f.SetFormat(sim.Format{Shape: sim.BeforeBasil, FullSize: true})
	endpoint := f.AddEndpoint(sim.EndpointConfig{URL: receiver.URL, Secret: "whsec_1", Types: []string{"customer.subscription.*"}})
	defer endpoint.Close()
	subscribe := func(id string) { sim.Must(f.Subscribe(sim.Order{ID: id, Price: "price_pro"})) }
	expect := func(what string, want ...string) {
		t.Helper()
		if err := endpoint.Wait(t.Context()); err != nil {
			t.Fatal(err)
		}
		mu.Lock()
		defer mu.Unlock()
		equal(t, what, received, want)
		received = nil
	}

	subscribe("sub_1")
	expect("after two refusals", "sub_1")

	endpoint.Hold()
	subscribe("sub_2")
	taken := endpoint.Take()
	subscribe("sub_3")
	expect("while held")
	endpoint.Release()
	expect("once released", "sub_3")

	endpoint.Drop()
	subscribe("sub_4")
	endpoint.Release()
	if err := endpoint.Deliver(t.Context(), taken[0], taken[0]); err != nil {
		t.Fatal(err)
	}
	expect("late and twice, without the dropped one", "sub_2", "sub_2")

	list := f.api.WebhookEndpoints.List(nil)
	equal(t, "the endpoint is listed", list.Next(), true)
	equal(t, "its types", list.WebhookEndpoint().EnabledEvents, []string{"customer.subscription.*"})
}
