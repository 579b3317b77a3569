// Package notify sends the stored notices to the application, as Standard Webhooks.
//
// Any number of instances may send at once. Each claims some users' queues, posts the first notice of each, and
// records the answer before that user's next notice is claimed. If an instance dies, its claims run out and
// another sends the same notices again. So a notice can arrive twice, but never after one that follows it.
package notify

import (
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/rs/zerolog"
	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/pawl/pawl/internal/billing/notices"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/periodic"
)

const (
	// An instance has at most so many requests under way to one URL. Retries have their own
	// share, so that users whose requests hang cannot take the room of the others.
	firstAttempts = 64
	retries       = 16

	requestTimeout = 15 * time.Second
	// lease is how long a claim lasts. The request has ended well before.
	lease = requestTimeout + 5*time.Second

	// A round costs as much as dozens of notices. So while busyFrom requests or more are under way, the next
	// round waits up to gatherTime for them, and records them together.
	busyFrom   = 16
	gatherTime = 10 * time.Millisecond

	// failurePause follows a round in which every attempt failed, so that a receiver that is down costs little.
	failurePause = 100 * time.Millisecond
	// At a shutdown, the requests under way get drainTime to finish, and recording their outcomes gets as long.
	drainTime = 2 * time.Second
)

// A Sender delivers notices. Only Wake may be called while it runs.
type Sender struct {
	// BeforeSending, if set, is called between claiming notices and sending them.
	BeforeSending func(context.Context)

	pool *pgxpool.Pool
	// given is false if the settings leave the stored URLs as they are.
	given     bool
	urls      map[string]*url.URL
	names     []string
	signers   []*standardwebhooks.Webhook
	transport *http.Transport
	metrics   metrics
	// failureLog keeps a receiver that is down to a line a minute.
	failureLog zerolog.Sampler

	woken chan struct{}
	// room holds how many more requests each share may start, and underWay counts those that have not been received from finished.
	room     map[notices.Share]int
	underWay int
	finished chan notices.Outcome
	// unrecorded holds the outcomes that are not in the database yet. They outlast an outage.
	unrecorded []notices.Outcome
}

// New checks the settings and returns a Sender. The registry may be nil.
func New(config Config, pool *pgxpool.Pool, registry prometheus.Registerer) (_ *Sender, err error) {
	s := &Sender{
		pool: pool, given: len(config.URLs) > 0, transport: newTransport(), failureLog: &zerolog.BurstSampler{Burst: 1, Period: time.Minute},
		woken: make(chan struct{}, 1), room: map[notices.Share]int{},
	}
	if s.urls, err = parseURLs(config.URLs); err != nil {
		return nil, err
	}
	s.names = slices.Sorted(maps.Keys(s.urls))
	if len(s.names) > 0 {
		if s.signers, err = parseSecrets(config.Secrets); err != nil {
			return nil, err
		}
	}
	for _, name := range s.names {
		s.room[notices.Share{URL: name}] = firstAttempts
		s.room[notices.Share{URL: name, Failing: true}] = retries
	}
	s.finished = make(chan notices.Outcome, len(s.names)*(firstAttempts+retries))
	s.metrics = newMetrics(registry)
	return s, nil
}

// URLs returns the names of the URLs that it sends to.
func (s *Sender) URLs() []string { return s.names }

// StoreURLs has every process store notices for this Sender's URLs from now on. If it was given none, nothing changes.
func (s *Sender) StoreURLs(ctx context.Context, log zerolog.Logger) error {
	if !s.given {
		return nil
	}
	givenUp, err := notices.SetURLs(ctx, s.pool, s.names)
	if givenUp > 0 {
		log.Warn().Int64("notices", givenUp).Msg("gave up the notices that waited for a URL that --notify-url no longer has; see `pawl notices`")
	}
	return err
}

// Wake says that a notice is due. The Sender does not look by itself. It never waits.
func (s *Sender) Wake() {
	select {
	case s.woken <- struct{}{}:
	default:
	}
}

// Run sends notices until ctx ends or the database fails. After a failure it may be called again, and carries on.
func (s *Sender) Run(ctx context.Context) error {
	defer s.drainIfStopped(ctx)
	for {
		s.collect()
		allFailed := len(s.unrecorded) > 0 && !slices.ContainsFunc(s.unrecorded, func(o notices.Outcome) bool { return o.Error == "" })
		if err := s.recordAndClaim(ctx); err != nil {
			return err
		}
		periodic.Succeeded(ctx)
		if allFailed {
			if err := periodic.Sleep(ctx, failurePause); err != nil {
				return err
			}
		}
		if err := s.awaitWork(ctx); err != nil {
			return err
		}
	}
}

// awaitWork returns when a request has finished or a notice may be due.
func (s *Sender) awaitWork(ctx context.Context) error {
	select {
	case <-ctx.Done():
	case <-s.woken:
	case outcome := <-s.finished:
		s.receive(outcome)
	}
	return ctx.Err()
}

func (s *Sender) collect() {
	if s.underWay >= busyFrom {
		s.gather()
	}
	for len(s.finished) > 0 {
		s.receive(<-s.finished)
	}
}

func (s *Sender) gather() {
	enough := time.After(gatherTime)
	for s.underWay > 0 {
		select {
		case outcome := <-s.finished:
			s.receive(outcome)
		case <-enough:
			return
		}
	}
}

func (s *Sender) receive(outcome notices.Outcome) {
	s.room[outcome.Share]++
	s.underWay--
	s.unrecorded = append(s.unrecorded, outcome)
}

// recordAndClaim does both in one transaction, so that a user's notices cost one commit each, and busy times far fewer.
func (s *Sender) recordAndClaim(ctx context.Context) error {
	// Counting from before the claim keeps each request within its lease, however long the commit takes.
	deadline := time.Now().Add(requestTimeout)
	var claims []notices.Claim
	// A shutdown does not cut the transaction short at once, or claims could commit that nobody then releases.
	finishing, cancel := lingering(ctx)
	defer cancel()
	if err := db.InTx(finishing, s.pool, func(tx *db.Tx) (err error) {
		if err = notices.Release(finishing, tx, s.unrecorded); err == nil {
			claims, err = notices.ClaimDue(finishing, tx, s.room, lease)
		}
		return err
	}); err != nil {
		return err
	}
	s.unrecorded = nil
	if len(claims) > 0 && s.BeforeSending != nil {
		s.BeforeSending(ctx)
	}
	for _, claim := range claims {
		s.room[claim.Share]--
		s.underWay++
		go func() { s.finished <- s.attempt(ctx, claim, deadline) }()
	}
	return nil
}

func (s *Sender) attempt(ctx context.Context, claim notices.Claim, deadline time.Time) notices.Outcome {
	began := time.Now()
	if claim.ID == "" || ctx.Err() != nil || began.After(deadline) {
		return notices.Outcome{Claim: claim}
	}
	finishing, stop := lingering(ctx)
	defer stop()
	bounded, cancel := context.WithDeadline(finishing, deadline)
	defer cancel()
	var r reply
	if err := periodic.Recover(ctx, func() error { r = s.post(bounded, claim); return nil }); err != nil {
		r.problem = err.Error()
	}
	if r.status == 0 && finishing.Err() != nil { // The receiver is not at fault.
		return notices.Outcome{Claim: claim}
	}

	outcome := judge(claim, r)
	s.metrics.attempts.WithLabelValues(outcomeLabels[outcome.State]).Inc()
	if outcome.State == notices.Delivered {
		s.metrics.delay.Observe((claim.Age + time.Since(began)).Seconds())
	} else {
		log := zerolog.Ctx(ctx).Sample(s.failureLog)
		log.Warn().Str("url", claim.URL).Str("notice", claim.ID).Str("cause", r.problem).Msg("a notice was not delivered; `pawl notices` lists all such")
	}
	return outcome
}

// drainIfStopped hands the claims back at a shutdown, so that no user waits for one to run out.
func (s *Sender) drainIfStopped(ctx context.Context) {
	if ctx.Err() == nil {
		return
	}
	for s.underWay > 0 {
		s.receive(<-s.finished)
	}
	s.transport.CloseIdleConnections()
	if len(s.unrecorded) == 0 {
		return
	}
	ctx, cancel := lingering(ctx)
	defer cancel()
	if err := db.InTx(ctx, s.pool, func(tx *db.Tx) error { return notices.Release(ctx, tx, s.unrecorded) }); err != nil {
		zerolog.Ctx(ctx).Warn().Err(err).Msg("could not record the last notices as sent, so they will be sent again")
	}
	s.unrecorded = nil // Run is called again after a sleep, and must not count these attempts twice.
}

// lingering returns a context that ends drainTime after ctx does.
func lingering(ctx context.Context) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(drainTime, cancel) })
	return longer, func() { stop(); cancel() }
}
