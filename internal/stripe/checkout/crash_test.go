package checkout_test

import (
	"net/http"
	"testing"

	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

const ageRows = `UPDATE pawl.checkout_sessions SET changed_at = changed_at - interval '46 seconds'`

func TestEveryFailureEndsInOneUsableSession(t *testing.T) {
	t.Parallel()
	shop := openShop(t)
	shop.exec(`CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE 'the disk is full' USING ERRCODE = '53100'; END $$`)
	// strand leaves what a crash would: a row that is creating, with or without a session behind it.
	strand := func(t *testing.T, s *shopUser, fault func(stripesim.Route, int)) {
		fault(stripesim.CreateCheckout, stripesim.Always)
		wantProblem(t, s.click(s.user, pro), http.StatusServiceUnavailable, "stripe_unavailable")
		s.api.Heal()
	}
	for name, story := range map[string]func(t *testing.T, s *shopUser){
		"one reply is lost": func(t *testing.T, s *shopUser) {
			s.api.LoseReply(stripesim.CreateCheckout, 1)
			s.checkout(s.user, pro)
			want(t, "sessions", s.sessions(s.user), 1)
		},
		"the call never got through": func(t *testing.T, s *shopUser) {
			strand(t, s, s.api.RateLimit)
			s.checkout(s.user, pro)
			want(t, "sessions", s.sessions(s.user), 1)
		},
		"every reply is lost, and the next click differs": func(t *testing.T, s *shopUser) {
			strand(t, s, s.api.LoseReply)
			wantProblem(t, s.click(s.user, basic), http.StatusConflict, "checkout_open")
			want(t, "the email of the stored call", s.checkout(s.user, pro+`, "email": "late@app.test"`).Email, "")
			want(t, "sessions", s.sessions(s.user), 1)
		},
		"a stranded row over 45 s old is replaced": func(t *testing.T, s *shopUser) {
			strand(t, s, s.api.LoseReply)
			s.exec(ageRows)
			session := s.checkout(s.user, basic)
			want(t, "the price", session.Order.Price, "price_basic")
			want(t, "the next click's session", s.checkout(s.user, basic).ID, session.ID)
		},
		"a frozen request wakes after it was replaced": func(t *testing.T, s *shopUser) {
			gate := s.api.HoldReply(stripesim.CreateCheckout)
			frozen := s.later(s.user, pro)
			<-gate.Arrived()
			s.exec(ageRows)
			session := s.checkout(s.user, `"price": "price_pro"`)
			gate.Release()
			want(t, "the frozen request's session", s.wantCheckout(frozen()).ID, session.ID)
			want(t, "open sessions", s.sessions(s.user, stripesim.CheckoutOpen), 1)
		},
		"a second click waits for the call in flight, and neither holds a transaction": func(t *testing.T, s *shopUser) {
			calls := s.api.Calls(stripesim.CreateCheckout)
			gate := s.api.Hold(stripesim.CreateCheckout)
			one := s.later(s.user, pro)
			<-gate.Arrived()
			two := s.later(s.user, `"price": "price_pro"`)
			pawltest.Eventually(t, "the client's own retries to run out", func() bool { return s.api.Calls(stripesim.CreateCheckout) > calls+4 })
			s.exec(`BEGIN; SET LOCAL lock_timeout = '5s'; LOCK pawl.checkout_sessions; COMMIT`)
			gate.Release()
			want(t, "the second click's session", s.wantCheckout(two()).ID, s.wantCheckout(one()).ID)
			want(t, "sessions", s.sessions(s.user), 1)
		},
		"a 500, which its key would replay": func(t *testing.T, s *shopUser) {
			s.api.FailAfterWork(stripesim.CreateCheckout, 1)
			session := s.checkout(s.user, pro)
			want(t, "the next click's session", s.checkout(s.user, pro).ID, session.ID)
		},
		"nothing but 500s": func(t *testing.T, s *shopUser) {
			calls := s.api.Calls(stripesim.CreateCheckout)
			strand(t, s, s.api.Fail)
			want(t, "calls", s.api.Calls(stripesim.CreateCheckout)-calls, 2)
			s.checkout(s.user, basic)
		},
		"a refusal takes no slot": func(t *testing.T, s *shopUser) {
			wantProblem(t, s.click(s.user, pro+`, "stripe_params": {"colour": "red"}`), http.StatusBadRequest, "stripe_refused")
			s.checkout(s.user, basic)
		},
		"a session that cannot be stored is expired": func(t *testing.T, s *shopUser) {
			s.exec(`CREATE TRIGGER refuse BEFORE UPDATE ON pawl.checkout_sessions EXECUTE FUNCTION refuse()`)
			answer := s.click(s.user, pro)
			s.exec(`DROP TRIGGER refuse ON pawl.checkout_sessions`)
			wantProblem(t, answer, http.StatusServiceUnavailable, "unavailable")
			want(t, "expired sessions", s.sessions(s.user, stripesim.CheckoutExpired), 1)
			s.checkout(s.user, pro)
			want(t, "open sessions", s.sessions(s.user, stripesim.CheckoutOpen), 1)
		},
	} {
		shop.tell(t, name, story)
	}
}
