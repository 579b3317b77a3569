// Package prices turns the names in the plans file into Stripe prices.
package prices

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/singleflight"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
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

// A Price is a Stripe price as a pricing page needs it.
type Price struct {
	ID        string  `json:"id"`
	LookupKey *string `json:"lookup_key"`
	Product   string  `json:"product"`
	Currency  string  `json:"currency"`
	// UnitAmount is in the currency's smallest unit, and null for a tiered price.
	UnitAmount    *int64 `json:"unit_amount"`
	Interval      string `json:"interval"`
	IntervalCount int64  `json:"interval_count"`
	Metered       bool   `json:"metered"`

	OnSale bool `json:"-"`
}

func priceOf(fetched store.Fetched) Price {
	object := gjson.ParseBytes(fetched.JSON)
	p := Price{
		ID: object.Get("id").Str, LookupKey: rules.OrNil(object.Get("lookup_key").Str), Product: stripeapi.ID(fetched, "product"),
		Currency: object.Get("currency").Str, Interval: object.Get("recurring.interval").Str,
		IntervalCount: max(object.Get("recurring.interval_count").Int(), 1), Metered: object.Get("recurring.usage_type").Str == "metered",
		OnSale: object.Get("active").Raw != "false" && object.Get("type").Str != "one_time",
	}
	if amount := object.Get("unit_amount"); amount.Type == gjson.Number {
		p.UnitAmount = new(amount.Int())
	}
	return p
}

// A List turns the names in the plans file into prices: a price id, a lookup key or a product id.
type List struct {
	stripe *stripeapi.Client

	lookups singleflight.Group
	mu      sync.Mutex
	byName  map[string]lookup
}

// NewList returns a List. The client is nil without an API key.
func NewList(stripe *stripeapi.Client) *List { return &List{stripe: stripe} }

type lookup struct {
	prices []Price
	err    error
	at     time.Time
	life   time.Duration
}

// Choose returns what a request asks to buy. The price may be one that is no longer on sale.
func (l *List) Choose(ctx context.Context, catalog rules.Catalog, planName, priceName string) (string, Price, error) {
	plan, listed := catalog.Plan(planName)
	switch {
	case planName != "" && !listed:
		return "", Price{}, httpjson.Invalid("plan", "is not in the plans file")
	case priceName == "" && len(plan.Prices) == 0:
		return "", Price{}, httpjson.Invalid("plan", "has no price in the plans file, so there is nothing to buy")
	case priceName == "":
		chosen, err := l.firstOnSale(ctx, plan.Prices...)
		if err == nil && chosen.ID == "" {
			err = httpjson.Invalid("plan", "has no price that this Stripe account knows; check the plans file and the key's mode")
		}
		return plan.Name, chosen, err
	}

	chosen, err := l.firstOnSale(ctx, priceName)
	if err != nil {
		return "", Price{}, err
	}
	item := schema.Item{Price: chosen.ID, LookupKey: *cmp.Or(chosen.LookupKey, new(string)), Product: chosen.Product}
	plan, _, listed = catalog.Match([]schema.Item{item})
	switch {
	case chosen.ID == "":
		err = httpjson.Invalid("price", "is no price id, lookup key or product id that this Stripe account knows")
	case !listed && len(catalog.Plans) > 0:
		_, unread := l.get(ctx, priceName) // A plan may list it by a lookup key or a product that Stripe failed to show.
		err = cmp.Or(unread, error(httpjson.Invalid("price", "is in no plan of the plans file, so it would buy nothing")))
	case planName != "" && planName != plan.Name:
		err = httpjson.Invalid("price", "belongs to the plan %s, not to the one given", plan.Name)
	}
	return cmp.Or(plan.Name, item.LookupKey, item.Price), chosen, err
}

// firstOnSale falls back on the first that is not, and then on the zero price. A sale need not
// wait for a price's details, so an id that cannot be read is left for Stripe to judge.
func (l *List) firstOnSale(ctx context.Context, names ...string) (fallback Price, _ error) {
	for _, name := range names {
		prices, err := l.get(ctx, name)
		if i := slices.IndexFunc(prices, func(p Price) bool { return p.OnSale }); i >= 0 {
			return prices[i], nil
		}
		if len(prices) == 0 && looksLikeID(name) {
			prices = []Price{{ID: name, OnSale: true}}
		}
		if err != nil {
			if !looksLikeID(name) {
				return Price{}, err
			}
			zerolog.Ctx(ctx).Warn().Err(err).Msg("could not read a price; its id is used as it stands")
			return prices[0], nil
		}
		if len(prices) > 0 {
			fallback = cmp.Or(fallback, prices[0])
		}
	}
	return fallback, nil
}

// onSale returns each price of the names once, in their order.
func (l *List) onSale(ctx context.Context, names []string) (all []Price, _ error) {
	for _, name := range names {
		prices, err := l.get(ctx, name)
		if err != nil {
			return nil, err
		}
		for _, p := range prices {
			if p.OnSale && !slices.ContainsFunc(all, func(listed Price) bool { return listed.ID == p.ID }) {
				all = append(all, p)
			}
		}
	}
	return all, nil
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
	prices, err := l.ask(ctx, name)
	fresh := lookup{prices, err, time.Now(), missLife}
	switch {
	case err != nil && len(known.prices) > 0:
		zerolog.Ctx(ctx).Warn().Err(err).Msg("could not read a price again; the last answer stays in use")
		fresh.prices, fresh.err = known.prices, nil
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

// ask tries the likelier meaning first: a lookup key may look like an id, and an old plan's id like anything.
func (l *List) ask(ctx context.Context, name string) ([]Price, error) {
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
		if prices, err := meaning(ctx, name); len(prices) > 0 || err != nil && !stripeapi.Missing(err) {
			return prices, err
		}
	}
	return nil, nil
}

func looksLikeID(name string) bool { return strings.HasPrefix(name, "price_") }

func (l *List) byID(ctx context.Context, id string) ([]Price, error) {
	fetched, err := l.stripe.Get(ctx, stripeapi.Price, id)
	if err != nil {
		return nil, err
	}
	return []Price{priceOf(fetched)}, nil
}

func (l *List) byLookupKey(ctx context.Context, key string) ([]Price, error) {
	return l.list(ctx, url.Values{"lookup_keys[]": {key}})
}

func (l *List) byProduct(ctx context.Context, id string) ([]Price, error) {
	return l.list(ctx, url.Values{"product": {id}, "active": {"true"}, "type": {"recurring"}})
}

// list returns the oldest first, so that adding a price to a product does not change which is its first.
func (l *List) list(ctx context.Context, filter url.Values) (prices []Price, _ error) {
	for fetched, err := range l.stripe.List(ctx, stripeapi.Price, filter) {
		if err != nil {
			return nil, err
		}
		if prices = append(prices, priceOf(fetched)); len(prices) == maxProductPrices {
			break
		}
	}
	slices.Reverse(prices)
	return prices, nil
}

// LookUp reads a name from the plans file afresh. It returns the ids of the
// prices on sale under it, and whether Stripe knows the name at all.
func (l *List) LookUp(ctx context.Context, name string) (onSale []string, known bool, err error) {
	prices, err := l.ask(ctx, name)
	for _, p := range prices {
		if p.OnSale {
			onSale = append(onSale, p.ID)
		}
	}
	return onSale, len(prices) > 0, err
}
