package overage

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/tidwall/gjson"
	"golang.org/x/sync/singleflight"

	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

// meterLife is how long a price's meter is remembered. Only whether it is active can change.
const meterLife = time.Hour

// ErrUnfit marks a price that cannot bill overage.
var ErrUnfit = errors.New("cannot bill overage")

// NeedsOperator reports whether a failure will last until somebody acts.
func NeedsOperator(err error) bool {
	refusedForGood := stripeapi.Refused(err) && stripeapi.FailedForGood(err)
	return refusedForGood || errors.Is(err, ErrUnfit)
}

// A Meter is a metered price, with the meter that it bills.
type Meter struct {
	ID string
	// FreeUnits is the size of a graduated price's first tier, if its units cost nothing.
	FreeUnits int64
	// FreeByVolume says that the first tier is free only until the quantity passes it.
	FreeByVolume bool

	product string
	// packaged says that an invoice shows packages, and not units.
	packaged    bool
	eventName   string
	customerKey string
	valueKey    string
}

// ReadMeter asks Stripe about a price. The error is [ErrUnfit] unless it has an active meter that sums.
func ReadMeter(ctx context.Context, stripe *stripeapi.Client, priceID string) (Meter, error) {
	fetched, err := stripe.ForChanges().Get(ctx, stripeapi.Price, priceID, "tiers")
	if stripeapi.NotFound(err) {
		return Meter{}, fmt.Errorf("%s %w, because this account lacks it", priceID, ErrUnfit)
	}
	if err != nil {
		return Meter{}, err
	}
	price := gjson.ParseBytes(fetched.JSON)
	m := Meter{ID: price.Get("recurring.meter").Str, product: price.Get("product").Str, packaged: price.Get("transform_quantity").IsObject()}
	if m.ID == "" {
		return m, fmt.Errorf("%s %w, because it has no meter", priceID, ErrUnfit)
	}
	first := price.Get("tiers.0")
	free := first.Exists() && first.Get("unit_amount").Int() == 0 && first.Get("unit_amount_decimal").Float() == 0
	switch {
	case free && price.Get("tiers_mode").Str == "graduated":
		m.FreeUnits = first.Get("up_to").Int()
	case free:
		m.FreeByVolume = true
	}

	fetched, err = stripe.GetMeter(ctx, m.ID)
	if err != nil {
		return Meter{}, err
	}
	meter := gjson.ParseBytes(fetched.JSON)
	m.eventName = meter.Get("event_name").Str
	m.customerKey = meter.Get("customer_mapping.event_payload_key").Str
	m.valueKey = meter.Get("value_settings.event_payload_key").Str
	switch {
	case meter.Get("default_aggregation.formula").Str != "sum":
		return m, fmt.Errorf("%s %w, because its meter does not sum", priceID, ErrUnfit)
	case meter.Get("event_time_window").Str != "":
		return m, fmt.Errorf("%s %w, because its meter keeps only one event of each hour or day", priceID, ErrUnfit)
	case meter.Get("status").Str != "active":
		return m, fmt.Errorf("%s %w, because its meter is deactivated", priceID, ErrUnfit)
	}
	return m, nil
}

// meterCache holds the fit meters by price. An account has few.
type meterCache struct {
	reads singleflight.Group
	known sync.Map
}

type cachedMeter struct {
	Meter
	at time.Time
}

func (r *Reporter) meter(ctx context.Context, price string) (Meter, error) {
	if known, ok := r.meters.known.Load(price); ok && time.Since(known.(cachedMeter).at) < meterLife {
		return known.(cachedMeter).Meter, nil
	}
	read, err, _ := r.meters.reads.Do(price, func() (any, error) {
		m, err := ReadMeter(ctx, r.stripe, price)
		if err == nil {
			r.meters.known.Store(price, cachedMeter{m, time.Now()})
		}
		return m, err
	})
	return read.(Meter), err
}
