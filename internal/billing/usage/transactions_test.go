package usage_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/testkit/pawltest"
)

// A transaction is one of the application's own.
type transaction struct {
	shop
	conn *pgxpool.Conn
}

func (s shop) begin(statements string) transaction {
	s.t.Helper()
	conn, err := s.Pool.Acquire(s.t.Context())
	s.check(err)
	s.t.Cleanup(conn.Release)
	_, err = conn.Exec(s.t.Context(), statements)
	s.check(err)
	return transaction{s, conn}
}

// expect checks a query's one value, or its error's SQLSTATE.
func (tx transaction) expect(want, query string) {
	tx.t.Helper()
	var got string
	err := tx.conn.QueryRow(tx.t.Context(), "SELECT ("+query+")::text").Scan(&got)
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok {
		got = pgErr.Code
	}
	if got != want {
		tx.t.Errorf("%s: got %s, %v; want %s", query, got, err, want)
	}
}

func (tx transaction) end(statement string) {
	tx.t.Helper()
	_, err := tx.conn.Exec(tx.t.Context(), statement)
	tx.check(err)
	tx.conn.Release()
}

func TestTheApplicationsTransactions(t *testing.T) {
	s := open(t)
	s.run("a use commits or rolls back with them", func(s shop) {
		for user, c := range map[string]struct{ end, want string }{"kept": {"COMMIT", "[false,3]"}, "undone": {"ROLLBACK", "[true,1]"}} {
			tx := s.begin("BEGIN")
			tx.expect("(t,3,3,0,,0)", "SELECT pawl.consume('"+user+"', 'projects', 3, 'a')")
			second := make(chan string)
			go func() {
				second <- s.Ask("SELECT format('[%s,%s]', allowed::text, used) FROM pawl.consume($1, 'projects', 1)", user)
			}()
			pawltest.Eventually(s.t, "the second use to wait", func() bool {
				return s.Ask("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'") == "1"
			})
			tx.end(c.end)
			if got := <-second; got != c.want {
				s.t.Errorf("after %s: got %s, want %s", c.end, got, c.want)
			}
		}
		s.expectUse("undone", "projects", `{"id": "a"}`, `[true,2,3,1,null]`)
	})
	s.run("at REPEATABLE READ, an old snapshot fails instead of counting", func(s shop) {
		// The first round finds no count in its snapshot, and the second an old one. The third misses only an id.
		for _, body := range []string{`{}`, `{}`, `{"id": "a", "amount": 0}`} {
			tx := s.begin("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
			s.use("u1", "projects", body)
			tx.expect("40001", "SELECT pawl.consume('u1', 'projects', 1, 'a')")
			tx.end("ROLLBACK")
		}
		tx := s.begin("BEGIN ISOLATION LEVEL SERIALIZABLE")
		tx.expect("(t,3,3,0,,0)", "SELECT pawl.consume('u1', 'projects', 1, 'b')")
		tx.end("COMMIT")
	})
	s.run("a count that one holds for long stops nobody else", func(s shop) {
		tx := s.begin("BEGIN; SELECT pawl.consume('held', 'projects', 1)")
		answers := s.atOnce(40, func(n int) string {
			if n == 0 {
				return s.use("other", "projects", ``).Get("used").Raw
			}
			return s.use("held", "projects", ``).Get("code").Str
		})
		if answers["1"] != 1 || answers["busy"] != 39 {
			s.t.Errorf("got %v", answers)
		}
		tx.end("COMMIT")
		s.use("held", "projects", ``).Expect(s.t, http.StatusOK, "used", "2")
	})
	s.run("40 counts that one holds leave the connections to others", func(s shop) {
		tx := s.begin("BEGIN; SELECT pawl.consume('batch' || n, 'projects', 1) FROM generate_series(0, 39) n")
		answered := make(chan map[string]int, 1)
		go func() {
			answered <- s.atOnce(40, func(n int) string { return s.use(fmt.Sprint("batch", n), "projects", ``).Get("code").Str })
		}()
		// The two workers may each wait once, and the calls that are blocked share a third connection.
		const tiedUp = `SELECT count(*) > 3 FROM pg_locks JOIN pg_stat_activity USING (pid)
			WHERE datname = current_database() AND waitstart < now() - interval '50 ms'`
		pawltest.Eventually(s.t, "the blocked calls to give up", func() bool {
			if s.Ask(tiedUp) == "true" {
				s.t.Fatal("blocked calls have taken the connections")
			}
			s.expectUse("bystander", "projects", `{"amount": 0}`, `[true,0,3,3,null]`)
			return len(answered) > 0
		})
		if answers := <-answered; answers["busy"] != 40 {
			s.t.Errorf("got %v", answers)
		}
		tx.end("COMMIT")
		s.expectUse("batch7", "projects", ``, `[true,2,3,1,null]`)
	})
	s.run("bad arguments are errors", func(s shop) {
		tx := s.begin("SELECT")
		for arguments, want := range map[string]string{
			"NULL, 'projects', 1": "22023", "'', 'projects', 1": "22023", "'u', 'projects', NULL": "22023", "'u', 'projects', 1, ''": "22023",
			"'u', 'projects', 1, repeat('x', 256)": "22023", "'u', 'nothing', 1": "P0002", "'u', NULL, 1": "P0002", "'u', 'seats', 1": "42809",
			"'u', 'projects', 1, gives_back => 'a'": "22023", "'kept', 'projects', 1, 'a'": "22023",
		} {
			tx.expect(want, "SELECT pawl.consume("+arguments+")")
		}
	})
	s.run("a role needs one grant, and cannot count without it", func(s shop) {
		const role = "BEGIN; CREATE ROLE counting_app; GRANT USAGE ON SCHEMA pawl TO counting_app; "
		for grant, want := range map[string]string{"": "42501", "GRANT EXECUTE ON FUNCTION pawl.consume TO counting_app;": "true"} {
			tx := s.begin(role + grant + "SET LOCAL ROLE counting_app")
			tx.expect(want, "SELECT allowed FROM pawl.consume('u2', 'monthly', 1)")
			tx.end("ROLLBACK")
		}
	})
}
