package pgtest

import (
	"io"
	"math"
	"net"
	"net/url"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

// A Proxy stands in front of a database on loopback, like a hosted pooler that allows only so many clients.
type Proxy struct {
	// URL reaches the database through the Proxy.
	URL    string
	server string

	mu      sync.Mutex
	limit   int
	clients map[net.Conn]bool
}

// NewProxy starts a Proxy without a limit. It runs until the test ends.
func NewProxy(t testing.TB, databaseURL string) *Proxy {
	t.Helper()
	u, err := url.Parse(databaseURL)
	if err != nil {
		t.Fatal(err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{server: u.Host, limit: math.MaxInt, clients: map[net.Conn]bool{}}
	query := u.Query()
	query.Set("sslmode", "disable")
	u.Host, u.RawQuery = listener.Addr().String(), query.Encode()
	p.URL = u.String()
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go p.serve(client)
		}
	}()
	t.Cleanup(func() {
		_ = listener.Close() // Nothing more could be done.
		p.Allow(0)
	})
	return p
}

// Allow closes all connections, and from now on refuses those past the limit as Supabase's pooler does.
func (p *Proxy) Allow(limit int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.limit = limit
	for client := range p.clients {
		_ = client.Close() // It may have closed already.
	}
	clear(p.clients)
}

func (p *Proxy) serve(client net.Conn) {
	defer client.Close()
	p.mu.Lock()
	admitted := len(p.clients) < p.limit
	if admitted {
		p.clients[client] = true
	}
	p.mu.Unlock()
	if !admitted {
		refuse(client)
		return
	}
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.clients, client)
	}()
	server, err := net.Dial("tcp", p.server)
	if err != nil {
		return
	}
	go func() {
		defer server.Close()
		_, _ = io.Copy(server, client) // Either end may hang up.
	}()
	_, _ = io.Copy(client, server)
}

func refuse(client net.Conn) {
	_ = client.SetDeadline(time.Now().Add(statementLimit)) // A client that is gone needs no answer.
	backend := pgproto3.NewBackend(client, client)
	if _, err := backend.ReceiveStartupMessage(); err == nil {
		backend.Send(&pgproto3.ErrorResponse{Severity: "FATAL", Code: "XX000", Message: "max clients reached in session mode"})
		_ = backend.Flush()
	}
}
