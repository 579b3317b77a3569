package erasure_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

// standby copies Pawl's rows. The function that it returns puts them back under the running Pawl, as a failover would.
func standby(t *testing.T, p *pawltest.Pawl) (promote func()) {
	t.Helper()
	eachTable := func(statements string) {
		t.Helper()
		tables := strings.Fields(p.Ask("SELECT string_agg(tablename, ' ') FROM pg_tables WHERE schemaname = 'pawl'"))
		pawltest.Eventually(t, "a turn between Pawl's own transactions", func() bool {
			return pgx.BeginFunc(t.Context(), p.Pool, func(tx pgx.Tx) error {
				_, err := tx.Exec(t.Context(), "LOCK pawl."+strings.Join(tables, ", pawl.")+" IN EXCLUSIVE MODE NOWAIT; SET LOCAL session_replication_role = replica")
				if err != nil {
					return err
				}
				for _, table := range tables {
					columns := p.Ask("SELECT string_agg(quote_ident(attname), ',') FROM pg_attribute "+
						"WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''", "pawl."+table)
					if _, err := tx.Exec(t.Context(), fmt.Sprintf(statements, table, columns)); err != nil {
						t.Fatal(err)
					}
				}
				return nil
			}) == nil
		})
	}
	eachTable("CREATE TABLE public.%[1]s AS SELECT %[2]s FROM pawl.%[1]s")
	return func() {
		eachTable("DELETE FROM pawl.%[1]s; INSERT INTO pawl.%[1]s (%[2]s) OVERRIDING SYSTEM VALUE TABLE public.%[1]s")
	}
}

func TestAnErasureSurvivesAFailover(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t, func(c *service.Config) { c.Policy.Catalog = pawltest.Catalog(t, scenario.AccessPlans) })
	now := time.Now().Unix()
	subscribe := func(name, id, status string, at int64) {
		p.Deliver(pawltest.Event("evt_"+id+status, "customer.subscription.updated", at, fmt.Sprintf(
			`{"id":%q,"customer":"cus_%s","status":%q,"created":%d,"current_period_end":%d,"items":{"data":[{"id":"si","price":{"id":"price_pro"}}]},"metadata":{"user_id":%q,"note":"private-%s"}}`,
			id, id, status, at, now+86400, name, id)))
	}
	work := func(name, id, day string) {
		p.Must(http.MethodPost, "/v1/tasks/events", fmt.Sprintf(`{"id":%q,"type":"task.switch","user_id":%q,"day":%q,"task":"private-%s"}`, id, name, day, id))
	}
	// Ann subscribes, buys a lifetime plan and is given a gift. Bob subscribes.
	subscribe("ann", "sub_ann", "active", now-100)
	subscribe("bob", "sub_old", "active", now-100)
	work("ann", "sub_ann", "2026-10-01")
	work("bob", "sub_old", "2026-10-01")
	p.Deliver(
		pawltest.Event("evt_ann", "customer.updated", now-100, `{"id":"cus_sub_ann","email":"private-sub_ann"}`),
		pawltest.Event("evt_bought", "checkout.session.completed", now-100, `{"id":"cs_ann","mode":"payment","payment_status":"paid",`+
			`"payment_intent":"pi_ann","amount_total":1000,"client_reference_id":"ann","metadata":{"plan":"lifetime"}}`))
	p.Must(http.MethodPut, "/v1/users/ann/grants/gift", `{"plan":"pro","until":null,"note":"private-sub_ann"}`)
	p.Settle()
	promote := standby(t, p)

	// Both leave and are erased. Bob comes back.
	subscribe("ann", "sub_ann", "canceled", now-50)
	subscribe("bob", "sub_old", "canceled", now-50)
	p.Deliver(pawltest.Event("evt_refund", "charge.refunded", now-50, `{"id":"ch_ann","payment_intent":"pi_ann","amount":1000,"amount_refunded":1000}`))
	p.Must(http.MethodDelete, "/v1/users/ann/grants/gift", "")
	p.Settle()
	awaitAnn := request(t, p, "ann")
	awaitBob := request(t, p, "bob")
	if progress, err := awaitAnn(pawltest.Patience); err != nil || !progress.Done || p.Entitlement("ann").HasAccess {
		t.Fatalf("got %+v, %v, and %+v", progress, err, p.Entitlement("ann"))
	}
	if progress, err := awaitBob(pawltest.Patience); err != nil || !progress.Done {
		t.Fatalf("got %+v, %v", progress, err)
	}
	subscribe("bob", "sub_new", "active", now+60)
	work("bob", "sub_new", "2026-10-02")
	p.Settle()

	promote()
	pawltest.Eventually(t, "the erasures to be noticed", func() bool { return p.Ask("SELECT count(*) FROM pawl.erased_users") == "2" })
	awaitClean(t, p, "sub_ann")
	awaitClean(t, p, "sub_old")
	if ann := p.Entitlement("ann"); ann.HasAccess {
		t.Errorf("Ann has access again: %+v", ann)
	}
	kept := strings.Join(marks(t, p, "sub_new"), " ")
	if !p.Entitlement("bob").HasAccess || !strings.Contains(kept, "stripe_events") || !strings.Contains(kept, "work_entries") {
		t.Errorf("Bob has %+v, and his new data is in %s", p.Entitlement("bob"), kept)
	}
	expectNoGap(t, p)
}

func expectNoGap(t *testing.T, p *pawltest.Pawl) {
	t.Helper()
	pawltest.Eventually(t, "the streams to be audited", func() bool {
		return p.Ask("SELECT bool_and(coalesce(audited_sequence = sequence, false)) FROM pawl.streams JOIN pawl.cursors ON stream_id = id") == "true"
	})
	if gaps := p.Ask("SELECT coalesce(string_agg(detail, '; '), '') FROM pawl.losses WHERE kind = 'lost_events'"); gaps != "" {
		t.Errorf("erased messages are reported as lost: %s", gaps)
	}
}

func TestErasedMessagesAreNoGap(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	expectNoGap(t, p)
	promote := standby(t, p)
	// Ann's events are the streams' first, and Cy's lie between those of others.
	for _, name := range []string{"ann", "bob", "cy", "dee"} {
		p.Deliver(subscription(name, "canceled"))
		p.Must(http.MethodPost, "/v1/tasks/events", `{"id":"r1","type":"task.switch","user_id":"`+name+`","day":"2026-10-01","task":"Mail"}`)
	}
	p.Settle()
	for _, name := range []string{"ann", "cy"} {
		if progress, err := request(t, p, name)(pawltest.Patience); err != nil || progress.Removed.StreamMessages != 2 {
			t.Fatalf("got %+v, %v", progress, err)
		}
	}

	promote()
	pawltest.Eventually(t, "the replay", func() bool {
		return p.Ask("SELECT EXISTS (SELECT FROM pawl.users WHERE id = 'dee') AND EXISTS (SELECT FROM pawl.work_days WHERE user_id = 'dee')") == "true"
	})
	expectNoGap(t, p)
}

func TestARequestThatIsStuckHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	pool := dbtest.New(t)
	_, err := pool.Exec(t.Context(), `INSERT INTO pawl.erasures (user_id, scope, obstacle)
		VALUES ('stuck', 'all', 'an event is held'), ('late_event', 'events', ''), ('asked', 'all', '')`)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"asked", "late_event", "stuck"} {
		claimed, err := db.New(pool).ClaimErasure(t.Context(), 60)
		if err != nil || len(claimed) != 1 || claimed[0].UserID != want {
			t.Fatalf("got %+v, %v; want %s", claimed, err, want)
		}
	}
}
