package pgtest

import (
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
)

func query(t *testing.T, url, sql string) string {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	results, err := conn.PgConn().Exec(t.Context(), sql).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	return string(results[len(results)-1].Rows[0][0])
}

func TestDatabaseIsDroppedEvenWhileInUse(t *testing.T) {
	other := NewDatabase(t)
	var name string
	t.Run("user", func(inner *testing.T) {
		conn, err := pgx.Connect(t.Context(), NewDatabase(inner))
		if err != nil {
			inner.Fatal(err)
		}
		t.Cleanup(func() { conn.Close(t.Context()) })
		name = conn.Config().Database
	})
	if got := query(t, other, "SELECT count(*) FROM pg_database WHERE datname = '"+name+"'"); got != "0" {
		t.Errorf("%s outlived its test", name)
	}
}

var preparations atomic.Int32

func TestCopiesOfATemplateAreIndependent(t *testing.T) {
	for range 4 {
		t.Run("copy", func(t *testing.T) {
			t.Parallel()
			url := NewDatabaseFrom(t, "one row", func(url string) error {
				preparations.Add(1)
				conn, err := pgx.Connect(t.Context(), url) // left open on purpose
				if err != nil {
					return err
				}
				_, err = conn.Exec(t.Context(), "CREATE TABLE rows AS SELECT 1 AS n")
				return err
			})
			if got := query(t, url, "INSERT INTO rows VALUES (2); SELECT sum(n) FROM rows"); got != "3" {
				t.Errorf("sum = %s, want 3", got)
			}
			if n := preparations.Load(); n != 1 {
				t.Errorf("prepared %d times, want once", n)
			}
		})
	}
}

func TestPrivateServerKeepsCommitsThroughACrash(t *testing.T) {
	t.Parallel()
	server := NewServer(t)
	if got := query(t, server.URL(), "CREATE TABLE kept AS SELECT 7 AS n; SHOW fsync"); got != "on" {
		t.Errorf("fsync = %s", got)
	}
	if err := server.Crash(); err != nil {
		t.Fatal(err)
	}
	if err := server.Restart(t.Context()); err != nil {
		t.Fatal(err)
	}
	if got := query(t, server.URL(), "SELECT n FROM kept"); got != "7" {
		t.Errorf("n = %s, want 7", got)
	}
}
