package stripesim

import (
	"math"
	"net/http"
	"sync"
)

// Always, as a number of times, makes a fault last until [Server.Heal].
const Always = math.MaxInt

var (
	errInternal    = &Error{Status: http.StatusInternalServerError, Type: "api_error", Message: "An unknown error occurred."}
	errUnavailable = &Error{Status: http.StatusServiceUnavailable, Type: "api_error", Message: "The service is unavailable."}
	errForbidden   = refuse("The provided key does not have the required permissions.").withStatus(http.StatusForbidden)
	errRateLimit   = refuse("Request rate limit exceeded.").withCode("rate_limit").withStatus(http.StatusTooManyRequests)
)

// fault is trouble for some calls of a route. Faults on one route take turns, in the order they were set.
type fault struct {
	route Route
	spare int // Calls to let through first.
	times int

	turnAway        *Error // Answered before the idempotency key is looked at.
	crashBeforeWork bool
	crashAfterWork  bool
	loseReply       bool
	beforeWork      *Gate
	beforeReply     *Gate
}

// RateLimit answers the next calls of a route with 429.
func (s *Server) RateLimit(route Route, times int) {
	s.add(fault{route: route, times: times, turnAway: errRateLimit})
}

// Unavailable answers the next calls with 503, which an idempotency key does not remember.
func (s *Server) Unavailable(route Route, times int) {
	s.add(fault{route: route, times: times, turnAway: errUnavailable})
}

// Forbid answers a route with 403, as for a restricted key without that permission, until [Server.Heal].
func (s *Server) Forbid(route Route) {
	s.add(fault{route: route, times: Always, turnAway: errForbidden})
}

// Fail answers the next calls with 500 and does nothing. Their idempotency keys replay that 500.
func (s *Server) Fail(route Route, times int) {
	s.add(fault{route: route, times: times, crashBeforeWork: true})
}

// FailAfterWork does what the next calls ask, and still answers 500.
func (s *Server) FailAfterWork(route Route, times int) {
	s.add(fault{route: route, times: times, crashAfterWork: true})
}

// LoseReply does what the next calls ask, and then cuts their connections.
func (s *Server) LoseReply(route Route, times int) {
	s.add(fault{route: route, times: times, loseReply: true})
}

// BreakListing serves so many more pages of a route, and then answers 500 until [Server.Heal].
func (s *Server) BreakListing(route Route, pages int) {
	s.add(fault{route: route, spare: pages, times: Always, turnAway: errInternal})
}

// Hold stops the next call of a route before its work, with its idempotency key in flight.
// Once released it does the work even if the caller has gone.
func (s *Server) Hold(route Route) *Gate {
	gate := s.newGate()
	s.add(fault{route: route, times: 1, beforeWork: gate})
	return gate
}

// HoldReply stops the next call of a route after its work, so that its answer can grow stale.
func (s *Server) HoldReply(route Route) *Gate {
	gate := s.newGate()
	s.add(fault{route: route, times: 1, beforeReply: gate})
	return gate
}

// CutLists makes the lists inside the API's objects, such as items and lines, show at most n entries and has_more.
// For an event, see [Format.CutLists].
func (s *Server) CutLists(n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cutAt = &n
}

// IgnoreVersions makes the API answer in the [Basil] shape, whatever version a request asks for.
func (s *Server) IgnoreVersions() { s.onlyBasil.Store(true) }

// Heal ends every fault and releases every held call.
func (s *Server) Heal() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, gate := range s.gates {
		gate.Release()
	}
	s.faults, s.gates, s.cutAt = nil, nil, nil
}

// Calls counts the requests that a route has had, refused ones too.
func (s *Server) Calls(route Route) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[route]
}

func (s *Server) add(f fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, &f)
}

// arrive counts a call and returns the trouble that it meets.
func (s *Server) arrive(route Route) (trouble fault, cutAt *int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls[route]++
	s.calls[AnyRoute]++
	for _, f := range s.faults {
		switch {
		case f.times == 0 || f.route != route && f.route != AnyRoute:
		case f.spare > 0:
			f.spare--
		default:
			f.times--
			return *f, s.cutAt
		}
	}
	return fault{}, s.cutAt
}

// Gate holds one call.
type Gate struct {
	arrived  chan struct{}
	released chan struct{}
	release  sync.Once
}

func (s *Server) newGate() *Gate {
	s.mu.Lock()
	defer s.mu.Unlock()
	gate := &Gate{arrived: make(chan struct{}), released: make(chan struct{})}
	s.gates = append(s.gates, gate)
	return gate
}

// Arrived is closed when the call is being held.
func (g *Gate) Arrived() <-chan struct{} { return g.arrived }

// Release lets the call go on.
func (g *Gate) Release() { g.release.Do(func() { close(g.released) }) }

func (g *Gate) pass() {
	if g != nil {
		close(g.arrived)
		<-g.released
	}
}
