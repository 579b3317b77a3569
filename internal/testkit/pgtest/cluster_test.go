package pgtest

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

const childVariable = "PGTEST_TEST_CHILD"

// abandonIfChild takes a database and exits without cleaning up.
func abandonIfChild(t *testing.T) {
	if os.Getenv(childVariable) != "" {
		fmt.Print(NewDatabase(t))
		os.Exit(3)
	}
}

// runChild runs the calling test again in a second process with env added,
// and returns the database it abandoned.
func runChild(t *testing.T, env ...string) *pgx.ConnConfig {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	cmd.Env = append(append(os.Environ(), env...), childVariable+"=1")
	out, _ := cmd.Output()
	config, err := pgx.ParseConfig(string(out))
	if err != nil || cmd.ProcessState.ExitCode() != 3 {
		t.Fatalf("the child said %q: %v", out, cmd.ProcessState)
	}
	return config
}

func TestNothingOutlivesTheTestBinary(t *testing.T) {
	abandonIfChild(t)
	t.Parallel()
	tmp := t.TempDir()
	config := runChild(t, "TMPDIR="+tmp, urlVariable+"=")
	eventually(t, "the server and its folder are gone", func() bool {
		conn, err := net.Dial("tcp", net.JoinHostPort(config.Host, fmt.Sprint(config.Port)))
		if err == nil {
			conn.Close()
			return false
		}
		left, _ := os.ReadDir(tmp)
		return len(left) == 0
	})
}

func TestGivenServerIsUsedAndSwept(t *testing.T) {
	abandonIfChild(t)
	live := NewDatabase(t)
	abandoned := runChild(t, urlVariable+"="+live)
	if !strings.Contains(live, fmt.Sprint(abandoned.Port)) {
		t.Fatalf("the child used port %d, not the given server", abandoned.Port)
	}
	eventually(t, "a later run drops the abandoned database", func() bool {
		c, err := joinCluster(live)
		if err != nil {
			t.Fatal(err)
		}
		defer c.presence.Close(t.Context())
		return query(t, live, "SELECT count(*) FROM pg_database WHERE datname = '"+abandoned.Database+"'") == "0"
	})
}

func TestFailedTemplateFailsEveryUser(t *testing.T) {
	c, broken := sharedCluster(t), errors.New("broken migration")
	for _, result := range []error{broken, nil} {
		if _, err := c.template("broken", func(string) error { return result }); !errors.Is(err, broken) {
			t.Errorf("error = %v, want the first failure", err)
		}
	}
}
