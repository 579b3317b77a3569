package console_test

import (
	"flag"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/people"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

var users = flag.Int("users", 1_000_000, "how many users the benchmark makes")

// fill makes users with a customer, an email and a name each. Their ids and emails are in no order, as real ones are.
// One in 50,000 is past due, so that some lists are nearly empty. Building indexes afterwards is far quicker than keeping them up.
const fill = `
CREATE TEMP TABLE secondary ON COMMIT DROP AS
SELECT indexrelid::regclass::text AS name, pg_get_indexdef(indexrelid) AS definition FROM pg_index
WHERE indrelid = ANY('{pawl.users,pawl.customers,pawl.contacts}'::regclass[]) AND NOT indisprimary;
DO $$ DECLARE i record; BEGIN FOR i IN SELECT * FROM secondary LOOP EXECUTE 'DROP INDEX ' || i.name; END LOOP; END $$;

SET LOCAL work_mem = '256MB';
SET LOCAL maintenance_work_mem = '256MB';
CREATE TEMP TABLE made ON COMMIT DROP AS
SELECT n, 'user_' || left(md5(n::text), 16) COLLATE "C" AS id, 'cus_' || lpad(n::text, 9, '0') AS customer,
       left(md5(n || 'e'), 10) AS first, left(md5(n || 'l'), 8) AS last
FROM generate_series(1, $USERS) n;
INSERT INTO pawl.users (id, version, customer_id, access_until, status, reason, phases)
SELECT id, 1, customer, '2090-01-01Z', CASE WHEN n % 50000 = 0 THEN 'past_due' ELSE 'active' END,
       CASE WHEN n % 7 = 0 THEN 'trial' ELSE 'active' END, phases.list[1 + n % 3]
FROM made, (SELECT array_agg(jsonb_build_array(default_phase || jsonb_build_object('has_access', plan <> 'free', 'plan', plan))) AS list
            FROM pawl.policy, unnest('{pro,basic,free}'::text[]) plan) phases;
INSERT INTO pawl.customers (id, user_id) SELECT customer, id FROM made;
INSERT INTO pawl.contacts (subject, field, value, seen_at, precedence, term, last_term)
SELECT customer, field, value, 0, 0, value, last_term
FROM made, LATERAL (VALUES ('email', first || '@example.com', 'example.com'), ('name', first || ' ' || last, last)) f (field, value, last_term);

DO $$ DECLARE i record; BEGIN FOR i IN SELECT * FROM secondary LOOP EXECUTE i.definition; END LOOP; END $$;
ANALYZE pawl.users, pawl.customers, pawl.contacts`

// BenchmarkManyUsers times whole pages over HTTP, and fails if one takes over 300 ms on average. The tables
// are not vacuumed, as busy ones are not. The count is what the console does every five minutes, in the background.
func BenchmarkManyUsers(b *testing.B) {
	first := pawltest.Start(b)
	first.Exec(strings.Replace(fill, "$USERS", fmt.Sprint(*users), 1))
	first.Stop() // A new process starts with a count, and with no plan cached from when the tables were empty.
	p := pawltest.Start(b, pawltest.Like(first))
	user := p.Ask("SELECT user_id FROM pawl.customers WHERE id = 'cus_000000001'")
	email := p.Ask("SELECT value FROM pawl.contacts WHERE subject = 'cus_000000001' AND field = 'email'")

	b.Run("count", func(b *testing.B) {
		for b.Loop() {
			if counts, err := new(people.Counter).Recount(b.Context(), db.New(p.Pool)); err != nil || counts.Of(people.Filter{}) != int64(*users) {
				b.Fatal(counts, err)
			}
		}
	})
	b.Run("csv", func(b *testing.B) {
		for b.Loop() {
			var file strings.Builder
			if err := people.WriteCSV(b.Context(), db.New(p.Pool), people.Filter{}, &file); err != nil || strings.Count(file.String(), "\n") != 1+*users {
				b.Fatal(strings.Count(file.String(), "\n"), " lines, and ", err)
			}
		}
	})
	for _, page := range []struct{ name, path, shows string }{
		{"search/email", "/search?q=" + email, user},
		{"search/id", "/search?q=" + user, email},
		{"search/letter", "/search?q=a", "There are more"},
		{"search/domain", "/search?q=example.com", "There are more"},
		{"search/nothing", "/search?q=zzz", "knows nothing"},
		{"list/all", "/people", "Next page"},
		{"list/deep", "/people?after=user_f", "Next page"},
		{"list/plan", "/people?plan=pro", "Next page"},
		{"list/state", "/people?state=trial", "Next page"},
		{"list/rare", "/people?plan=basic&state=past_due", "@example.com"},
		{"list/empty", "/people?state=revoked", "Nobody"},
	} {
		b.Run(page.name, func(b *testing.B) {
			for b.Loop() {
				if answer := p.For(b).Must(http.MethodGet, "/console"+page.path, "", "Authorization", basic(pawltest.AdminToken)); !strings.Contains(answer.Body, page.shows) {
					b.Fatalf("want %q in:\n%s", page.shows, answer.Body)
				}
			}
			if each := b.Elapsed() / time.Duration(b.N); each > 300*time.Millisecond {
				b.Errorf("a page took %s", each)
			}
		})
	}
}
