//go:build faults

package main

import (
	"strings"
	"testing"

	"github.com/pawl/pawl/loadtest/internal/chaos"
)

func TestAShortFaultRun(t *testing.T) {
	faults := []string{
		"freeze-pawl", "kill-while-counting", "kill-nats-leader", "kill-postgres", "lost-commit", "full-stream", "deleted-stream", "restored-database", "failover", "pgbouncer",
	}
	got := result[chaos.Report](t, "chaos", "--seed=1", "--rate=100", "--timeout=9m", "--nats-config=../deploy/nats/cluster.conf", "--faults", strings.Join(faults, ","))
	if len(got.Passed) != len(faults) {
		t.Errorf("got %+v", got)
	}
	for _, cost := range got.Passed {
		if t.Logf("%+v", cost); cost.Acknowledged == 0 || cost.Resumed == 0 {
			t.Errorf("%s ran without load", cost.Fault)
		}
	}
}
