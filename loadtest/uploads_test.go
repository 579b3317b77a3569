//go:build faults

package main

import (
	"fmt"
	"net"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/loadtest/internal/drive"
	"github.com/pawl/pawl/loadtest/internal/rig"
	"github.com/pawl/pawl/loadtest/internal/workload"
	"github.com/pawl/pawl/schema"
)

func TestAThousandStalledUploadsTakeLittleMemory(t *testing.T) {
	const uploads, events, mostMemory = 1000, 20, 512 << 20
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	r, err := rig.New(t.Context(), rig.Config{})
	must(err)
	defer func() { must(r.Close()) }()
	database, err := r.NewDatabase(t.Context())
	must(err)
	defer database.Close()
	pawl, err := r.StartPawl(t.Context(), "--database-url", database.URL, "--data-dir", r.NewPath("data"))
	must(err)
	defer pawl.Kill()

	stalled := fmt.Appendf(nil, "POST /webhooks/stripe HTTP/1.1\r\nHost: pawl\r\nContent-Length: %d\r\n\r\n%s", schema.MaxBodyBytes, make([]byte, schema.MaxBodyBytes-1))
	var senders errgroup.Group
	for range uploads {
		senders.Go(func() error {
			conn, err := net.Dial("tcp", pawl.Public)
			if err == nil {
				t.Cleanup(func() { _ = conn.Close() })
				_, _ = conn.Write(stalled) // Pawl may cut it off.
			}
			return err
		})
	}
	must(senders.Wait())
	_, err = drive.Run(t.Context(), drive.Load{Count: events, Connections: 1, Address: pawl.Public, Request: workload.NewUpdates(events).Request})
	must(err)
	must(pawl.API.Settle(t.Context()))

	pawl.Kill()
	peak := pawl.PeakBytes()
	if t.Logf("Pawl took %d MiB", peak>>20); peak > mostMemory {
		t.Errorf("that is over %d MiB", mostMemory>>20)
	}
}
