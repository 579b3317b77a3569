package status_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/ops/status"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/schema"
)

func TestConcerns(t *testing.T) {
	now := time.Now()
	ago := func(seconds time.Duration) *time.Time { return new(now.Add(-seconds * time.Second)) }
	for name, test := range map[string]struct {
		partitions    []status.Partition
		bytes, rivals int64
		databaseErr   error
		want          []string
	}{
		"just within every limit": {partitions: []status.Partition{{Owner: "a", OldestPendingAt: ago(30)}}, bytes: 80},
		"the oldest partition counts": {
			partitions: []status.Partition{{Owner: "a", OldestPendingAt: ago(5)}, {Owner: "a", OldestPendingAt: ago(90)}, {Owner: "a"}},
			want:       []string{"is 1m30s behind"},
		},
		"several at once": {
			partitions: []status.Partition{{Owner: "a"}, {}}, bytes: 81, rivals: 1,
			want: []string{"Nobody applies 1 of the stripe stream's 2", "81% full", "Another stripe stream"},
		},
		"owners are unknown, not missing, in an outage": {
			partitions: []status.Partition{{}}, bytes: 95, databaseErr: errors.New("refused"),
			want: []string{"PostgreSQL does not answer", "95% full"},
		},
	} {
		got := status.Status{DatabaseErr: test.databaseErr, Streams: []status.Stream{
			{Kind: schema.StreamStripe, Bytes: test.bytes, MaxBytes: 100, Rivals: test.rivals, Partitions: test.partitions},
		}}.Concerns(now)
		if !slices.EqualFunc(got, test.want, strings.Contains) {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

// An empty Status reads as "nothing is pending", after which an operator may delete a stream.
func TestAnotherServersAnswerIsNotTakenForAStatus(t *testing.T) {
	for body, code := range map[string]int{`{}`: http.StatusOK, `<html>`: http.StatusOK, `{"error":"no route"}`: http.StatusNotFound} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(code)
			_, _ = w.Write([]byte(body))
		}))
		_, err := status.Fetch(t.Context(), server.URL, "token")
		server.Close()
		if _, fromPawl := errors.AsType[*httpjson.Problem](err); err == nil || fromPawl {
			t.Errorf("%d %s: got %v", code, body, err)
		}
	}
}
