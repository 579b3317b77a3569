package broker_test

import (
	"bufio"
	"fmt"
	"net"
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/platform/broker"
)

// greetAs returns the URL of a server that only greets one client and answers its pings.
func greetAs(t *testing.T, version string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		defer conn.Close()
		fmt.Fprintf(conn, "INFO {\"version\":%q}\r\n", version)
		for lines := bufio.NewScanner(conn); lines.Scan(); {
			if lines.Text() == "PING" {
				fmt.Fprint(conn, "PONG\r\n")
			}
		}
	}()
	return "nats://" + listener.Addr().String()
}

func TestAnOldServerIsRefusedByItsVersion(t *testing.T) {
	_, err := broker.Open(broker.Config{URL: greetAs(t, "2.9.10")})
	if err == nil || !strings.Contains(err.Error(), "NATS 2.9.10, and Pawl needs 2.10") {
		t.Errorf("got %v", err)
	}
	accepted, err := broker.Open(broker.Config{URL: greetAs(t, "2.10.0")})
	if err != nil {
		t.Fatal(err)
	}
	accepted.Close()
}
