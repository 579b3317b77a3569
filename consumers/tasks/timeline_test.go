package tasks_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/pawl/pawl/schema"
)

// A timeline is the model: an hour by hour painting of which event's work filled
// each hour, from Monday 18:00. Its last hour stands for all of the future.
type timeline [16]*schema.TaskEvent

func hour(i int) string { return fmt.Sprint(18+i, "h") }

func (l *timeline) paint(from, to int, e *schema.TaskEvent) {
	for i := from; i < to; i++ {
		l[i] = e
	}
}

func (l *timeline) entries() (entries []string) {
	for from, to := 0, 0; from < len(l); from = to {
		for to < len(l) && l[to] == l[from] {
			to++
		}
		if l[from] == nil {
			continue
		}
		end := ""
		if to < len(l) {
			end = fmt.Sprint(at(hour(to)).Format("15:04 "), (to-from)*3600)
		}
		weekday := map[string]string{monday: "Mon", tuesday: "Tue"}[l[from].Day]
		entries = append(entries, fmt.Sprintf("%s %s-%s %s", weekday, at(hour(from)).Format("15:04"), end, l[from].Task))
	}
	return entries
}

// A history is one user's events and the timeline that they should leave.
type history struct {
	user   string
	events []schema.TaskEvent
	model  timeline
}

func (h *history) add(e schema.TaskEvent) *schema.TaskEvent {
	e.UserID = h.user
	h.events = append(h.events, e)
	return &e
}

func (h *history) switchTo(day, task string, now int) {
	e := h.add(switchTo(day, task, hour(now)))
	if open := h.model[now]; open == nil || open.Day != day || open.Task != task {
		h.model.paint(now, len(h.model), e)
	}
}

func (h *history) pause(day string, now int) {
	h.add(clockOut(day, hour(now)))
	h.add(clockIn(day, hour(now)))
	if open := h.model[now]; open != nil && open.Day == day {
		h.model.paint(now, len(h.model), nil)
	}
}

// edit deletes the range if task is empty.
func (h *history) edit(day, task string, from, to int) {
	if task == "" {
		h.add(remove(day, hour(from), hour(to)))
		h.model.paint(from, to, nil)
	} else {
		h.model.paint(from, to, h.add(insert(day, task, hour(from), hour(to))))
	}
}

func (f fixture) checkHistory(h history) {
	f.Helper()
	f.sendAt(at("48h"), h.events...)
	f.equal(f.lines("SELECT r::text FROM pawl.task_requests r WHERE user_id = $1 AND code IS NOT NULL", h.user))
	if got, want := f.entries(h.user), h.model.entries(); fmt.Sprint(got) != fmt.Sprint(want) {
		f.Fatalf("%s\n got %q\nwant %q\nfrom %+v", h.user, got, want, h.events)
	}
}

// Two touching entries, a gap, an entry past midnight and an open one, against every range.
func TestEveryOverlapShape(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for _, task := range []string{"New", ""} {
		for from := range 13 {
			for to := from + 1; to <= 13; to++ {
				h := history{user: fmt.Sprint(task, "/", from, "-", to)}
				h.switchTo(monday, "A", 1)
				h.switchTo(monday, "B", 2)
				h.pause(monday, 4)
				h.switchTo(monday, "C", 5)
				h.switchTo(tuesday, "D", 10)
				h.edit(tuesday, task, from, to)
				f.checkHistory(h)
			}
		}
	}
}

func TestRandomHistories(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	for seed := range uint64(100) {
		random := rand.New(rand.NewPCG(seed, 0))
		day := func() string { return []string{monday, tuesday}[random.IntN(2)] }
		task := func() string { return string(rune('A' + random.IntN(3))) }
		h := history{user: fmt.Sprint("seed ", seed)}
		h.add(clockIn(monday, hour(0)))
		h.add(clockIn(tuesday, hour(0)))
		for now := 1; now < len(h.model); now++ {
			for random.IntN(3) == 0 {
				from := random.IntN(now)
				h.edit(day(), []string{task(), ""}[random.IntN(2)], from, from+1+random.IntN(min(now-from, 5)))
			}
			// An edit that reached now has left the open entry starting now. Ending
			// it at once would give an empty entry, which the model cannot show.
			if h.model[now] != nil && h.model[now] != h.model[now-1] {
				continue
			}
			switch random.IntN(5) {
			case 0, 1:
				h.switchTo(day(), task(), now)
			case 2:
				h.pause(day(), now)
			}
		}
		f.checkHistory(h)
	}
}

func TestAnEmptyEntryBelongsToTheRangeThatStartsWithIt(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	f.send(switchTo(monday, "A", "9h"), switchTo(monday, "Slip", "10h"), switchTo(monday, "B", "10h"), clockOut(monday, "12h"))
	f.send(remove(monday, "9h30m", "10h"), remove(monday, "10h30m", "11h"))
	f.equal(f.entries("u1"), "Mon 09:00-09:30 1800 A", "Mon 10:00-10:00 0 Slip", "Mon 10:00-10:30 1800 B", "Mon 11:00-12:00 3600 B")
	f.send(remove(monday, "10h", "10h15m"))
	f.equal(f.entries("u1"), "Mon 09:00-09:30 1800 A", "Mon 10:15-10:30 900 B", "Mon 11:00-12:00 3600 B")
}

func TestALongEntrysSecondsFit(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	late := clockOut(monday, "")
	f.sendAt(at("0h"), switchTo(monday, "Forgotten", ""))
	f.sendAt(at("0h").Add(100*365*24*time.Hour), late)
	f.equal(f.entries("u1"), "Mon 00:00-00:00 3153600000 Forgotten")
}
