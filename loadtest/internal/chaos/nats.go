package chaos

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/pawl/pawl/loadtest/internal/rig"
	"github.com/pawl/pawl/schema"
)

const natsServers = 3

// ServeNATS runs a NATS server until ctx ends. It advertises its proxies, so that nobody finds a way round them.
func ServeNATS(ctx context.Context, configFile, clientProxy, routeProxy string) error {
	options, err := server.ProcessConfigFile(configFile)
	if err != nil {
		return err
	}
	options.NoSigs, options.ClientAdvertise, options.Cluster.Advertise = true, clientProxy, routeProxy
	s, err := server.NewServer(options)
	if err != nil {
		return err
	}
	s.ConfigureLogger()
	s.Start()
	<-ctx.Done()
	s.Shutdown()
	s.WaitForShutdown()
	return nil
}

type natsServer struct {
	*rig.Process
	name, storeDir  string
	clients, routes *rig.Proxy
}

// A natsCluster is three servers, with a proxy before each of their ports.
type natsCluster struct {
	rig                  *rig.Rig
	configFile, password string
	servers              []*natsServer
	// admin is connected past the proxies.
	admin jetstream.JetStream
}

// WithCluster runs a NATS cluster, without faults, for the length of use. The flags lead a Pawl to it.
func WithCluster(ctx context.Context, r *rig.Rig, configFile string, use func(pawlFlags []string) error) error {
	c := natsCluster{rig: r, configFile: configFile}
	defer c.close()
	if err := c.open(ctx); err != nil {
		return err
	}
	return use(c.pawlFlags())
}

func (c *natsCluster) open(ctx context.Context) (err error) {
	c.password = rand.Text()
	var direct []string
	for i := range natsServers {
		s := &natsServer{name: fmt.Sprint("nats-", i+1), storeDir: c.rig.NewPath("store")}
		c.servers = append(c.servers, s)
		for _, p := range []**rig.Proxy{&s.clients, &s.routes} {
			address, err := rig.FreeAddress()
			if err != nil {
				return err
			}
			if *p, err = rig.StartProxy(address, 0); err != nil {
				return err
			}
		}
		direct = append(direct, s.clients.Target())
	}
	if err := c.start(c.servers...); err != nil {
		return err
	}
	return await(ctx, "the NATS cluster to form", func(ctx context.Context) error {
		if c.admin == nil {
			conn, err := nats.Connect(strings.Join(direct, ","), nats.UserInfo("admin", c.password), nats.IgnoreDiscoveredServers(),
				nats.MaxReconnects(-1), nats.ReconnectWait(pollInterval), nats.PingInterval(time.Second))
			if err != nil {
				return err
			}
			if c.admin, err = jetstream.New(conn); err != nil {
				return err
			}
		}
		_, err := c.admin.AccountInfo(ctx)
		return err
	})
}

func (c *natsCluster) start(servers ...*natsServer) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for _, s := range servers {
		var routes []string
		for _, other := range c.servers {
			// A server would not know itself behind its proxy.
			if other != s {
				routes = append(routes, strconv.Quote("nats://route:"+c.password+"@"+other.routes.Address()))
			}
		}
		cmd := exec.Command(self, "nats", c.configFile, s.clients.Address(), s.routes.Address())
		cmd.Env = []string{
			"NATS_NAME=" + s.name, "NATS_LISTEN=" + s.clients.Target(), "NATS_CLUSTER_LISTEN=" + s.routes.Target(),
			"NATS_STORE_DIR=" + strconv.Quote(s.storeDir), "NATS_ROUTES=[" + strings.Join(routes, ",") + "]",
		}
		for _, user := range []string{"ROUTE", "INGRESS", "CONSUMERS", "PAWL", "PRODUCER", "ADMIN"} {
			cmd.Env = append(cmd.Env, "NATS_"+user+"_PASSWORD="+strconv.Quote(c.password))
		}
		if s.Process, err = c.rig.Start(s.name, cmd); err != nil {
			return err
		}
	}
	return nil
}

// pawlFlags lead a Pawl to the cluster.
func (c *natsCluster) pawlFlags() []string {
	var urls []string
	for _, s := range c.servers {
		urls = append(urls, "nats://"+s.clients.Address())
	}
	return []string{"--nats-url", strings.Join(urls, ","), "--nats-user=pawl", "--nats-password", c.password, "--nats-replicas", strconv.Itoa(natsServers)}
}

// replicated returns a stream once it has a leader, and each follower is up to date.
func (c *natsCluster) replicated(ctx context.Context, kind schema.Stream) (info *jetstream.StreamInfo, err error) {
	err = await(ctx, "three current copies of "+kind.Name(), func(ctx context.Context) error {
		stream, err := c.admin.Stream(ctx, kind.Name())
		if err != nil {
			return err
		}
		info = stream.CachedInfo()
		if info.Cluster == nil || info.Cluster.Leader == "" || len(info.Cluster.Replicas) != natsServers-1 {
			return errors.New("it has no leader")
		}
		for _, peer := range info.Cluster.Replicas {
			if !peer.Current || peer.Offline || peer.Active > time.Second {
				return fmt.Errorf("a follower is behind: %+v", *peer)
			}
		}
		return nil
	})
	return info, err
}

// byRank returns the servers, starting with a stream's leader.
func (c *natsCluster) byRank(ctx context.Context, kind schema.Stream) ([]*natsServer, error) {
	info, err := c.replicated(ctx, kind)
	if err != nil {
		return nil, err
	}
	leader := slices.IndexFunc(c.servers, func(s *natsServer) bool { return s.name == info.Cluster.Leader })
	return slices.Concat(c.servers[leader:], c.servers[:leader]), nil
}

func (c *natsCluster) proxies() (proxies []*rig.Proxy) {
	for _, s := range c.servers {
		proxies = append(proxies, s.clients, s.routes)
	}
	return slices.DeleteFunc(proxies, func(p *rig.Proxy) bool { return p == nil })
}

func (c *natsCluster) kill() {
	for _, s := range c.servers {
		if s.Process != nil {
			s.Kill()
		}
	}
}

func (c *natsCluster) close() {
	if c.admin != nil {
		c.admin.Conn().Close()
	}
	c.kill()
	for _, p := range c.proxies() {
		p.Close()
	}
}
