package tasks_test

import (
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/pawl/pawl/consumers/tasks"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

func TestAWorkDay(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.equal(f.send(
		clockIn(monday, "8h55m"), clockIn(monday, "8h56m"),
		switchTo(monday, "Review", "9h"), switchTo(monday, " Review\u00a0", "9h10m"), switchTo(monday, "review", "9h30m0.999s"),
		clockOut(monday, "12h"), clockOut(monday, "12h5m"), switchTo(monday, "Review", "12h30m"),
		clockIn(monday, "13h"), switchTo(monday, "Mail", "13h"), switchTo(monday, "Review", "13h"), clockOut(monday, "17h"),
	),
		"clocked_in", "continued", "started", "continued", "started", "clocked_out", "continued", "DAY_CLOSED",
		"clocked_in", "started", "started", "clocked_out")
	f.equal(f.entries("u1"),
		"Mon 09:00-09:30 1800 Review", "Mon 09:30-12:00 8999 review", "Mon 13:00-13:00 0 Mail", "Mon 13:00-17:00 14400 Review")
	f.equal(f.lines("SELECT concat(clocked_in_at = $1, clocked_out_at = $2) FROM pawl.work_days", at("8h55m"), at("17h")), "tt")

	f.equal(f.send(insert(monday, "Review", "7h", "8h"), insert(monday, "Lunch", "12h", "13h")), "inserted", "inserted")
	f.equal(f.lines(`SELECT concat_ws(' ', task, uses, to_char(last_used_at AT TIME ZONE 'UTC', 'HH24:MI'))
		FROM pawl.task_suggestions ORDER BY last_used_at, uses`),
		"review 1 09:30", "Lunch 1 12:00", "Mail 1 13:00", "Review 3 13:00")
}

func TestWorkPastMidnight(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.equal(f.send(
		switchTo(monday, "Deploy", "23h"), switchTo(monday, "Watch", "24h30m"),
		clockIn(tuesday, "25h"), clockOut(tuesday, "25h"), clockIn(tuesday, "25h"),
	), "started", "started", "clocked_in", "clocked_out", "clocked_in")
	f.equal(f.entries("u1"), "Mon 23:00-00:30 5400 Deploy", "Mon 00:30- Watch")

	f.equal(f.send(switchTo(tuesday, "Watch", "26h"), clockOut(monday, "27h")), "started", "clocked_out")
	f.equal(f.entries("u1"), "Mon 23:00-00:30 5400 Deploy", "Mon 00:30-02:00 5400 Watch", "Tue 02:00- Watch")
}

func TestRefusalsChangeNothing(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.send(switchTo(monday, "Review", "9h"), switchTo(monday, "Mail", "10h"))
	before := f.everything()

	spaces := "\u200b\ufeff"
	for r := range rune(0x10000) {
		if unicode.IsSpace(r) {
			spaces += string(r)
		}
	}
	timed := func(e schema.TaskEvent, when time.Time) schema.TaskEvent { e.OccurredAt = when; return e }
	for _, c := range []struct {
		event schema.TaskEvent
		want  string
	}{
		{switchTo(tuesday, "", "11h"), schema.CodeTaskNameRequired},
		{switchTo(monday, spaces, "11h"), schema.CodeTaskNameRequired},
		{insert(monday, "\u3000", "9h", "10h"), schema.CodeTaskNameRequired},
		{clockOut(tuesday, "11h"), schema.CodeNoWorkDay},
		{insert(tuesday, "Call", "9h", "10h"), schema.CodeNoWorkDay},
		{remove(tuesday, "9h", "10h"), schema.CodeNoWorkDay},
		{switchTo(tuesday, "Call", "9h59m59.999999s"), schema.CodeOutOfOrder},
		{clockIn(tuesday, "9h"), schema.CodeOutOfOrder},
		{clockOut(monday, "9h30m"), schema.CodeOutOfOrder},
		{timed(remove(monday, "9h", "9h10m"), at("9h30m")), schema.CodeOutOfOrder},
		{insert(monday, "Call", "9h", "9h"), schema.CodeInvalidRange},
		{remove(monday, "10h", "9h"), schema.CodeInvalidRange},
		{timed(insert(monday, "Call", "10h", "12h"), at("11h")), schema.CodeInvalidRange},
		{timed(switchTo(tuesday, "Call", ""), time.Now().AddDate(1, 0, 0)), schema.CodeInvalidRange},
		{timed(switchTo(tuesday, "Call", ""), time.Now().Add(23*time.Hour)), schema.CodeInvalidRange},
	} {
		f.equal(f.send(c.event, c.event), c.want, c.want+" again")
		f.equal(f.everything(), before...)
	}
}

func TestEditsMoveTheBoundaryOnlyAsFarAsTheyReach(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.equal(f.send(
		clockIn(monday, "9h"), remove(monday, "9h", "20h"), insert(monday, "Call", "10h", "11h"),
		switchTo(monday, "Review", "10h30m"), switchTo(monday, "Review", "11h"),
		remove(monday, "12h", "13h"), clockOut(monday, "12h30m"), clockOut(monday, "14h"),
	), "clocked_in", "deleted", "inserted", "OUT_OF_ORDER", "started", "deleted", "OUT_OF_ORDER", "clocked_out")
	f.equal(f.entries("u1"), "Mon 10:00-11:00 3600 Call", "Mon 11:00-12:00 3600 Review", "Mon 13:00-14:00 3600 Review")
}

func TestTheStreamsTimeIsRaisedByUpToTwoSeconds(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.equal(f.sendAt(at("9h"), switchTo(monday, "Review", "")), "started")
	f.equal(f.sendAt(at("10h"), switchTo(monday, "Mail", "")), "started")
	f.equal(f.sendAt(at("9h59m57.999s"), switchTo(monday, "Late", "")), "OUT_OF_ORDER")
	f.equal(f.sendAt(at("9h59m58s"), switchTo(monday, "Call", "")), "started")
	f.equal(f.entries("u1"), "Mon 09:00-10:00 3600 Review", "Mon 10:00-10:00 0 Mail", "Mon 10:00- Call")
}

func TestAFastClockDoesNotLockTheUserOut(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.equal(f.sendAt(at("9h"), switchTo(monday, "Too far", "9h5m1s"), switchTo(monday, "Fast", "9h5m")), "INVALID_RANGE", "started")
	f.equal(f.sendAt(at("9h1m"), switchTo(monday, "Old", "8h"), switchTo(monday, "Exact", "9h1m"), switchTo(monday, "Untimed", "")),
		"OUT_OF_ORDER", "started", "started")
	f.equal(f.sendAt(at("9h6m"), switchTo(monday, "Late", "9h4m"), switchTo(monday, "Mail", "")), "OUT_OF_ORDER", "started")
	f.equal(f.entries("u1"), "Mon 09:05-09:05 0 Fast", "Mon 09:05-09:05 0 Exact", "Mon 09:05-09:06 60 Untimed", "Mon 09:06- Mail")
}

func TestARepeatGetsTheFirstResult(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	u1 := signedIn("u1")
	queued, refused := switchTo(monday, "Review", "9h"), switchTo(monday, "Early", "8h")
	f.equal(f.send(queued, refused), "started", "OUT_OF_ORDER")
	day := f.dayID("u1", monday)
	const call = "SELECT pawl_api.switch_task($1, $2, $3)::text"
	first := f.answer(u1, call, day, "Mail", "direct")
	if !strings.Contains(first, `"action": "started"`) {
		t.Fatal(first)
	}
	f.send(clockOut(monday, ""))
	before := f.everything()

	direct := switchTo(monday, " Mail ", "")
	direct.ID = "direct"
	f.equal(f.send(queued, direct), "started again", "started again")
	f.expect(first, u1, call, day, "Mail", "direct")
	f.expect("started 2025-03-03T09:00:00.000000Z", u1,
		"SELECT concat_ws(' ', r->>'action', r->>'effective_at') FROM pawl_api.switch_task($1, 'Review', $2) r", day, queued.ID)
	f.expect("OUT_OF_ORDER", u1, call, day, "Early", refused.ID)

	f.expect("ID_REUSED", u1, call, day, "Other", "direct")
	for _, other := range []schema.TaskEvent{
		switchTo(monday, "Other", "9h"), switchTo(tuesday, "Review", "9h"), switchTo(monday, "Review", "10h"),
		switchTo(monday, "Review", ""), clockIn(monday, "9h"),
	} {
		other.ID = queued.ID
		f.equal(f.send(other, queued), "ID_REUSED", "started again")
	}
	f.equal(f.everything(), before...)

	queued.UserID = "u2"
	f.equal(f.send(queued), "started")
}

func TestADirectRefusalIsNotRemembered(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.send(clockIn(monday, "9h"), clockOut(monday, "10h"))
	const call = "SELECT pawl_api.switch_task($1, 'Review', 'once')->>'action'"
	f.expect("DAY_CLOSED", signedIn("u1"), call, f.dayID("u1", monday))
	f.send(clockIn(monday, "11h"))
	f.expect("started", signedIn("u1"), call, f.dayID("u1", monday))
}

func TestAFailureHalfwayLeavesTheEarlierTaskOpen(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.send(switchTo(monday, "Review", "9h"))
	day, before := f.dayID("u1", monday), f.everything()
	const call = "SELECT pawl_api.switch_task($1, 'Mail', 'direct')->>'action'"

	// Suggestions are written after the old entry is ended and the new one added.
	lock := f.hold("LOCK pawl.task_suggestions")
	next := switchTo(monday, "Mail", "10h")
	for _, attempt := range []func() error{
		func() error { _, err := f.apply(stored(time.Now(), next)); return err },
		func() error { _, err := f.query(signedIn("u1"), call, day); return err },
	} {
		failed := make(chan error)
		go func() { failed <- attempt() }()
		f.awaitBlocked(1)
		f.exec("SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")
		if <-failed == nil {
			t.Fatal("the switch outlived its connection")
		}
	}
	f.must(lock.Rollback(t.Context()))
	f.equal(f.everything(), before...)

	f.equal(f.send(next), "started")
	f.expect("continued", signedIn("u1"), call, day)
	f.equal(f.entries("u1"), "Mon 09:00-10:00 3600 Review", "Mon 10:00- Mail")
}

func TestMalformedMessagesAreDeadAndTheRestApply(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	longest := switchTo(monday, strings.Repeat("😀", schema.MaxTaskNameLength), "9h")
	longest.ID, longest.UserID = strings.Repeat("'", 255), strings.Repeat(`"`, 255)
	good := stored(time.Now(), switchTo(monday, `'); --\`, "9h"), longest)
	stolen := good[0]
	stolen.Key = "u2"
	nul := schema.Message{Key: "u1", Body: []byte(`{"id":"a\u0000"}`)}

	receipts, err := f.apply([]schema.Message{{Key: "u1", Body: []byte(`{"id":"cut","type`)}, good[0], stolen, nul, good[1]})
	f.must(err)
	var got []string
	for _, r := range receipts {
		got = append(got, fmt.Sprintf("%s %t %.16s%s", r.Outcome, r.ID != "", r.Detail, r.Action))
	}
	f.equal(got, "dead true a task event is ", "applied true started", "dead true user_id differs ", "dead false id must not cont", "applied true started")
	f.equal(f.entries("u1"), `Mon 09:00- '); --\`)
	f.equal(f.entries("u2"))

	receipt, err := tasks.Applier{}.Reject(t.Context(), nil, good[1], "too big")
	if want := (schema.Receipt{ID: longest.ID, Outcome: schema.OutcomeDead, Detail: "too big"}); err != nil || receipt != want {
		t.Errorf("got %+v, %v", receipt, err)
	}
}

func TestErasingAndPruning(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	queries := db.New(f.pool)
	kept := switchTo(monday, "Review", "9h")
	kept.UserID = "u2"
	f.send(kept)
	before := f.everything()

	f.send(switchTo(monday, "Review", "9h"), switchTo(tuesday, "Mail", "33h"))
	if days, err := queries.EraseTaskHistory(t.Context(), "u1"); days != 2 || err != nil {
		t.Fatal(days, err)
	}
	f.equal(f.everything(), before...)
	f.equal(f.lines("SELECT user_id FROM pawl.task_requests UNION ALL SELECT user_id FROM pawl.task_users"), "u2", "u2")

	f.exec("UPDATE pawl.task_requests SET created_at = now() - interval '100 days'")
	f.send(clockOut(tuesday, ""))
	if rows, err := queries.PruneTaskRequests(t.Context(), time.Now().AddDate(0, 0, -90), 10); rows != 1 || err != nil {
		t.Fatal(rows, err)
	}
	f.equal(f.lines("SELECT user_id FROM pawl.task_requests"), "u1")
	f.equal(f.everything(), before...)
}
