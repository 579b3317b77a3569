package userdata_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/userdata"
	"github.com/pawl/pawl/internal/platform/deadletter"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/scenario"
	"github.com/pawl/pawl/schema"
)

// Erasure deletes the letters that are found, so one too many is another user's lost event.
func TestOnlyTheUsersOwnDeadLettersAreFound(t *testing.T) {
	t.Parallel()
	ctx, pool := t.Context(), dbtest.New(t)
	_, stored, err := policy.Store(ctx, pool, policy.Settings{Livemode: new(false)})
	if err != nil {
		t.Fatal(err)
	}
	subscribed := scenario.Snapshot{ID: "sub_ann", Customer: "cus_1", User: "ann", At: scenario.Day(0), End: scenario.Day(30)}.Event("evt_1")
	if _, err := billing.New(billing.Config{Pool: pool}).ApplyEvents(ctx, store.SourceImport, [][]byte{subscribed}); err != nil {
		t.Fatal(err)
	}

	type letter struct {
		name      string
		stream    schema.Stream
		key, body string
		hers      bool
	}
	stripe := func(name, key, object string, hers bool) letter {
		return letter{name, schema.StreamStripe, key, `{"data":{"object":` + object + `}}`, hers}
	}
	// More than a page of letters contain her id as part of another's, and come before her own.
	var letters []letter
	for i := range 60 {
		letters = append(letters, stripe(fmt.Sprint("a longer id ", i), fmt.Sprint("sub_", i), `{"metadata":{"user_id":"joanna"}}`, false))
	}
	letters = append(letters,
		letter{"unreadable, under her subscription", schema.StreamStripe, "sub_ann", "\xff", true},
		stripe("her metadata", "sub_x", `{"metadata":{"user_id":"ann"}}`, true),
		stripe("her Checkout", "cs_x", `{"client_reference_id":"ann"}`, true),
		stripe("her customer", "in_x", `{"customer":"cus_1"}`, true),
		stripe("another user on her customer", "sub_y", `{"customer":"cus_1","metadata":{"user_id":"bob"}}`, false),
		stripe("a longer customer id", "in_y", `{"customer":"cus_12"}`, false),
		stripe("her id under another key", "sub_z", `{"metadata":{"referrer":"ann"}}`, false),
		letter{"unreadable, under her subject", schema.StreamTasks, "ann", "{", true},
		letter{"her task under another subject", schema.StreamTasks, "bob", `{"user_id":"ann"}`, true},
		letter{"a task named after her", schema.StreamTasks, "bob", `{"user_id":"bob","task":"ann"}`, false},
	)
	var want []string
	for _, l := range letters {
		if err := db.InTx(ctx, pool, func(tx *db.Tx) error {
			return deadletter.Record(ctx, tx, l.stream, []schema.Message{{Key: l.key, Body: []byte(l.body), StoredAt: time.Now()}},
				[]schema.Receipt{{Outcome: schema.OutcomeDead, Detail: l.name}})
		}); err != nil {
			t.Fatal(err)
		}
		if l.hers {
			want = append(want, l.name)
		}
	}

	records, err := userdata.Gather(ctx, db.New(pool), stored, userdata.IDs{User: "ann"})
	if err != nil {
		t.Fatal(err)
	}
	for _, limit := range []int{2, 100} {
		found, err := records.DeadLetters(ctx, db.New(pool), records.Subjects, limit)
		var got []string
		for _, l := range found {
			got = append(got, l.Cause)
		}
		if want := want[:min(limit, len(want))]; err != nil || !slices.Equal(got, want) {
			t.Errorf("limit %d: got %q, %v; want %q", limit, got, err, want)
		}
	}
}
