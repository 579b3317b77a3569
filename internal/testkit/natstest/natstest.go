// Package natstest gives a test a real NATS server on loopback.
package natstest

import (
	"math"
	"net"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
)

// A Server can be stopped, and started again on the same port with the same data.
type Server struct {
	t       testing.TB
	Dir     string
	port    int
	running *server.Server
}

// Start runs a server with JetStream until the test ends.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, Dir: t.TempDir(), port: server.RANDOM_PORT}
	s.Restart()
	t.Cleanup(s.Stop)
	return s
}

// URL returns the server's address.
func (s *Server) URL() string { return s.running.ClientURL() }

// Connect returns a connection that is closed when the test ends.
func (s *Server) Connect() *nats.Conn {
	s.t.Helper()
	conn, err := nats.Connect(s.URL(), nats.MaxReconnects(-1), nats.ReconnectWait(20*time.Millisecond))
	if err != nil {
		s.t.Fatal(err)
	}
	s.t.Cleanup(conn.Close)
	return conn
}

// Stop shuts the server down.
func (s *Server) Stop() {
	s.running.Shutdown()
	s.running.WaitForShutdown()
}

// Restart starts a stopped server.
func (s *Server) Restart() {
	s.t.Helper()
	running, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: s.port, NoSigs: true, NoLog: true, MaxPayload: 2 << 20,
		JetStream: true, StoreDir: s.Dir, JetStreamMaxStore: math.MaxInt64 / 2, JetStreamMaxMemory: 1 << 30,
	})
	if err != nil {
		s.t.Fatal(err)
	}
	s.running = running
	running.Start()
	if !running.ReadyForConnections(30 * time.Second) {
		s.t.Fatal("NATS did not start")
	}
	s.port = running.Addr().(*net.TCPAddr).Port
}
