package stripeapi

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"golang.org/x/time/rate"
)

// Stripe's limits, in requests a second. Other instances and the application draw on them too.
const (
	liveRate     = 100
	testRate     = 25
	endpointRate = 25
	// In live mode meter events have a limit of their own, of 1,000. Pawl takes half.
	meterEventRate = 500
)

// limits keep one process within Stripe's rate limits.
type limits struct {
	account *rate.Limiter
	// background is half of the account's limit, so that buyers always have the other half.
	background *rate.Limiter
	// meterEvents is nil in test mode, where they count like any other request.
	meterEvents *rate.Limiter

	endpointRate int
	mu           sync.Mutex
	endpoints    map[string]*rate.Limiter
}

func newLimits(config Config) *limits {
	perSecond := testRate
	if config.Livemode {
		perSecond = liveRate
	}
	perSecond = cmp.Or(config.Rate, perSecond)
	l := &limits{
		account: atMost(perSecond), background: atMost((perSecond + 1) / 2),
		endpointRate: cmp.Or(config.Rate, endpointRate), endpoints: map[string]*rate.Limiter{},
	}
	if config.Livemode {
		l.meterEvents = atMost(cmp.Or(config.Rate, meterEventRate))
	}
	return l
}

// atMost returns a limiter whose burst and steady rate add up to perSecond, since one second can hold both.
func atMost(perSecond int) *rate.Limiter {
	burst := max(perSecond/5, 1)
	return rate.NewLimiter(rate.Limit(max(perSecond-burst, 1)), burst)
}

func (l *limits) wait(ctx context.Context, r request, background bool) error {
	if r.path == meterEventsPath && l.meterEvents != nil {
		return l.meterEvents.Wait(ctx)
	}
	if background {
		if err := l.background.Wait(ctx); err != nil {
			return err
		}
	}
	if err := l.account.Wait(ctx); err != nil {
		return err
	}
	return l.endpoint(r).Wait(ctx)
}

// endpoint returns the limiter that a request shares with those that differ only in an object's id.
func (l *limits) endpoint(r request) *rate.Limiter {
	resource, _, _ := strings.Cut(strings.TrimPrefix(r.path, "/v1/"), "/")
	name := r.operation + " " + resource
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.endpoints[name] == nil {
		l.endpoints[name] = atMost(l.endpointRate)
	}
	return l.endpoints[name]
}
