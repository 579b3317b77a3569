// Package pgtest gives tests real PostgreSQL databases. It needs no TestMain,
// is safe with t.Parallel, and fails rather than skips when it has no server.
package pgtest

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/dev/localpg"
)

// urlVariable names a server to use in place of the shared local one. Its
// user must be allowed to create databases.
const urlVariable = "PAWL_TEST_DATABASE_URL"

const statementLimit = 2 * time.Minute

var shared = sync.OnceValues(func() (*cluster, error) {
	if url := os.Getenv(urlVariable); url != "" {
		c, err := joinCluster(url)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", urlVariable, err)
		}
		return c, nil
	}
	return startCluster()
})

// NewDatabase returns the URL of an empty database, dropped when the test ends.
// It lives on a server that the whole test binary shares.
func NewDatabase(t testing.TB) string {
	t.Helper()
	return sharedCluster(t).clone(t, "template0")
}

// NewDatabaseFrom is NewDatabase with contents. The first call with a name runs
// prepare on a template, and every call gets a copy of that template.
func NewDatabaseFrom(t testing.TB, name string, prepare func(url string) error) string {
	t.Helper()
	c := sharedCluster(t)
	template, err := c.template(name, prepare)
	if err != nil {
		t.Fatalf("prepare the template %q: %v", name, err)
	}
	return c.clone(t, template)
}

// NewServer starts a server for this test alone, with fsync on, to crash,
// freeze and restart. It is always local.
func NewServer(t testing.TB) *localpg.Server {
	t.Helper()
	dir, err := newScratch("")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(dir.remove)
	server, err := localpg.Start(t.Context(), localpg.Config{Dir: dir.path, Settings: map[string]string{
		"max_connections": "300",
		"shared_buffers":  "32MB",
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	return server
}

func sharedCluster(t testing.TB) *cluster {
	t.Helper()
	c, err := shared()
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func startCluster() (*cluster, error) {
	dir, err := newScratch(memoryFolder())
	if err != nil {
		return nil, err
	}
	server, err := localpg.Start(context.Background(), localpg.Config{Dir: dir.path, Settings: map[string]string{
		"fsync":            "off",
		"full_page_writes": "off",
		"max_connections":  "300",
		"shared_buffers":   "32MB",
		// Copying a database then writes no WAL for its pages.
		"wal_level":       "minimal",
		"max_wal_senders": "0",
	}})
	if err != nil {
		dir.remove()
		return nil, fmt.Errorf("%w\nor set %s to a running server", err, urlVariable)
	}
	c, err := joinCluster(server.URL())
	if err != nil {
		return nil, err
	}
	c.server, c.dir = server, dir
	return c, nil
}
