package tasks_test

import (
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/pgtest"
	"github.com/pawl/pawl/migrations"
	"github.com/pawl/pawl/schema"
	"github.com/pawl/pawl/taskclient"
)

func newDurableFixture(b *testing.B) fixture {
	f := fixture{b, dbtest.Open(b, pgtest.NewServer(b).URL())}
	f.exec(supabaseSetup)
	_, err := migrations.Up(b.Context(), f.pool)
	f.must(err)
	return f
}

// BenchmarkDirectCalls makes a switch and an edit as PostgREST would, for one user
// whose history keeps growing. Its time must not grow with -benchtime.
func BenchmarkDirectCalls(b *testing.B) {
	f := newDurableFixture(b)
	f.send(clockIn(monday, "0h"))
	day := f.dayID("u1", monday)
	for i := 0; b.Loop(); i++ {
		from := at(fmt.Sprint(i, "m"))
		_, err := f.query(signedIn("u1"), "SELECT pawl_api.switch_task($1, $2, $2) || pawl_api.insert_task($1, 'Call', $3, $4)",
			day, fmt.Sprint("Task ", i), from, from.Add(90*time.Second))
		f.must(err)
	}
}

// BenchmarkSwitches applies switches over 1,000 users from 4 partitions, with fsync on.
func BenchmarkSwitches(b *testing.B) {
	const users, partitions = 1000, 4
	for _, batchSize := range []int{1, 16, 256} {
		b.Run(fmt.Sprint("batch=", batchSize), func(b *testing.B) {
			f := newDurableFixture(b)
			b.ResetTimer()

			var owners errgroup.Group
			for partition := range partitions {
				owners.Go(func() error {
					var batch []schema.TaskEvent
					for i := partition; i < b.N; i += partitions {
						e := switchTo(monday, fmt.Sprint("Task ", i/users%20), "")
						e.UserID = fmt.Sprint("user_", i%users)
						if batch = append(batch, e); len(batch) == batchSize || i+partitions >= b.N {
							if _, err := f.apply(stored(time.Now(), batch...)); err != nil {
								return err
							}
							batch = batch[:0]
						}
					}
					return nil
				})
			}
			f.must(owners.Wait())
			b.StopTimer()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "switches/s")
			f.equal(f.lines("SELECT count(*)::text FROM pawl.work_entries"), fmt.Sprint(b.N))
		})
	}
}

// BenchmarkPipeline sends switches over 1,000 users through the embedded stream into
// PostgreSQL, both with fsync on. The clock stops once the last has been applied.
func BenchmarkPipeline(b *testing.B) {
	const users = 1000
	for _, c := range []struct {
		way       string
		producers int
	}{{"http", 64}, {"http", 256}, {"nats", 64}} {
		b.Run(fmt.Sprint(c.way, "/producers=", c.producers), func(b *testing.B) {
			p := startPipeline(b, listening, func(config *service.Config) { config.DatabaseURL = pgtest.NewServer(b).URL() })
			client, err := taskclient.NewHTTP(p.Private, pawltest.APIToken, p.HTTP)
			if c.way == "nats" {
				client, err = taskclient.NewNATS(p.producer().Conn())
			}
			p.must(err)
			b.ResetTimer()

			var next atomic.Int64
			var producers errgroup.Group
			for range c.producers {
				producers.Go(func() (err error) {
					for i := next.Add(1); i <= int64(b.N) && err == nil; i = next.Add(1) {
						e := switchTo(monday, fmt.Sprint("Task ", i/users%20), "")
						e.UserID = fmt.Sprint("user_", i%users)
						_, err = client.Publish(b.Context(), e)
					}
					return err
				})
			}
			p.must(producers.Wait())
			p.Settle()
			b.StopTimer()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "switches/s")
			p.expectSwitches(b.N)
		})
	}
}
