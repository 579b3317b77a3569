package console_test

import (
	"flag"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/dev/stripesim"
	"github.com/pawl/pawl/internal/ops/people"
	"github.com/pawl/pawl/internal/ops/revenue"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/stripetest"
)

var (
	users    = flag.Int("users", 1_000_000, "how many users the benchmark makes")
	invoices = flag.Int("invoices", 3, "how many invoices each of them has")
)

// fill makes users with a customer, an email and a name each. Their ids and emails are in no order, as real ones are.
// Each has a subscription and some paid invoices. One in 7 is on trial, and one in 50 has an invoice that failed.
// One in 50,000 is past due, so that some lists are nearly empty. Building indexes afterwards is far quicker than keeping them up.
// Dropping them can deadlock with a running Pawl.
const fill = `
CREATE TEMP TABLE secondary ON COMMIT DROP AS
SELECT indexrelid::regclass::text AS name, pg_get_indexdef(indexrelid) AS definition FROM pg_index
WHERE indrelid = ANY('{pawl.users,pawl.customers,pawl.contacts,pawl.subscriptions,pawl.invoices}'::regclass[]) AND NOT indisprimary;
DO $$ DECLARE i record; BEGIN FOR i IN SELECT * FROM secondary LOOP EXECUTE 'DROP INDEX ' || i.name; END LOOP; END $$;

SET LOCAL work_mem = '256MB';
SET LOCAL maintenance_work_mem = '256MB';
CREATE TEMP TABLE made ON COMMIT DROP AS
SELECT n, 'user_' || left(md5(n::text), 16) COLLATE "C" AS id, 'cus_' || lpad(n::text, 9, '0') AS customer,
       left(md5(n || 'e'), 10) AS first, left(md5(n || 'l'), 8) AS last
FROM generate_series(1, $USERS) n;
INSERT INTO pawl.users (id, version, customer_id, access_until, status, trial_end, reason, phases)
SELECT id, 1, customer, '2090-01-01Z', CASE WHEN n % 50000 = 1 THEN 'past_due' WHEN n % 7 = 0 THEN 'trialing' ELSE 'active' END,
       now() + n % 40000 * interval '1 minute',
       CASE WHEN n % 7 = 0 THEN 'trial' ELSE 'active' END, phases.list[1 + n % 3]
FROM made, (SELECT array_agg(jsonb_build_array(default_phase || jsonb_build_object('has_access', plan <> 'free', 'plan', plan))) AS list
            FROM pawl.policy, unnest('{pro,basic,free}'::text[]) plan) phases;
INSERT INTO pawl.customers (id, user_id) SELECT customer, id FROM made;
INSERT INTO pawl.subscriptions (id, user_id, customer_id, status, access_until, plan, grants, currency, yearly_revenue)
SELECT 'sub_' || n, id, customer, 'active', '2090-01-01Z', ('{pro,basic,team}'::text[])[1 + n % 3], '[]', ('{usd,eur}'::text[])[1 + n % 2], 34800 FROM made;
INSERT INTO pawl.invoices (id, subscription_id, currency, cash_at, paid, owed)
SELECT 'in_' || n || '_' || age, 'sub_' || n, ('{usd,eur}'::text[])[1 + n % 2], extract(epoch FROM now() - age * interval '1 month'),
       2900 * (NOT failed)::integer, 2900 * failed::integer
FROM made, generate_series(0, $INVOICES - 1) age, LATERAL (SELECT age = 0 AND n % 50 = 0 AS failed) fate;
INSERT INTO pawl.contacts (subject, field, value, seen_at, precedence, term, last_term)
SELECT customer, field, value, 0, 0, value, last_term
FROM made, LATERAL (VALUES ('email', first || '@example.com', 'example.com'), ('name', first || ' ' || last, last)) f (field, value, last_term);

DO $$ DECLARE i record; BEGIN FOR i IN SELECT * FROM secondary LOOP EXECUTE i.definition; END LOOP; END $$;
ANALYZE pawl.users, pawl.customers, pawl.contacts, pawl.subscriptions, pawl.invoices`

func fillWith(users, invoices int) string {
	return strings.NewReplacer("$USERS", fmt.Sprint(users), "$INVOICES", fmt.Sprint(invoices)).Replace(fill)
}

// If each page of an export read a whole table, the time would grow with the square of the users.
func TestAnExportReadsNoTableAgainAndAgain(t *testing.T) {
	t.Parallel()
	const users = 10_000
	p := pawltest.Start(t)
	p.Stop()
	p.Exec(fillWith(users, 1))
	p.Exec("DELETE FROM pawl.contacts WHERE subject LIKE '%0'") // These users' emails are looked for among ownerless customers.
	tx := stripesim.Must(p.Pool.Begin(t.Context()))
	defer func() { _ = tx.Rollback(t.Context()) }()
	scanned := func() (rows int) {
		if err := tx.QueryRow(t.Context(), "SELECT sum(seq_tup_read) FROM pg_stat_xact_user_tables").Scan(&rows); err != nil {
			t.Fatal(err)
		}
		return rows
	}

	before := scanned()
	var file strings.Builder
	if err := people.WriteCSV(t.Context(), db.New(tx), people.Filter{}, &file); err != nil {
		t.Fatal(err)
	}
	stripetest.Equal(t, "lines", strings.Count(file.String(), "\n"), 1+users)
	if rows := scanned() - before; rows > 2*users { // Its last page may read the users once.
		t.Errorf("sequential scans read %d rows", rows)
	}
}

// BenchmarkManyUsers times whole pages over HTTP, and fails if one takes over 300 ms on average. The tables
// are not vacuumed, as busy ones are not. The count and the sums are what Pawl does every five minutes, in the background.
func BenchmarkManyUsers(b *testing.B) {
	first := pawltest.Start(b)
	first.Stop() // A new process starts with a count, and with no plan cached from when the tables were empty.
	first.Exec(fillWith(*users, *invoices))
	p := pawltest.Start(b, pawltest.Like(first))
	// The pages are timed once the first sums are there, which can take longer than a test would wait.
	for !strings.Contains(p.Get("/metrics").Body, "\npawl_payers ") {
		time.Sleep(time.Second)
	}
	user := p.Ask("SELECT user_id FROM pawl.customers WHERE id = 'cus_000000001'")
	email := p.Ask("SELECT value FROM pawl.contacts WHERE subject = 'cus_000000001' AND field = 'email'")

	b.Run("count", func(b *testing.B) {
		for b.Loop() {
			if counts, err := new(people.Counter).Recount(b.Context(), db.New(p.Pool)); err != nil || counts.Of(people.Filter{}) != int64(*users) {
				b.Fatal(counts, err)
			}
		}
	})
	b.Run("sums", func(b *testing.B) {
		for b.Loop() {
			if figures, err := revenue.NewReader(db.New(p.Pool)).Read(b.Context()); err != nil || figures.Payers != int64(*users) {
				b.Fatal(figures, err)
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
		{"business", "/business", "Failing payments"},
		{"list/ending", "/ending", "Next page"},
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
