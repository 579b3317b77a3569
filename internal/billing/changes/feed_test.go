package changes

import (
	"errors"
	"slices"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/testkit/dbtest"
)

// appendRows adds a change for each user. An empty user gives a blank row, as erasure leaves.
func appendRows(t *testing.T, pool *pgxpool.Pool, users ...string) {
	t.Helper()
	if _, err := pool.Exec(t.Context(), `INSERT INTO pawl.changes (user_id, version, source, causes, before, after)
		SELECT unnest($1::text[]), 1, 'webhook', '[]', 'null', 'null'`, users); err != nil {
		t.Fatal(err)
	}
}

func usersOf(page Page) (users []string) {
	for _, change := range page.Changes {
		users = append(users, change.UserID)
	}
	return users
}

// A reader takes an empty page for the end of the feed, so a run of blank rows must never give one.
func TestEveryPageSizeReadsEachChangeOncePastBlankRows(t *testing.T) {
	t.Parallel()
	pool := dbtest.New(t)
	appendRows(t, pool, "", "a", "", "", "", "", "", "b", "c", "d", "", "e", "", "")
	feed := New(db.New(pool))
	end, err := feed.Read(t.Context(), Latest, 1)
	if err != nil {
		t.Fatal(err)
	}
	for limit := 1; limit <= 16; limit++ {
		var users []string
		var page Page
		for more := true; more; more = len(page.Changes) > 0 {
			if page, err = feed.Read(t.Context(), page.Next, limit); err != nil || len(page.Changes) > limit {
				t.Fatalf("limit %d: %d changes, error %v", limit, len(page.Changes), err)
			}
			users = append(users, usersOf(page)...)
		}
		if !slices.Equal(users, []string{"a", "b", "c", "d", "e"}) || page.Next != end.Next {
			t.Errorf("limit %d: read %v and stopped at %s; the feed ends at %s", limit, users, page.Next, end.Next)
		}
	}
}

func TestOnlyACallerWhoMustWaitIsRefusedAsBusy(t *testing.T) {
	t.Parallel()
	pool := dbtest.New(t)
	appendRows(t, pool, "a")
	feed := New(db.New(pool))
	noPatience := make(chan struct{})
	close(noPatience)

	feed.waiters.TryAcquire(maxWaiters)
	page, err := feed.Await(t.Context(), noPatience, "", 10)
	if err != nil || !slices.Equal(usersOf(page), []string{"a"}) {
		t.Fatalf("with a change to return: %v, %v", page, err)
	}
	if _, err := feed.Await(t.Context(), noPatience, page.Next, 10); !errors.Is(err, ErrBusy) {
		t.Errorf("with nothing to return: %v, want ErrBusy", err)
	}

	// One free place serves two waits in a row, so a wait gives its place back.
	feed.waiters.Release(1)
	for range 2 {
		if got, err := feed.Await(t.Context(), noPatience, page.Next, 10); err != nil || got.Next != page.Next {
			t.Errorf("with a free place: cursor %q, %v; want %q", got.Next, err, page.Next)
		}
	}
}
