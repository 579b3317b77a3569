package prices

import (
	"context"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

func newList(t *testing.T) (*List, *stripesim.Account, *stripesim.Server) {
	account := stripesim.New(stripesim.Config{})
	server := stripesim.Must(stripesim.Listen(account))
	client := stripesim.Must(stripeapi.New(stripeapi.Config{Key: account.APIKey(), URL: server.URL}))
	t.Cleanup(func() { client.Close(); server.Close() })
	return &List{stripe: client}, account, server
}

func TestThePriceCacheSparesStripeAndOutlastsIt(t *testing.T) {
	t.Parallel()
	cache, account, server := newList(t)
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

func TestAHangingStripeHoldsUpNoPriceForLong(t *testing.T) {
	t.Parallel()
	cache, _, server := newList(t)
	cache.byName = map[string]lookup{"seen": {prices: []Price{{ID: "price_seen"}}}}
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
