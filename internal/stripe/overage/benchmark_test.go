package overage_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sim "github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/stripe/overage"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

// BenchmarkReports sends one report for each of b.N customers, at the rate that live mode allows. The simulator shares
// the heap, so it is made to remember nothing: it knows none of the customers, and gets no idempotency key.
//
//	go test ./internal/stripe/overage -run '^$' -bench Reports -benchtime 100000x -timeout 30m
func BenchmarkReports(b *testing.B) {
	s := open(b)
	var events atomic.Int64
	var busiest peakRate
	live := sim.New(sim.Config{Live: true})
	live.AddPrice(sim.Price{ID: "price_tokens", Amount: 2, Meter: "tokens"})
	stripe := sim.Must(sim.Listen(live))
	defer stripe.Close()
	front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			events.Add(1)
			busiest.note()
			r.Header.Del("Idempotency-Key")
		}
		stripe.ServeHTTP(w, r)
	}))
	defer front.Close()
	client := sim.Must(stripeapi.New(stripeapi.Config{Key: live.APIKey(), URL: front.URL, Livemode: true}))
	defer client.Close()
	s.Exec(fmt.Sprintf(`SELECT pawl.set_clock_ahead(0);
		INSERT INTO pawl.usage_reports (user_id, name, customer_id, subscription_id, price_id, period_start, period_end, quantity, first_used_at, last_used_at)
		SELECT n, 'tokens', 'cus_' || n, 'sub_' || n, 'price_tokens', now() - interval '30 days', now(), 7, now() - interval '1 minute', now()
		FROM generate_series(1, %d) n; ANALYZE pawl.usage_reports`, b.N))

	b.ResetTimer()
	s.Check(overage.New(s.Pool, client.Background()).SendDue(s.Ctx))
	b.StopTimer()

	stripetest.Equal(b, "events", events.Load(), int64(b.N))
	stripetest.Equal(b, "unsent reports", s.Count("pawl.usage_reports WHERE sent_at IS NULL OR abandoned"), 0)
	const stripesLimit = 1000
	if busiest.most > stripesLimit {
		b.Errorf("%d events in one second", busiest.most)
	}
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "reports/s")
	b.ReportMetric(float64(busiest.most), "peak/s")
	b.ReportMetric(float64(memory.HeapSys)/(1<<20), "peak-heap-MiB")
}

// A peakRate holds the most that were noted in any one second.
type peakRate struct {
	mu     sync.Mutex
	second int64
	count  int
	most   int
}

func (p *peakRate) note() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if now := time.Now().Unix(); now != p.second {
		p.second = now
		p.count = 0
	}
	p.count++
	p.most = max(p.most, p.count)
}
