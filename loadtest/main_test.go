package main

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/loadtest/internal/bench"
)

// beMain makes the test binary run as the tool. Its children inherit that.
const beMain = "BE_LOADTEST"

func TestMain(m *testing.M) {
	if os.Getenv(beMain) != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

// result runs the tool with --json.
func result[T any](t *testing.T, args ...string) (result T) {
	t.Helper()
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command(self, append(args, "--json")...)
	cmd.Env, cmd.Stderr = append(os.Environ(), beMain+"=1"), t.Output()
	output, err := cmd.Output()
	if err == nil {
		err = json.Unmarshal(output, &result)
	}
	if err != nil {
		t.Fatalf("%v: %v\n%s", args, err, output)
	}
	return result
}

func TestSmallRuns(t *testing.T) {
	pawl := filepath.Join(t.TempDir(), "pawl")
	if output, err := exec.Command("go", "build", "-o", pawl, "../cmd/pawl").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	t.Run("compare", func(t *testing.T) {
		t.Parallel()
		svg := filepath.Join(t.TempDir(), "chart.svg")
		got := result[comparison](t, "compare", "--pawl", pawl, "--contenders=pawl,plain,tuned", "--rounds=1", "--connections=8",
			"--subscribers=20", "--subscriptions=50", "--events=200", "--users=40", "--statements=3", "--svg", svg)
		if len(got.Medians) != 7 || got.Medians[3].Events != 200 || got.WrongUsers[bench.Pawl].Users >= got.WrongUsers[bench.Plain].Users ||
			got.WrongUsers[bench.Pawl].Unnoticed > 0 || got.WrongUsers[bench.Plain].Unnoticed == 0 || got.WrongUsers[bench.Tuned].Unnoticed == 0 {
			t.Errorf("got %+v", got)
		}
		// Eighteen subscribers pay, in four events each, and two are declined, in five.
		for _, day := range got.Medians[:3] {
			measured := day.Cost.Allocations > 0 && day.Cost.WALBytes > 0 && len(day.Statements) == 3
			if day.Events != 18*4+2*5 || !measured {
				t.Errorf("the renewal day: %+v", day)
			}
		}
		var drawn struct {
			Bars []struct{} `xml:"rect"`
		}
		if text, err := os.ReadFile(svg); err != nil || xml.Unmarshal(text, &drawn) != nil || len(drawn.Bars) != 1+len(got.Medians) {
			t.Errorf("the chart has %d shapes: %v", len(drawn.Bars), err)
		}
	})
	t.Run("at a fixed rate", func(t *testing.T) {
		t.Parallel()
		if got := result[bench.Measurement](t, "run", "--pawl", pawl, "--subscriptions=50", "--events=100", "--rate=500"); got.Events != 100 || got.VisibleP99 == 0 || got.Applied > 510 {
			t.Errorf("got %+v", got)
		}
	})
	t.Run("of a cold restart, with padded events and a slow network", func(t *testing.T) {
		t.Parallel()
		got := result[bench.Measurement](t, "run", "--pawl", pawl, "--subscriptions=50", "--events=200", "--backlog", "--restart", "--padding=10000", "--delay=1ms")
		if got.Events != 200 {
			t.Errorf("got %+v", got)
		}
	})
	t.Run("of reads", func(t *testing.T) {
		t.Parallel()
		got := result[bench.ReadFigures](t, "read", "--pawl", pawl, "--users=50", "--connections=8", "--rounds=1", "--duration=200ms", "--policy-rows=100")
		if len(got.Reads) != 2 || got.Reads[0].Pawl[0] == 0 || got.Reads[1].Plain[0] == 0 || len(got.Policies) != 4 {
			t.Errorf("got %+v", got)
		}
	})
	t.Run("of an idle instance", func(t *testing.T) {
		t.Parallel()
		if got := result[bench.IdleFigures](t, "idle", "--pawl", pawl, "--after=0s", "--duration=2s"); got.Statements == 0 || got.Connections == 0 || got.NextEvent == 0 {
			t.Errorf("got %+v", got)
		}
	})
	t.Run("of counted uses", func(t *testing.T) {
		t.Parallel()
		if got := result[[]bench.Counting](t, "count", "--pawl", pawl, "--users=7", "--uses=200", "--metered"); len(got) != 1 || got[0].Uses != 200 {
			t.Errorf("got %+v", got)
		}
	})
	t.Run("of tasks", func(t *testing.T) {
		t.Parallel()
		if got := result[bench.Measurement](t, "run", "--pawl", pawl, "--tasks", "--users=20", "--events=200"); got.Events != 200 {
			t.Errorf("got %+v", got)
		}
	})
}
