package rig

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// commitReply is PostgreSQL's CommandComplete message for a COMMIT.
var commitReply = []byte("C\x00\x00\x00\x0bCOMMIT\x00")

// A Proxy stands where a network would, and fails as one does.
type Proxy struct {
	listener net.Listener
	target   atomic.Pointer[string]
	delay    time.Duration
	links    sync.Map // of *link
	// CommitsToLose is how many more replies to a COMMIT are dropped, each with its connection.
	CommitsToLose atomic.Int64
}

type link struct {
	client, server net.Conn
	silent         atomic.Bool
}

// StartProxy starts a Proxy that adds the given delay to each round trip.
func StartProxy(target string, delay time.Duration) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{listener: listener, delay: delay}
	p.Redirect(target)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go p.serve(client)
		}
	}()
	return p, nil
}

// Address returns where it listens.
func (p *Proxy) Address() string { return p.listener.Addr().String() }

// Target returns where it leads.
func (p *Proxy) Target() string { return *p.target.Load() }

// Redirect has new connections lead to another address.
func (p *Proxy) Redirect(target string) { p.target.Store(&target) }

func (p *Proxy) serve(client net.Conn) {
	server, err := net.Dial("tcp", p.Target())
	if err != nil {
		_ = client.Close() // That is the refusal.
		return
	}
	l := &link{client: client, server: server}
	p.links.Store(l, nil)
	go p.forward(l, client, server)
	p.forward(l, server, client)
}

func (p *Proxy) forward(l *link, from, to net.Conn) {
	for buffer := make([]byte, 1<<20); ; {
		n, err := from.Read(buffer)
		if l.silent.Load() {
			return
		}
		lost := from == l.server && p.CommitsToLose.Load() > 0 && bytes.Contains(buffer[:n], commitReply) && p.CommitsToLose.Add(-1) >= 0
		if err == nil && !lost {
			if from == l.client {
				time.Sleep(p.delay)
			}
			_, err = to.Write(buffer[:n])
		}
		if err != nil || lost {
			p.end(l)
			return
		}
	}
}

func (p *Proxy) end(l *link) {
	p.links.Delete(l)
	_, _ = l.client.Close(), l.server.Close() // Either may be closed already.
}

// InUse reports whether any connection is carried.
func (p *Proxy) InUse() bool {
	for l := range p.links.Range {
		if !l.(*link).silent.Load() {
			return true
		}
	}
	return false
}

// Cut closes the open connections.
func (p *Proxy) Cut() {
	for l := range p.links.Range {
		p.end(l.(*link))
	}
}

// Silence has the open connections carry nothing more, not even their closing,
// as after a firewall or a failover has forgotten them. New ones work.
func (p *Proxy) Silence() {
	for l := range p.links.Range {
		l.(*link).silent.Store(true)
	}
}

// Close stops it.
func (p *Proxy) Close() {
	_ = p.listener.Close() // It only ends Accept.
	p.Cut()
}
