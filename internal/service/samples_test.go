package service_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
	"github.com/pawl/pawl/internal/testkit/scenario"
)

// samplesVariable names a folder of folders of real events. Files named SEQUENCE__NUMBER_TYPE.json form a recorded sequence.
const samplesVariable = "PAWL_TEST_STRIPE_EVENTS"

var inSequence = regexp.MustCompile(`__\d+_`)

// samples returns the project's own events and those in the folder, if one is named, by their file's name.
func samples(t *testing.T) (names []string, events map[string][]byte) {
	events = map[string][]byte{}
	for i, step := range scenario.Named("renewal-recovers").Steps {
		events[fmt.Sprintf("own/renewal__%02d_", i)] = step.Event
	}
	if folder := os.Getenv(samplesVariable); folder != "" {
		paths, _ := filepath.Glob(filepath.Join(folder, "*", "*.json"))
		if len(paths) == 0 {
			t.Fatalf("%s names a folder with no events", samplesVariable)
		}
		for _, path := range paths {
			body, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			events[strings.TrimPrefix(path, folder)] = body
		}
	}
	for name := range events {
		names = append(names, name)
	}
	slices.Sort(names)
	t.Logf("%d events; %s adds real ones", len(names), samplesVariable)
	return names, events
}

func TestEverySampleGetsAnOutcome(t *testing.T) {
	t.Parallel()
	names, events := samples(t)
	for _, livemode := range []bool{false, true} {
		p := pawltest.Start(t, func(c *service.Config) { c.Policy.Livemode = &livemode })
		for i, name := range names {
			// Many samples share an id.
			id := gjson.GetBytes(events[name], "id")
			p.Deliver(slices.Concat(events[name][:id.Index], fmt.Appendf(nil, `"evt_%d"`, i), events[name][id.Index+len(id.Raw):]))
		}
		p.Settle()
		for i, name := range names {
			answer, object := p.Get(fmt.Sprint("/v1/stripe-events/evt_", i)), gjson.GetBytes(events[name], "data.object")
			if answer.Get("outcome").Str != "dead" {
				continue
			}
			t.Logf("%s: %s", name, answer.Get("detail").Str)
			if thin := bytes.Contains(events[name], []byte("v2.core.event")); !thin && object.Get("id").Str != "" {
				t.Errorf("%s is a dead letter, though it has an object with an id", name)
			}
		}
	}
}

func TestRecordedSequencesEndTheSameInAnyOrder(t *testing.T) {
	t.Parallel()
	names, events := samples(t)
	names = slices.DeleteFunc(names, func(name string) bool { return !inSequence.MatchString(name) })
	backwards := slices.Clone(names)
	slices.Reverse(backwards)
	var want string
	for _, order := range [][]string{names, backwards, slices.Concat(names, names)} {
		p := pawltest.Start(t)
		for _, name := range order {
			p.Deliver(events[name])
		}
		p.Settle()
		var got string
		if err := p.Pool.QueryRow(t.Context(), `SELECT string_agg((to_jsonb(s) - 'facts')::text, E'\n' ORDER BY id) FROM pawl.subscriptions s`).Scan(&got); err != nil {
			t.Fatal(err)
		}
		if want == "" {
			want = got
		} else if got != want {
			t.Errorf("forwards:\n%s\nin another order:\n%s", want, got)
		}
	}
}
