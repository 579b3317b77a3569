//go:build faults

package subscriptions_test

import (
	"testing"

	sim "github.com/pawl/pawl/internal/dev/stripesim"
)

// TestEachRouteOutlastsAHangingStripe waits out the real timeouts. The calls that hung then
// go through after all, alongside the repeated request. Run it with -parallel 8.
func TestEachRouteOutlastsAHangingStripe(t *testing.T) {
	run(t, sim.Basil, outages(func(api *sim.Server, call sim.Route) {
		for range 10 {
			api.Hold(call)
		}
	}))
}
