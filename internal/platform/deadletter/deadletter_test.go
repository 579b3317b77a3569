package deadletter_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/deadletter"
	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/schema"
)

// record gives one event an outcome. Its body is not UTF-8, and its cause is not text that PostgreSQL takes.
func record(t *testing.T, pool *pgxpool.Pool, stream schema.Stream, key, id string, outcome schema.Outcome) {
	t.Helper()
	if err := db.InTx(t.Context(), pool, func(tx *db.Tx) error {
		return deadletter.Record(t.Context(), tx, stream,
			[]schema.Message{{Key: key, Body: []byte(id + "\xff\x00"), StoredAt: time.Now()}},
			[]schema.Receipt{{ID: id, Outcome: outcome, Detail: "bad\x00\xff"}})
	}); err != nil {
		t.Fatal(err)
	}
}

func TestAnEventThatGoesThroughClearsOnlyItsOwnLetter(t *testing.T) {
	t.Parallel()
	pool := dbtest.New(t)
	record(t, pool, schema.StreamStripe, "sub_A", "1", schema.OutcomeDead)
	record(t, pool, schema.StreamTasks, "ann", "1", schema.OutcomeDead)
	record(t, pool, schema.StreamTasks, "bob", "1", schema.OutcomeDead)
	record(t, pool, schema.StreamTasks, "bob", "1", schema.OutcomeDead)
	expect := func(want ...string) []deadletter.Letter {
		t.Helper()
		page, err := deadletter.List(t.Context(), db.New(pool), deadletter.Filter{}, 10)
		var keys []string
		for _, letter := range page.Letters {
			keys = append(keys, letter.Key)
		}
		if err != nil || !slices.Equal(keys, want) {
			t.Fatalf("letters of %v, %v; want %v", keys, err, want)
		}
		return page.Letters
	}
	if letters := expect("sub_A", "ann", "bob"); letters[2].Attempts != 2 {
		t.Errorf("an event that failed twice has %d attempts", letters[2].Attempts)
	}
	// A task's id is unique only for its user. A Stripe event's is unique under any key.
	record(t, pool, schema.StreamTasks, "ann", "1", schema.OutcomeApplied)
	expect("sub_A", "bob")
	record(t, pool, schema.StreamStripe, "cus_1", "1", schema.OutcomeApplied)
	expect("bob")
}

func TestARetryHasItsEffectOnlyIfItRemovesTheLetter(t *testing.T) {
	t.Parallel()
	ctx, pool := t.Context(), dbtest.New(t)
	queries := db.New(pool)
	// retry makes a letter and retries it. The applier ends as finish says, after writing a row that
	// stands for the effect: a copy of the message, among the letters of the other stream.
	retry := func(event string, finish func(id int64) error) (id int64, effects int, _ schema.Receipt, _ error) {
		record(t, pool, schema.StreamStripe, "sub_A", event, schema.OutcomeDead)
		id, err := deadletter.Find(ctx, queries, event)
		if err != nil {
			t.Fatal(err)
		}
		receipt, retryErr := deadletter.Retrier{Pool: pool, Stripe: func(ctx context.Context, tx *db.Tx, messages []schema.Message) ([]schema.Receipt, error) {
			if err := deadletter.Record(ctx, tx, schema.StreamTasks, messages, []schema.Receipt{{Outcome: schema.OutcomeDead}}); err != nil {
				t.Fatal(err)
			}
			return []schema.Receipt{{ID: event, Outcome: schema.OutcomeApplied}}, finish(id)
		}}.Retry(ctx, id)
		if err := pool.QueryRow(ctx, "SELECT count(*) FROM pawl.dead_letters WHERE stream = 'tasks' AND body = $1", []byte(event+"\xff\x00")).Scan(&effects); err != nil {
			t.Fatal(err)
		}
		return id, effects, receipt, retryErr
	}

	id, effects, receipt, err := retry("evt_good", func(int64) error { return nil })
	if _, openErr := deadletter.Open(ctx, queries, id); err != nil || effects != 1 || receipt.Outcome != schema.OutcomeApplied || !errors.Is(openErr, deadletter.ErrUnknown) {
		t.Errorf("a good retry: %d effects, %+v, %v; opening the letter: %v", effects, receipt, err, openErr)
	}

	_, effects, _, err = retry("evt_discarded", func(id int64) error {
		_, err := queries.DeleteDeadLetters(ctx, []int64{id})
		return err
	})
	if effects != 0 || !errors.Is(err, deadletter.ErrUnknown) {
		t.Errorf("a letter that was discarded during its retry: %d effects, %v", effects, err)
	}

	for cause, finish := range map[string]func(int64) error{
		"refused":  func(int64) error { return errors.New("refused") },
		"panicked": func(int64) error { panic("panicked") },
	} {
		id, effects, receipt, err := retry("evt_"+cause, finish)
		letter, openErr := deadletter.Open(ctx, queries, id)
		if errors.Join(err, openErr) != nil || effects != 0 || receipt.Outcome != schema.OutcomeDead || letter.Attempts != 2 || !strings.Contains(letter.Cause, cause) {
			t.Errorf("an applier that %s: %d effects, %+v, %+v, %v", cause, effects, receipt, letter.Letter, errors.Join(err, openErr))
		}
	}
}
