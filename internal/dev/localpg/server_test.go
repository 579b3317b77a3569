package localpg

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
)

var noFsync = map[string]string{"fsync": "off"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error = %v, want it to mention %q", err, part)
		}
	}
}

func mustStart(t *testing.T, cfg Config) *Server {
	t.Helper()
	s, err := Start(t.Context(), cfg)
	must(t, err)
	t.Cleanup(func() { must(t, s.Stop()) })
	return s
}

func connect(t *testing.T, url string) *pgconn.PgConn {
	t.Helper()
	conn, err := pgconn.Connect(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { conn.Close(context.Background()) })
	return conn
}

func wantQuery(t *testing.T, url, sql, want string) {
	t.Helper()
	results, err := connect(t, url).Exec(t.Context(), sql).ReadAll()
	must(t, err)
	if got := string(results[len(results)-1].Rows[0][0]); got != want {
		t.Errorf("%s = %q, want %q", sql, got, want)
	}
}

func logSays(t *testing.T, s *Server, text string) bool {
	t.Helper()
	log, err := s.folder.read(logFile)
	must(t, err)
	return strings.Contains(log, text)
}

// TestLifecycle follows one folder, since creating a database is the slow part.
func TestLifecycle(t *testing.T) {
	t.Parallel()
	private := t.TempDir()
	must(t, os.Chmod(private, 0o700))
	dir := filepath.Join(private, `it's a "földer" $HOME`, strings.Repeat("long ", 40))
	cfg := Config{Dir: dir, Settings: map[string]string{"fsync": "off", "cluster_name": "a 'b'", "listen_addresses": "localhost"}}

	ctx, cancel := context.WithCancel(t.Context())
	s, err := Start(ctx, cfg)
	must(t, err)
	defer func() { must(t, s.Stop()) }()
	cancel()
	url := s.URL()
	wantQuery(t, url, "CREATE TABLE kept AS SELECT 'żółw' AS word; SELECT length(word) FROM kept", "4")
	const kept = "SELECT word FROM kept"

	step := func(name string, f func(t *testing.T)) {
		if !t.Run(name, f) {
			t.FailNow()
		}
	}
	step("is configured and private", func(t *testing.T) {
		wantQuery(t, url, "SHOW server_encoding", "UTF8")
		wantQuery(t, url, "SHOW cluster_name", "a 'b'")
		wantQuery(t, url, "SHOW listen_addresses", "127.0.0.1")
		wantQuery(t, url, "SHOW unix_socket_directories", "")
		_, err := pgconn.Connect(t.Context(), strings.Replace(url, s.password, "wrong", 1))
		wantError(t, err, "password authentication failed")
		for path, want := range map[string]os.FileMode{private: 0o700, s.folder.path(passwordFile): 0o600} {
			info, err := os.Stat(path)
			must(t, err)
			if got := info.Mode().Perm(); got != want {
				t.Errorf("%s has mode %v, want %v", path, got, want)
			}
		}
	})
	step("refuses a second start", func(t *testing.T) {
		if _, err := Start(t.Context(), cfg); !errors.Is(err, ErrInUse) {
			t.Errorf("error = %v, want ErrInUse", err)
		}
		wantQuery(t, url, kept, "żółw")
	})
	step("answers only once thawed", func(t *testing.T) {
		conn := connect(t, url)
		must(t, s.Freeze())
		answered := make(chan error, 1)
		go func() { answered <- conn.Ping(t.Context()) }()
		select {
		case err := <-answered:
			t.Fatalf("a frozen server answered: %v", err)
		case <-time.After(100 * time.Millisecond):
		}
		must(t, s.Thaw())
		must(t, <-answered)
	})
	step("recovers from a crash", func(t *testing.T) {
		conn := connect(t, url)
		// A frozen backend cannot notice its parent's death: Crash must find it.
		must(t, s.Freeze())
		must(t, s.Crash())
		if conn.Ping(t.Context()) == nil {
			t.Error("a connection survived the crash")
		}
		wantError(t, s.Freeze(), "not running")
		must(t, s.Restart(t.Context()))
		wantQuery(t, url, kept, "żółw")
		if !logSays(t, s, "automatic recovery") {
			t.Error("the crash was a clean shutdown")
		}
	})
	step("stops cleanly though frozen and in use", func(t *testing.T) {
		connect(t, url)
		must(t, s.Freeze())
		must(t, s.Stop())
		must(t, s.Restart(t.Context()))
		if logSays(t, s, "automatic recovery") {
			t.Error("the shutdown was not clean")
		}
		must(t, s.Stop())
	})
	step("explains a bad setting", func(t *testing.T) {
		_, err := Start(t.Context(), Config{Dir: dir, Settings: map[string]string{"shared_bufers": "1MB"}})
		wantError(t, err, "shared_bufers")
	})
	step("keeps its URL between runs", func(t *testing.T) {
		if got := mustStart(t, cfg).URL(); got != url {
			t.Errorf("URL = %s, want %s", got, url)
		}
	})
	step("moves if its port is taken, unless told the port", func(t *testing.T) {
		squatter, err := net.Listen("tcp", address(s.port))
		must(t, err)
		defer squatter.Close()
		taken := fmt.Sprint("port ", s.port)
		wantError(t, s.Restart(t.Context()), taken)
		_, err = Start(t.Context(), Config{Dir: dir, Port: s.port})
		wantError(t, err, taken)
		wantQuery(t, mustStart(t, cfg).URL(), kept, "żółw")
	})
	step("opens data that belongs to the caller, root included", func(t *testing.T) {
		must(t, filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
			return errors.Join(err, os.Lchown(path, os.Getuid(), os.Getgid()))
		}))
		wantQuery(t, mustStart(t, cfg).URL(), kept, "żółw")
	})
	step("says when the password is lost", func(t *testing.T) {
		must(t, os.Remove(s.folder.path(passwordFile)))
		_, err := Start(t.Context(), cfg)
		wantError(t, err, "password is lost")
	})
}

func TestUnusableDataIsLeftAlone(t *testing.T) {
	for _, tc := range []struct{ file, content, want string }{
		{"notes.txt", "mine", "holds no readable PostgreSQL database"},
		{"PG_VERSION", "14\n", "needs 15 or later"},
		{"PG_VERSION", "9.6\n", "needs 15 or later"},
		{"PG_VERSION", "99\n", "the data is from PostgreSQL 99"},
	} {
		dir := t.TempDir()
		path := filepath.Join(dir, dataDir, tc.file)
		must(t, os.Mkdir(filepath.Dir(path), 0o700))
		must(t, os.WriteFile(path, []byte(tc.content), 0o600))
		_, err := Start(t.Context(), Config{Dir: dir})
		wantError(t, err, tc.want, dir)
		if got, _ := os.ReadFile(path); string(got) != tc.content {
			t.Errorf("%s now holds %q, want %q", tc.file, got, tc.content)
		}
	}
}

func TestBadConfigIsRefused(t *testing.T) {
	_, err := Start(t.Context(), Config{})
	wantError(t, err, "needs a folder")
	_, err = Start(t.Context(), Config{Dir: t.TempDir(), Port: 70000})
	wantError(t, err, "70000")
}
