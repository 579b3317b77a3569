// Package prices turns the names in the plans file into Stripe prices, for the pricing
// page and for Checkout. A name is a price id, a lookup key or a product id.
package prices

import (
	"context"
	"net/url"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/singleflight"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

const (
	// priceLife keeps a busy pricing page within the reads that Stripe rations.
	priceLife = 10 * time.Minute
	// missLife is how soon Stripe is asked again after a failure. For a name that it
	// does not know, which may be about to be made or be another mode's, the wait doubles.
	missLife      = 5 * time.Second
	lookupTimeout = 10 * time.Second
	// stalePatience is how long a request waits for a fresher answer when it has an earlier one.
	stalePatience    = time.Second
	maxCachedNames   = 10_000
	maxProductPrices = 100
)

var errSlowPrices = httpjson.Unavailable("Stripe is slow to show the prices; try again")

// A List caches what each name stands for, and keeps the last answer in use while Stripe gives none.
type List struct {
	stripe *stripeapi.Client

	lookups singleflight.Group
	mu      sync.Mutex
	byName  map[string]lookup
	// catalog is the plans file under which they were read.
	catalog rules.Catalog
}

// NewList returns a List. The client is nil without an API key.
func NewList(stripe *stripeapi.Client) *List { return &List{stripe: stripe} }

type lookup struct {
	prices []Price
	err    error
	at     time.Time
	life   time.Duration
}

// follow has every name read again once the plans file is edited, since prices are usually edited with it.
func (l *List) follow(catalog rules.Catalog) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if reflect.DeepEqual(catalog, l.catalog) {
		return
	}
	l.catalog = catalog
	for name, known := range l.byName {
		known.life = 0
		l.byName[name] = known
	}
}

// UnitAmounts returns what one unit of a price costs, by currency. Tiers and packages have no such amount.
func (l *List) UnitAmounts(ctx context.Context, id string) (map[string]int64, error) {
	found, err := l.get(ctx, id)
	amounts := map[string]int64{}
	for _, price := range found {
		if price.ID != id || price.packaged {
			continue
		}
		for currency, amount := range price.UnitAmounts {
			if amount != nil {
				amounts[currency] = *amount
			}
		}
	}
	return amounts, err
}

// get keeps an earlier answer in use while Stripe gives none.
func (l *List) get(ctx context.Context, name string) ([]Price, error) {
	known := l.known(name)
	if time.Since(known.at) < known.life {
		return known.prices, known.err
	}
	var impatient <-chan time.Time
	if len(known.prices) > 0 {
		impatient = time.After(stalePatience)
	}
	select {
	case answer := <-l.lookups.DoChan(name, func() (any, error) { return l.renew(ctx, name) }):
		return answer.Val.([]Price), answer.Err
	case <-impatient:
		return known.prices, nil
	case <-ctx.Done():
		return nil, errSlowPrices
	}
}

func (l *List) known(name string) lookup {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.byName[name]
}

func (l *List) renew(ctx context.Context, name string) ([]Price, error) {
	known := l.known(name)
	if time.Since(known.at) < known.life {
		return known.prices, known.err
	}
	// Others wait on this call, so it outlives a caller who leaves.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), lookupTimeout)
	defer cancel()
	prices, err := l.LookUp(ctx, name)
	fresh := lookup{prices: prices, err: err, at: time.Now(), life: missLife}
	switch {
	case err != nil && len(known.prices) > 0:
		zerolog.Ctx(ctx).Warn().Err(err).Msg("could not read a price again; the last answer stays in use")
		fresh.prices = known.prices
		fresh.err = nil
	case len(prices) > 0:
		fresh.life = priceLife
	case err == nil:
		fresh.life = min(max(2*known.life, missLife), priceLife)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.byName == nil || len(l.byName) >= maxCachedNames {
		l.byName = map[string]lookup{}
	}
	l.byName[name] = fresh
	return fresh.prices, fresh.err
}

// LookUp asks Stripe for the prices that a name stands for, on sale or not. It tries the likelier meaning
// first: a lookup key may look like an id, and an old plan's id like anything.
func (l *List) LookUp(ctx context.Context, name string) ([]Price, error) {
	meanings := []func(context.Context, string) ([]Price, error){l.byLookupKey, l.byID}
	switch {
	case looksLikeID(name):
		slices.Reverse(meanings)
	case strings.HasPrefix(name, "prod_"):
		meanings = slices.Insert(meanings, 0, l.byProduct)
	default:
		meanings = append(meanings, l.byProduct)
	}
	for _, meaning := range meanings {
		prices, err := meaning(ctx, name)
		if err != nil && !stripeapi.Missing(err) {
			return nil, err
		}
		if len(prices) > 0 {
			return prices, nil
		}
	}
	return nil, nil
}

func looksLikeID(name string) bool { return strings.HasPrefix(name, "price_") }

func (l *List) byID(ctx context.Context, id string) ([]Price, error) {
	fetched, err := l.stripe.Get(ctx, stripeapi.Price, id, "currency_options")
	if err != nil {
		return nil, err
	}
	price, err := readPrice(fetched)
	if err != nil {
		return nil, err
	}
	return []Price{price}, nil
}

func (l *List) byLookupKey(ctx context.Context, key string) ([]Price, error) {
	return l.list(ctx, url.Values{"lookup_keys[]": {key}})
}

func (l *List) byProduct(ctx context.Context, id string) ([]Price, error) {
	return l.list(ctx, url.Values{"product": {id}, "active": {"true"}})
}

// list returns the oldest first, so that adding a price to a product does not change which is its first.
func (l *List) list(ctx context.Context, filter url.Values) (prices []Price, _ error) {
	filter.Set("expand[]", "data.currency_options")
	for fetched, err := range l.stripe.List(ctx, stripeapi.Price, filter) {
		if err != nil {
			return nil, err
		}
		price, err := readPrice(fetched)
		if err != nil {
			return nil, err
		}
		prices = append(prices, price)
		if len(prices) == maxProductPrices {
			break
		}
	}
	slices.Reverse(prices)
	return prices, nil
}
