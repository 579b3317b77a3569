package erasure_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/s2"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/erasure"
	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/natstest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

func subscription(name, status string) []byte {
	return pawltest.Event("evt_"+status+name, "customer.subscription.updated", 1790812800, `{"id":"sub_`+name+`","customer":"cus_`+name+`","status":"`+status+
		`","current_period_end":1793491200,"metadata":{"user_id":"`+name+`","note":"private-`+name+`"}}`)
}

// live leaves a mark of the user in every place that Pawl keeps anything.
func live(p *pawltest.Pawl, name string) {
	event := func(id, eventType, object string) []byte {
		return pawltest.Event("evt_"+id+name, eventType, 1790812800, strings.ReplaceAll(`{"email":"private-NAME",`+object+`}`, "NAME", name))
	}
	p.Deliver(
		subscription(name, "canceled"),
		event("customer", "customer.updated", `"id":"cus_NAME","metadata":{"note":"private-NAME"}`),
		event("charge", "charge.succeeded", `"id":"ch_NAME","customer":"cus_NAME"`),
		event("dispute", "charge.dispute.created", `"id":"dp_NAME","charge":"ch_NAME","status":"needs_response"`),
		event("expired", "checkout.session.expired", `"id":"cs_NAME","mode":"subscription","status":"expired","client_reference_id":"NAME","metadata":{"note":"private-NAME"}`),
		event("invoice", "invoice.payment_failed", `"id":"in_NAME","subscription":"sub_NAME","hosted_invoice_url":"https://invoice.test/private-NAME"`),
		event("dead", "customer.subscription.created", `"id":"sub_dead_NAME","status":7,"metadata":{"user_id":"NAME"}`),
	)
	p.Must(http.MethodPost, "/v1/tasks/events", `{"id":"r1","type":"task.switch","user_id":"`+name+`","day":"2026-10-01","task":"private-`+name+`"}`)
}

// marks returns the tables and the streams that hold the user's mark. It searches every column of every table, so
// that a new one cannot be forgotten, and the streams' files. It also unpacks what is compressed in either.
func marks(t *testing.T, p *pawltest.Pawl, name string) (places []string) {
	t.Helper()
	mark := []byte("private-" + name)
	holds := func(value []byte) bool {
		unpacked, _ := s2.Decode(nil, value)
		return bytes.Contains(value, mark) || bytes.Contains(unpacked, mark)
	}
	for table := range strings.FieldsSeq(p.Ask("SELECT string_agg(tablename, ' ' ORDER BY tablename) FROM pg_tables WHERE schemaname = 'pawl'")) {
		rows, _ := p.Pool.Query(t.Context(), "SELECT * FROM pawl."+table)
		found, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (bool, error) { return slices.ContainsFunc(row.RawValues(), holds), nil })
		if err != nil {
			t.Fatal(err)
		}
		if slices.Contains(found, true) {
			places = append(places, table)
		}
	}
	folder := os.DirFS(p.Config.NATS.DataDir)
	blocks, err := fs.Glob(folder, "nats/jetstream/*/streams/*/msgs/*.blk")
	for _, block := range blocks {
		content, readErr := fs.ReadFile(folder, block)
		err = errors.Join(err, readErr)
		if bytes.Contains(content, mark) || slices.ContainsFunc(messageBodies(content), holds) {
			places = append(places, strings.Split(block, "/")[4])
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return places
}

// messageBodies splits one of NATS's files. A record has its length, a sequence number and a time, then its subject
// and perhaps headers, each after its length, then the body and a checksum.
func messageBodies(block []byte) (bodies [][]byte) {
	const hasHeaders, subjectAt, checksum = 1 << 31, 22, 8
	for len(block) > 0 {
		size := binary.LittleEndian.Uint32(block)
		record := block[:size&^hasHeaders]
		body := record[subjectAt+int(binary.LittleEndian.Uint16(record[subjectAt-2:])) : len(record)-checksum]
		if size&hasHeaders != 0 {
			body = body[4+binary.LittleEndian.Uint32(body):]
		}
		bodies = append(bodies, body)
		block = block[len(record):]
	}
	return bodies
}

// awaitClean waits for the erasures that Pawl asks for by itself.
func awaitClean(t *testing.T, p *pawltest.Pawl, name string) {
	t.Helper()
	p.Settle()
	pawltest.Eventually(t, "the erasures to end", func() bool {
		return p.Ask("SELECT count(*) FROM pawl.erasures WHERE finished_at IS NULL") == "0"
	})
	if left := marks(t, p, name); len(left) > 0 {
		t.Errorf("marks are left in %v", left)
	}
}

func request(t *testing.T, p *pawltest.Pawl, user string) (await func(time.Duration) (erasure.Progress, error)) {
	t.Helper()
	id, err := erasure.Request(t.Context(), db.New(p.Pool), user)
	if err != nil {
		t.Fatal(err)
	}
	return func(patience time.Duration) (erasure.Progress, error) {
		return erasure.Await(t.Context(), db.New(p.Pool), id, patience)
	}
}

func TestErasureLeavesNoMarkAndTouchesNobodyElse(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	live(p, "u2")
	live(p, "u1")
	p.Settle()
	everywhere := strings.Fields("checkouts contacts customers dead_letters invoices stripe_events subscriptions task_requests task_suggestions work_entries PAWL_STRIPE PAWL_TASKS")
	if diff := cmp.Diff(everywhere, marks(t, p, "u1")); diff != "" {
		t.Fatal(diff)
	}
	entitlement, cursor := p.Entitlement("u1"), p.Get("/v1/changes?after=latest").Get("next").Str

	progress, err := request(t, p, "u1")(pawltest.Patience)
	if want := (erasure.Removed{Payloads: 7, StreamMessages: 8, DeadLetters: 1, Changes: 1, WorkDays: 1, Contacts: 1}); err != nil || !progress.Done || progress.Removed != want {
		t.Fatalf("got %+v, %v", progress, err)
	}
	if left := marks(t, p, "u1"); len(left) > 0 {
		t.Errorf("marks are left in %v", left)
	}
	if diff := cmp.Diff(everywhere, marks(t, p, "u2")) + cmp.Diff(entitlement, p.Entitlement("u1")); diff != "" {
		t.Error(diff)
	}

	// The streams' last messages, which the cursors name, are among those erased.
	p.Stop()
	p = pawltest.Start(t, pawltest.Like(p))
	p.Deliver(subscription("u1", "canceled"), subscription("u3", "canceled"))
	p.Settle()
	if got := p.Get("/v1/changes?after=" + cursor).Get("changes.#.user_id").Raw; got != `["u3"]` || p.Metric(`pawl_consumer_gaps_total{stream="stripe"}`) != 0 {
		t.Errorf("after a restart there was a gap, or the feed gave %s", got)
	}
}

func TestErasureWaitsForWhatIsUnapplied(t *testing.T) {
	t.Parallel()
	nats := natstest.Start(t)
	p := pawltest.Start(t, func(c *service.Config) { c.NATS.URL, c.Roles.Consumers = nats.URL(), false })
	live(p, "u1")
	live(p, "u2")
	p.Deliver(subscription("u3", "active"))
	// A producer may escape a key as it likes.
	if _, err := nats.Connect().Request("pawl.tasks.%751", []byte("private-u1"), pawltest.Patience); err != nil {
		t.Fatal(err)
	}
	leaving, billed := request(t, p, "u1"), request(t, p, "u3")
	if progress, err := leaving(0); err != nil || progress.Done || !strings.Contains(progress.Obstacle, "no Pawl with the role consumers") {
		t.Fatalf("with no consumers: %+v, %v", progress, err)
	}

	for range 2 {
		pawltest.Start(t, pawltest.Like(p), func(c *service.Config) { c.Roles = service.AllRoles })
	}
	if progress, err := leaving(pawltest.Patience); err != nil || progress.Removed.StreamMessages != 9 || len(marks(t, p, "u1")) > 0 {
		t.Errorf("got %+v, %v, and marks in %v", progress, err, marks(t, p, "u1"))
	}
	_, late := billed(pawltest.Patience)
	_, early := erasure.Request(t.Context(), db.New(p.Pool), "u3")
	for _, err := range []error{late, early} {
		if refusal, _ := errors.AsType[erasure.Refusal](err); !strings.Contains(string(refusal), "sub_u3") {
			t.Errorf("a user who is billed: %v", err)
		}
	}
	if got := p.Ask("SELECT count(payload) FROM pawl.stripe_events"); got != "8" {
		t.Errorf("%s payloads of the others are left", got)
	}
}
