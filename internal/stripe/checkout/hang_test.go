//go:build faults

package checkout_test

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

// TestEachRouteOutlastsAHangingStripe waits out the real timeouts, all at once.
func TestEachRouteOutlastsAHangingStripe(t *testing.T) {
	var routes sync.WaitGroup
	defer routes.Wait()
	for _, c := range stripeCalls {
		routes.Go(func() {
			t.Run(c.name, func(t *testing.T) {
				s := openShop(t)
				request := c.prepare(s, "u1")
				gate := s.api.Hold(c.call)
				for range 10 {
					s.api.Hold(c.call)
				}
				answered := make(chan pawltest.Answer, 1)
				began := time.Now()
				go func() {
					defer close(answered)
					answered <- request()
				}()
				<-gate.Arrived()
				want(t, "a read meanwhile", s.Entitlement("bystander").UserID, "bystander")
				want(t, "the status", (<-answered).Status, http.StatusServiceUnavailable)
				if took := time.Since(began); took > stripeapi.RequestTimeout+10*time.Second {
					t.Errorf("it answered after %s", took)
				}
				s.wantRecovery("u1", request)
			})
		})
	}
}
