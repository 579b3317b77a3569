package deploy_test

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

func subscribed(n int64) []byte {
	user := fmt.Sprint("user_", n)
	return scenario.Snapshot{ID: "sub_" + user, Customer: "cus_" + user, User: user, At: scenario.Day(0), End: scenario.Day(30)}.Event("evt_" + user)
}

func TestAStoppingPawlSaysSoAndStillTakesWebhooks(t *testing.T) {
	p := pawltest.Start(t, func(c *service.Config) { c.DrainDelay = 3 * time.Second })
	proxy := pawltest.NewClient(t, p.Public, p.Private)
	go p.Stop()
	pawltest.Eventually(t, "a 503", func() bool {
		return proxy.Do(http.MethodGet, p.Public+"/readyz", "").Status == http.StatusServiceUnavailable
	})
	proxy.Deliver(subscribed(1))
	p.Stop()
	if got := p.Ask("SELECT count(*) FROM pawl.subscriptions"); got != "1" {
		t.Errorf("subscriptions: %s", got)
	}
}
