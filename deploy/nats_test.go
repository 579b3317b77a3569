package deploy_test

import (
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/pawl/pawl/internal/platform/broker"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
	"github.com/pawl/pawl/taskclient"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// freeAddresses is for servers that must know their addresses before they start.
func freeAddresses(t *testing.T, count int) (addresses []string) {
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		must(t, err)
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}

// password starts as a number would, like most of what `openssl rand -hex` prints.
func password(user string) string { return "12e4" + user }

// A cluster is three servers that run from nats/cluster.conf.
type cluster []*server.Server

func startCluster(t *testing.T) (c cluster) {
	for _, user := range []string{"ingress", "consumers", "pawl", "producer", "admin", "route"} {
		t.Setenv("NATS_"+strings.ToUpper(user)+"_PASSWORD", strconv.Quote(password(user)))
	}
	addresses := freeAddresses(t, 6)
	var routes []string
	for _, address := range addresses[:3] {
		routes = append(routes, strconv.Quote("nats://route:"+password("route")+"@"+address))
	}
	t.Setenv("NATS_ROUTES", "["+strings.Join(routes, ",")+"]")
	for i := range 3 {
		t.Setenv("NATS_NAME", fmt.Sprint("nats-", i+1))
		t.Setenv("NATS_CLUSTER_LISTEN", addresses[i])
		t.Setenv("NATS_LISTEN", addresses[3+i])
		t.Setenv("NATS_STORE_DIR", strconv.Quote(t.TempDir()))
		options, err := server.ProcessConfigFile("nats/cluster.conf")
		must(t, err)
		if !options.SyncAlways || options.MaxPayload < 2*schema.MaxBodyBytes {
			t.Fatalf("SyncAlways is %v and MaxPayload %d", options.SyncAlways, options.MaxPayload)
		}
		options.NoSigs = true
		s, err := server.NewServer(options)
		must(t, err)
		s.Start()
		t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
		c = append(c, s)
	}
	pawltest.Eventually(t, "a leader that knows all three", func() bool {
		return len(c[0].JetStreamClusterPeers())+len(c[1].JetStreamClusterPeers())+len(c[2].JetStreamClusterPeers()) == 3
	})
	return c
}

// as has a Pawl run some roles under a user, connected to one of the servers.
func (c cluster) as(user string, number int, roles service.Roles, databaseURL string) func(*service.Config) {
	return func(config *service.Config) {
		config.Roles, config.DatabaseURL, config.Replicas = roles, databaseURL, 3
		config.NATS = broker.Config{URL: c[number].ClientURL(), User: user, Password: password(user)}
	}
}

// A client is a connection, and the refusals that the server sends it.
type client struct {
	jetstream.JetStream
	refusals chan error
}

func (c cluster) connect(t *testing.T, user string) client {
	refusals := make(chan error, 1)
	conn, err := nats.Connect(c[2].ClientURL(), nats.UserInfo(user, password(user)),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { refusals <- err }))
	must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn)
	must(t, err)
	return client{js, refusals}
}

func (c client) expectRefusal(t *testing.T, subject string) {
	t.Helper()
	select {
	case err := <-c.refusals:
		if !errors.Is(err, nats.ErrPermissionViolation) || !strings.Contains(err.Error(), subject) {
			t.Errorf("%s: %v", subject, err)
		}
	case <-time.After(pawltest.Patience):
		t.Fatalf("%s was not refused", subject)
	}
}

func TestPawlRunsOnTheNATSCluster(t *testing.T) {
	c := startCluster(t)
	// The ingress comes first, so it has to create the streams.
	ingress := pawltest.Start(t, c.as("ingress", 0, service.Roles{Ingress: true}, ""))
	consumers := pawltest.Start(t, c.as("consumers", 1, service.Roles{Consumers: true}, ""))
	api := pawltest.Start(t, c.as("pawl", 2, service.Roles{API: true}, consumers.Config.DatabaseURL))

	story := scenario.Named("renewal-recovers")
	pay := func(t *testing.T, through *pawltest.Pawl, suffix string) {
		story := story.Copy(suffix)
		for _, step := range story.Steps {
			through.For(t).Deliver(step.Event)
		}
		if got := api.For(t).Settle().Get("streams.#.replicas").Raw; got != "[3,3]" {
			t.Errorf("replicas: %s", got)
		}
		must(t, story.Check(api.For(t).Entitlement(story.User())))
	}

	t.Run("split by roles", func(t *testing.T) {
		pay(t, ingress, "split")
		for user, through := range map[string]*pawltest.Pawl{"u1": ingress, "u2": api} {
			event := `{"id":"r1","type":"day.clock_in","day":"2026-10-01","user_id":"` + user + `"}`
			if answer := through.For(t).Must("POST", "/v1/tasks/events?wait=30", event); answer.Get("action").Str != schema.ActionClockedIn {
				t.Errorf("%s got no receipt: %s", user, answer.Body)
			}
		}
		if up := consumers.For(t).Metric("pawl_nats_up"); up != 1 {
			t.Error("the consumers cannot read the streams' status")
		}
	})

	t.Run("a producer publishes tasks and gets receipts", func(t *testing.T) {
		producer, err := taskclient.NewNATS(c.connect(t, "producer").Conn())
		must(t, err)
		receipt, err := producer.Apply(t.Context(), schema.TaskEvent{Type: schema.TaskClockIn, UserID: "u3", Day: "2026-10-01"})
		if err != nil || receipt.Action != schema.ActionClockedIn {
			t.Errorf("got %+v, %v", receipt, err)
		}
	})

	t.Run("each user is refused what it does not need", func(t *testing.T) {
		const remove = "$JS.API.STREAM.DELETE.PAWL_STRIPE"
		touch := []string{
			remove, "$JS.API.STREAM.PURGE.PAWL_STRIPE", "$JS.API.STREAM.UPDATE.PAWL_TASKS", "$JS.API.STREAM.MSG.DELETE.PAWL_STRIPE",
			"$JS.API.STREAM.MSG.GET.PAWL_STRIPE", "$JS.API.CONSUMER.CREATE.PAWL_STRIPE", "pawl.receipts.token",
		}
		for user, subjects := range map[string][]string{
			"producer":  append([]string{"pawl.stripe.sub_1", "pawl.tasks.0.u1", "$JS.API.STREAM.INFO.PAWL_TASKS"}, touch...),
			"ingress":   append([]string{"$JS.API.STREAM.CREATE.OTHER"}, touch...),
			"consumers": {remove, "pawl.stripe.sub_1", "pawl.tasks.u1"},
			"pawl":      {remove},
		} {
			client := c.connect(t, user)
			for _, subject := range subjects {
				must(t, client.Conn().Publish(subject, nil))
				client.expectRefusal(t, subject)
			}
			_, err := client.Conn().SubscribeSync("pawl.stripe.*")
			must(t, err)
			client.expectRefusal(t, "pawl.stripe.*")
		}
		if _, err := nats.Connect(c[0].ClientURL()); !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("without a password: %v", err)
		}
	})

	t.Run("an acknowledgement stays in its account", func(t *testing.T) {
		before := api.For(t).Settle().Get(`streams.#(kind=="stripe").bytes`).Int()
		producer := c.connect(t, "producer")
		event := []byte(`{"id":"r1","type":"day.clock_in","day":"2026-10-01","user_id":"u4"}`)
		must(t, producer.Conn().PublishRequest("pawl.tasks.u4", "pawl.stripe.sub_1", event))
		_, err := producer.Publish(t.Context(), "pawl.tasks.u4", event)
		must(t, err)
		if after := api.For(t).Settle().Get(`streams.#(kind=="stripe").bytes`).Int(); after != before {
			t.Errorf("the Stripe stream went from %d to %d bytes", before, after)
		}
	})

	t.Run("the consumers may purge", func(t *testing.T) {
		stream, err := c.connect(t, "consumers").Stream(t.Context(), schema.StreamStripe.Name())
		must(t, err)
		must(t, stream.Purge(t.Context(), jetstream.WithPurgeKeep(1000)))
	})

	t.Run("all roles in one process, which resizes the streams", func(t *testing.T) {
		ingress.Stop()
		consumers.Stop()
		whole := pawltest.Start(t, c.as("pawl", 0, service.AllRoles, api.Config.DatabaseURL), func(config *service.Config) { config.StreamMaxBytes = 1 << 30 })
		pay(t, whole, "whole")
	})

	t.Run("the admin may delete a stream", func(t *testing.T) {
		api.Stop()
		must(t, c.connect(t, "admin").DeleteStream(t.Context(), schema.StreamStripe.Name()))
	})
}
