package sandbox

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

const (
	// keptEvents is how many delivered events the simulated Stripe still lists.
	keptEvents = 2000
	// groupSpan is how close in time events must be for Pawl to get them together while the clock runs ahead.
	groupSpan = time.Hour
)

// sync brings Pawl up to the simulated Stripe: its events, and its clock.
//
// After `advance 40d`, Stripe is already 40 days on. Pawl is then walked through those days in steps of at most
// one, getting each event when its own clock reaches it. So grace ends, and notices fall due, in their true order.
// A crash on the way only leaves Pawl behind, and the next sync walks on.
func (s *Sandbox) sync(ctx context.Context) error {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	s.Stripe.RunDue()
	events, target := s.Stripe.EventsAfter(s.delivered), s.Stripe.Ahead()
	if unsaved := s.unsaved.Swap(false); !unsaved && len(events) == 0 && target == s.ahead {
		return nil
	}
	if err := s.save(ctx); err != nil {
		s.unsaved.Store(true)
		return err
	}
	for len(events) > 0 || target != s.ahead {
		ahead, count := s.nextStep(events, target)
		if err := s.setClock(ctx, ahead); err != nil {
			return err
		}
		if err := s.deliver(ctx, events[:count], ahead != target); err != nil {
			return err
		}
		if events = events[count:]; ahead != target {
			if err := s.service.RunDue(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// nextStep returns how far ahead Pawl's clock goes next, and how many of the events are due by then.
func (s *Sandbox) nextStep(events []stripesim.Event, target time.Duration) (ahead time.Duration, count int) {
	realNow := time.Now().Truncate(time.Second)
	aheadAt := func(e stripesim.Event) time.Duration { return e.Created.Sub(realNow) }
	if ahead = min(target, s.ahead+day); len(events) > 0 {
		ahead = min(ahead, max(s.ahead, aheadAt(events[0]))+groupSpan)
	}
	count = slices.IndexFunc(events, func(e stripesim.Event) bool { return aheadAt(e) > ahead })
	if count < 0 || ahead == target {
		count = len(events)
	}
	if count > 0 && ahead != target {
		ahead = max(s.ahead, aheadAt(events[count-1]))
	}
	return ahead, count
}

func (s *Sandbox) setClock(ctx context.Context, ahead time.Duration) error {
	if ahead == s.ahead {
		return nil
	}
	if err := s.queries.SetClockAhead(ctx, int64(ahead/time.Second)); err != nil {
		return fmt.Errorf("move Pawl's clock: %w", err)
	}
	s.ahead = ahead
	return nil
}

// deliver sends events as signed webhooks or, while the clock runs ahead, hands them straight
// to the writer. That spares each of a year's many steps a wait for the stream.
func (s *Sandbox) deliver(ctx context.Context, events []stripesim.Event, direct bool) (err error) {
	if len(events) == 0 {
		return nil
	}
	wanted := subscribedTo(events)
	if direct {
		bodies := make([][]byte, len(wanted))
		for i, e := range wanted {
			bodies[i] = e.Payload()
		}
		err = s.service.ApplyEvents(ctx, bodies)
	} else {
		err = s.webhooks.Deliver(ctx, wanted...)
	}
	if err == nil {
		s.delivered = events[len(events)-1].ID
	}
	return err
}

// subscribedTo returns the events of the types that Pawl's endpoint needs.
func subscribedTo(events []stripesim.Event) []stripesim.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e stripesim.Event) bool { return !slices.Contains(stripeapi.NeededEventTypes, e.Type) })
}

func (s *Sandbox) save(ctx context.Context) error {
	s.Stripe.ForgetEvents(s.delivered, keptEvents)
	state, err := s.Stripe.Save()
	if err == nil {
		err = s.queries.SaveSandbox(ctx, s2.Encode(nil, state), s.delivered, int32(s.socket.Addr().(*net.TCPAddr).Port))
	}
	if err != nil {
		return fmt.Errorf("save the simulated Stripe: %w", err)
	}
	return nil
}

// settle is sync, and then waits until Pawl has applied all that followed.
func (s *Sandbox) settle(ctx context.Context) error {
	if err := s.sync(ctx); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return s.service.AwaitApplied(ctx)
}

// begin comes before each change to the simulated Stripe, and gives it a second of its own. Stripe's times are whole
// seconds, and Pawl settles some ties by asking again two seconds later, which a test could not wait for.
func (s *Sandbox) begin(ctx context.Context) error {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	s.Stripe.RunDue()
	before := s.Stripe.Ahead()
	if s.Stripe.NextSecond(); before != s.ahead {
		return nil // Pawl is still being walked here, and the next sync carries on.
	}
	return s.setClock(ctx, s.Stripe.Ahead())
}

// Act runs a script alone on the simulated Stripe, which may set the clock back meanwhile. The events that
// it causes are sent as webhooks, in the order that arrange gives. Act returns once Pawl has applied them.
func (s *Sandbox) Act(ctx context.Context, script func(), arrange func([]stripesim.Event) []stripesim.Event) error {
	err := func() error {
		s.syncing.Lock()
		defer s.syncing.Unlock()
		script()
		if err := s.save(ctx); err != nil {
			return err
		}
		events := s.Stripe.EventsAfter(s.delivered)
		if err := s.webhooks.Deliver(ctx, arrange(subscribedTo(events))...); err != nil || len(events) == 0 {
			return err
		}
		s.delivered = events[len(events)-1].ID
		return nil
	}()
	if err != nil {
		return err
	}
	return s.settle(ctx)
}

// recording holds back the answer to a request that changes the simulated Stripe, until the change is saved and
// its webhooks are sent. A buyer on a hosted page also waits for Pawl to apply them, as Stripe's redirect does.
func (s *Sandbox) recording(stripe http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodGet {
			stripe.ServeHTTP(w, r)
			return
		}
		<-s.running
		ctx, answer := context.WithoutCancel(r.Context()), httptest.NewRecorder()
		finish := s.settle
		if strings.HasPrefix(r.URL.Path, "/v1/") {
			finish = s.sync
		}
		err := s.begin(ctx)
		if err == nil {
			stripe.ServeHTTP(answer, r)
			s.unsaved.Store(true)
			err = finish(ctx)
		}
		if err != nil {
			http.Error(w, "The sandbox failed: "+err.Error(), http.StatusInternalServerError)
			return
		}
		maps.Copy(w.Header(), answer.Header())
		w.WriteHeader(answer.Code)
		_, _ = answer.Body.WriteTo(w) // A caller who has gone cannot be told.
	})
}
