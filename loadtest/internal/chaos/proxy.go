package chaos

import (
	"bytes"
	"net"
	"sync"
	"sync/atomic"
)

// commitReply is PostgreSQL's CommandComplete message for a COMMIT.
var commitReply = []byte("C\x00\x00\x00\x0bCOMMIT\x00")

// A proxy stands where a network would, and fails as one does.
type proxy struct {
	listener net.Listener
	target   string
	links    sync.Map // of *link
	// commitsToLose is how many more replies to a COMMIT are dropped, each with its connection.
	commitsToLose atomic.Int64
}

type link struct {
	client, server net.Conn
	silent         atomic.Bool
}

func startProxy(target string) (*proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &proxy{listener: listener, target: target}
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

func (p *proxy) address() string { return p.listener.Addr().String() }

func (p *proxy) serve(client net.Conn) {
	server, err := net.Dial("tcp", p.target)
	if err != nil {
		_ = client.Close() // That is the refusal.
		return
	}
	l := &link{client: client, server: server}
	p.links.Store(l, nil)
	go p.forward(l, client, server)
	p.forward(l, server, client)
}

func (p *proxy) forward(l *link, from, to net.Conn) {
	for buffer := make([]byte, 32<<10); ; {
		n, err := from.Read(buffer)
		if l.silent.Load() {
			return
		}
		lost := from == l.server && p.commitsToLose.Load() > 0 && bytes.Contains(buffer[:n], commitReply) && p.commitsToLose.Add(-1) >= 0
		if err == nil && !lost {
			_, err = to.Write(buffer[:n])
		}
		if err != nil || lost {
			p.end(l)
			return
		}
	}
}

func (p *proxy) end(l *link) {
	p.links.Delete(l)
	_, _ = l.client.Close(), l.server.Close() // Either may be closed already.
}

// inUse reports whether any connection is carried.
func (p *proxy) inUse() bool {
	for l := range p.links.Range {
		if !l.(*link).silent.Load() {
			return true
		}
	}
	return false
}

// cut closes the open connections.
func (p *proxy) cut() {
	for l := range p.links.Range {
		p.end(l.(*link))
	}
}

// silence has the open connections carry nothing more, not even their closing,
// as after a firewall or a failover has forgotten them. New ones work.
func (p *proxy) silence() {
	for l := range p.links.Range {
		l.(*link).silent.Store(true)
	}
}

func (p *proxy) close() {
	_ = p.listener.Close() // It only ends Accept.
	p.cut()
}
