//go:build faults && linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pawl/pawl/loadtest/internal/drive"
	"github.com/pawl/pawl/loadtest/internal/rig"
	"github.com/pawl/pawl/loadtest/internal/workload"
)

// A call is one system call in a trace. It began on one line, and ended on that or a later one.
type call struct {
	name, file, text string
	began, ended     int
}

var (
	callBegins   = regexp.MustCompile(`^(\w+)\(\d+<(.*?)>[,) ]`)
	subscription = regexp.MustCompile(`sub_[0-9a-f]{24}`)
	streamFile   = regexp.MustCompile(`/streams/PAWL_STRIPE/msgs/\d+\.blk$`)
)

// readTrace returns the calls that succeeded, in the order in which they ended.
func readTrace(trace string) (calls []call) {
	unfinished := map[string]call{}
	for n, line := range strings.Split(trace, "\n") {
		thread, text, _ := strings.Cut(line, " ")
		c, text := unfinished[thread], strings.TrimSpace(text)
		if parts := callBegins.FindStringSubmatch(text); parts != nil {
			c = call{name: parts[1], file: parts[2], began: n}
		} else if !strings.HasPrefix(text, "<... "+c.name+" resumed>") {
			continue
		}
		c.text, c.ended = c.text+text, n
		if strings.HasSuffix(text, "<unfinished ...>") {
			unfinished[thread] = c
		} else if !strings.HasPrefix(text[strings.LastIndex(text, "= ")+2:], "-1") {
			calls = append(calls, c)
		}
	}
	return calls
}

// checkOrder demands that each 200 began after the end of an fsync of the stream's file, which
// began after the event was written there. It counts the events stored alone and in atomic batches.
func checkOrder(calls []call) (alone, batched int, err error) {
	asked, written := map[string]string{}, map[string]call{} // by socket; by subscription
	for _, c := range calls {
		switch id := subscription.FindString(c.text); {
		case c.name == "read" && id != "":
			asked[c.file] = id
		case c.name == "pwrite64" && streamFile.MatchString(c.file):
			for _, id := range subscription.FindAllString(c.text, -1) {
				written[id] = c
			}
		case c.name == "write" && asked[c.file] != "" && strings.Contains(c.text, "HTTP/1.1 200"):
			write, ok := written[asked[c.file]]
			if !ok || !slices.ContainsFunc(calls, func(sync call) bool {
				return strings.HasSuffix(sync.name, "sync") && sync.file == write.file && write.ended < sync.began && sync.ended < c.began
			}) {
				return 0, 0, fmt.Errorf("line %d: the event of %s was answered before it was on disk", c.began+1, asked[c.file])
			}
			if strings.Contains(write.text, "Nats-Batch-Id") {
				batched++
			} else {
				alone++
			}
		}
	}
	return alone, batched, nil
}

// excerpt returns what touched the socket or the stream's file from the first event to its answer.
func excerpt(calls []call) (lines string) {
	first := slices.IndexFunc(calls, func(c call) bool { return c.name == "read" && subscription.MatchString(c.text) })
	for _, c := range calls[first:] {
		if c.file != calls[first].file && !streamFile.MatchString(c.file) {
			continue
		}
		lines += fmt.Sprintf("\n%.200s … %s", c.text, c.text[strings.LastIndex(c.text, "= "):])
		if c.name == "write" {
			break
		}
	}
	return lines
}

// Killing a process cannot show this, since the kernel keeps what it wrote.
func TestTheFsyncComesBeforeThe200(t *testing.T) {
	const events = 400
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	trace := filepath.Join(t.TempDir(), "trace")
	// With -D, the process that is started is Pawl itself. A slow fsync makes events queue up, and an early answer plain to see.
	r, err := rig.New(t.Context(), rig.Config{Wrapper: []string{
		"strace", "-D", "-f", "-y", "-s", "4000000", "-o", trace, "-e", "trace=read,write,pwrite64,fsync,fdatasync", "-e", "inject=fsync,fdatasync:delay_enter=20ms",
	}})
	must(err)
	defer func() { must(r.Close()) }()
	database, err := r.NewDatabase(t.Context())
	must(err)
	defer database.Close()
	pawl, err := r.StartPawl(t.Context(), "--database-url", database.URL, "--data-dir", r.NewPath("data"))
	must(err)
	defer pawl.Kill()

	// Each event has a subscription of its own, whose id is in the request and in the stored subject.
	updates := workload.NewUpdates(events)
	for _, load := range []drive.Load{{Count: 1, Connections: 1}, {First: 1, Count: events - 1, Connections: 100}} {
		load.Address, load.Request = pawl.Public, updates.Request
		_, err := drive.Run(t.Context(), load)
		must(err)
	}
	pawl.Stop()
	text, err := os.ReadFile(trace)
	must(err)

	calls := readTrace(string(text))
	alone, batched, err := checkOrder(calls)
	must(err)
	if t.Logf("%d events alone and %d in batches", alone, batched); alone == 0 || batched == 0 || alone+batched != events {
		t.Fatalf("the trace should show %d answers, and both kinds", events)
	}
	t.Log(excerpt(calls))
	if _, _, err := checkOrder(slices.DeleteFunc(calls, func(c call) bool { return strings.HasSuffix(c.name, "sync") })); err == nil {
		t.Error("the check passes a trace without any fsync")
	}
}
