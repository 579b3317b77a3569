package ingress_test

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pawl/pawl/internal/testkit/natstest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/schema"
)

// This test is not parallel, because it uses up the whole process's budget for uploads.
func TestStalledUploadsMakeRoomForARealEvent(t *testing.T) {
	const uploads, affordable = 100, 64
	p := pawltest.Start(t, ingressAlone(natstest.Start(t)))
	stalled := fmt.Appendf(nil, "POST /webhooks/stripe HTTP/1.1\r\nHost: pawl\r\nContent-Length: %d\r\n\r\n%s", schema.MaxBodyBytes, make([]byte, schema.MaxBodyBytes-1))
	var evicted atomic.Int64
	for range uploads {
		conn, err := net.Dial("tcp", strings.TrimPrefix(p.Public, "http://"))
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		_, _ = conn.Write(stalled) // It may be cut off already.
		go func() {
			// The server's own read timeout gives a 400.
			if line, _ := bufio.NewReader(conn).ReadString('\n'); !strings.Contains(line, fmt.Sprint(http.StatusBadRequest)) {
				evicted.Add(1)
			}
		}()
	}
	pawltest.Eventually(t, "the oldest uploads to be cut off", func() bool { return evicted.Load() >= uploads-affordable })
	p.Deliver(subscribed("evt_small"), padded("evt_largest", schema.MaxBodyBytes))
}
