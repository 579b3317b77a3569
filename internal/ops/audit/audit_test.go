package audit_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/ops/erasure"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

func TestTheRecord(t *testing.T) {
	t.Parallel()
	p := pawltest.Start(t)
	q := db.New(p.Pool)
	shows := func(t *testing.T, user string, want ...string) {
		t.Helper()
		records, err := audit.About(t.Context(), q, user, nil, 10)
		var got []string
		for _, r := range records {
			got = append(got, fmt.Sprintf("%s|%s|%s|%s|%s", r.Via, r.Summary, r.Note, r.Outcome, r.Result))
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%s has %q and %v, want %q", user, got, err, want)
		}
	}

	t.Run("covers the API, for both ends of a link, until an erasure takes the notes", func(t *testing.T) {
		p.Deliver(pawltest.Event("evt_1", "customer.created", 1790812800, `{"id":"cus_1","metadata":{"user_id":"before"}}`))
		p.Settle()
		for range 2 {
			p.Must(http.MethodPut, "/v1/customers/cus_1/owner", `{"user_id":"after"}`, "Pawl-Note", "ticket 7")
		}
		p.Call(http.MethodPut, "/v1/customers/cus_1/owner", `{"user_id":"third"}`, "Pawl-Note", strings.Repeat("x", 1001)).Expect(t, http.StatusBadRequest)
		shows(t, "before", "api|Link cus_1 to after|ticket 7|done|")
		shows(t, "after", "api|Link cus_1 to after|ticket 7|done|")
		shows(t, "third")

		id, err := erasure.Request(t.Context(), q, "before")
		if err == nil {
			_, err = erasure.Await(t.Context(), q, id, pawltest.Patience)
		}
		if err != nil {
			t.Fatal(err)
		}
		shows(t, "before", "api|Link cus_1 to after||done|")
	})

	t.Run("is written first, and lets a request run once", func(t *testing.T) {
		var runs, repeats atomic.Int32
		var all sync.WaitGroup
		for range 4 {
			all.Go(func() {
				err := audit.Do(t.Context(), q, audit.Origin{Via: audit.Console, Request: "once"}, []audit.Action{{User: "u", Summary: "Try"}}, func() (string, error) {
					runs.Add(1)
					shows(t, "u", "console|Try||started|")
					return "", errors.New("it broke")
				})
				if errors.Is(err, audit.ErrRepeated) {
					repeats.Add(1)
				}
			})
		}
		if all.Wait(); runs.Load() != 1 || repeats.Load() != 3 {
			t.Errorf("%d ran, and %d were refused as repeats", runs.Load(), repeats.Load())
		}
		shows(t, "u", "console|Try||failed|it broke")
	})
}
