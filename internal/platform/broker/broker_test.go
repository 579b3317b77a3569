package broker

import (
	"errors"
	"net"
	"strings"
	"testing"
)

func TestAFolderServesOneEmbeddedServerAtATime(t *testing.T) {
	t.Parallel()
	config := Config{DataDir: t.TempDir()}
	first, err := Open(config)
	if err != nil {
		t.Fatal(err)
	}
	// Killing a process cannot show a missing sync, since the kernel keeps what was written.
	if !first.server.Load().JetStreamConfig().SyncAlways {
		t.Error("the server acknowledges before it syncs")
	}
	if url := first.ProducerURL(); url != "" {
		t.Errorf("the server listens at %s without being asked to", url)
	}
	// The second try shows that a refused one leaves the lock in place.
	for range 2 {
		if _, err := Open(config); !errors.Is(err, ErrInUse) {
			t.Errorf("a second server on the folder: %v, want ErrInUse", err)
		}
	}
	first.Close()
	next, err := Open(config)
	if err != nil {
		t.Fatalf("after the first has closed: %v", err)
	}
	next.Close()
}

// Left to itself, the NATS server would end the whole process.
func TestAPortInUseIsAnErrorAndFreesTheFolder(t *testing.T) {
	t.Parallel()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer taken.Close()
	config := Config{DataDir: t.TempDir(), Listen: taken.Addr().String()}
	if _, err := Open(config); err == nil || !strings.Contains(err.Error(), "--nats-listen") {
		t.Fatalf("got %v, want an error that names the flag", err)
	}
	config.Listen = "127.0.0.1:0"
	b, err := Open(config)
	if err != nil {
		t.Fatalf("on a free port: %v", err)
	}
	b.Close()
}

func TestAMalformedURLsPasswordStaysOutOfTheError(t *testing.T) {
	t.Parallel()
	_, err := Open(Config{URL: "nats://pawl:hunter2@127.0.0.1:port"})
	if err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "--nats-url") {
		t.Errorf("got %v", err)
	}
}
