package checkout

import (
	"context"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

func newPriceCache(t *testing.T) (*priceCache, *stripesim.Account, *stripesim.Server) {
	account := stripesim.New(stripesim.Config{})
	server := stripesim.Must(stripesim.Listen(account))
	client := stripesim.Must(stripeapi.New(stripeapi.Config{Key: account.APIKey(), URL: server.URL}))
	t.Cleanup(func() { client.Close(); server.Close() })
	return &priceCache{stripe: client}, account, server
}

func TestThePriceCacheSparesStripeAndOutlastsIt(t *testing.T) {
	t.Parallel()
	cache, account, server := newPriceCache(t)
	askAgain := func(prices int, life time.Duration) {
		t.Helper()
		got, err := cache.get(t.Context(), "monthly")
		kept := cache.byName["monthly"]
		if err != nil || len(got) != prices || kept.life != life {
			t.Fatalf("got %v, %v, kept for %s; want %d prices, kept for %s", got, err, kept.life, prices, life)
		}
		kept.at = kept.at.Add(-life)
		cache.byName["monthly"] = kept
	}
	askAgain(0, 5*time.Second)
	askAgain(0, 10*time.Second)
	account.AddPrice(stripesim.Price{LookupKey: "monthly"})
	askAgain(1, 10*time.Minute)
	server.Unavailable(stripesim.AnyRoute, stripesim.Always)
	askAgain(1, 5*time.Second)
}

func TestAMeteredPriceIsSentNoQuantity(t *testing.T) {
	metered := priceOf(store.Fetched{JSON: []byte(`{"id": "price_calls", "unit_amount": null, "recurring": {"usage_type": "metered"}}`)})
	o := order{policy: new(rules.DefaultPolicy()), price: metered}
	session := o.sessionParams("", true, time.Now())
	if session.Get("line_items[0][price]") != "price_calls" || session.Has("line_items[0][quantity]") {
		t.Errorf("the session: %v", session)
	}
	const first = "flow_data[subscription_update_confirm][items][0]"
	flow := o.updateFlow(&subscription{items: []item{{"si_1", "price_flat", 3}}}, "")
	if flow.Get(first+"[price]") != "price_calls" || flow.Has(first+"[quantity]") {
		t.Errorf("the portal's flow: %v", flow)
	}
}

func TestAHangingStripeHoldsUpNoPriceForLong(t *testing.T) {
	t.Parallel()
	cache, _, server := newPriceCache(t)
	cache.byName = map[string]lookup{"seen": {prices: []price{{ID: "price_seen"}}}}
	for range 2 {
		defer server.Hold(stripesim.ListPrices).Release()
	}

	began := time.Now()
	if got, err := cache.get(t.Context(), "seen"); err != nil || len(got) != 1 {
		t.Errorf("a price that was seen before: got %v, %v", got, err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if got, err := cache.get(ctx, "unseen"); err == nil {
		t.Errorf("a new price, past the request's deadline: got %v", got)
	}
	if took := time.Since(began); took >= lookupTimeout {
		t.Errorf("it took %s", took)
	}
}
