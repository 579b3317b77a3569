package chaos

import (
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/loadtest/internal/rig"
)

// liar stands before a listener, and acknowledges one request without passing it on once lie is set.
func liar(t *testing.T, listener string, lie *atomic.Bool) (address string) {
	target, err := url.Parse(listener)
	if err != nil {
		t.Fatal(err)
	}
	honest := httputil.NewSingleHostReverseProxy(target)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !lie.Swap(false) {
			honest.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestTheAuditFindsALostEvent(t *testing.T) {
	pawl := pawltest.Start(t, func(config *service.Config) {
		config.WebhookSecrets, config.Policy.Catalog = []string{rig.WebhookSecret}, pawltest.Catalog(t, rig.Plans)
		config.Auth.APITokens = append(config.Auth.APITokens, rig.APIToken)
	})
	var lie atomic.Bool
	traffic := newTraffic(1, []instance{{liar(t, pawl.PublicURL(), &lie), liar(t, pawl.PrivateURL(), &lie)}})
	defer traffic.outbox.Close()
	atOnce := make(chan struct{})
	close(atOnce)
	expect := func(err error, complaints ...string) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		pawl.Settle()
		if err = traffic.audit(t.Context(), pawl.Pool); (err == nil) != (len(complaints) == 0) {
			t.Fatalf("the audit found %v, want %q", err, complaints)
		}
		for _, complaint := range complaints {
			if !strings.Contains(err.Error(), complaint) {
				t.Errorf("the audit found %q, without %q", err, complaint)
			}
		}
	}
	expect(traffic.send(t.Context(), 1000, atOnce))

	lie.Store(true)
	expect(traffic.sendStripeEvent(t.Context(), traffic.newCaller(0), 0), "not applied once: 1,", "is lost", "not in their true state: 1,")
	lie.Store(true)
	if err := traffic.sendTaskEvent(t.Context(), traffic.newCaller(0), 0); err != nil {
		t.Fatal(err)
	}
	expect(traffic.send(t.Context(), 1000, atOnce), "switches left")
}
