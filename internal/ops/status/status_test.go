package status

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"testing"
	"time"

	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/schema"
)

func TestConcerns(t *testing.T) {
	now := time.Now()
	ago := func(seconds int) *time.Time { return new(now.Add(-time.Duration(seconds) * time.Second)) }
	for name, test := range map[string]struct {
		partitions    []Partition
		bytes, rivals int64
		databaseErr   error
		want          []Kind
	}{
		"just within every limit": {partitions: []Partition{{Owner: "a", OldestPendingAt: ago(30)}}, bytes: 80},
		"the oldest partition counts": {
			partitions: []Partition{{Owner: "a", OldestPendingAt: ago(5)}, {Owner: "a", OldestPendingAt: ago(90)}, {Owner: "a"}},
			want:       []Kind{BacklogOld},
		},
		"several, the gravest first": {
			partitions: []Partition{{Owner: "a"}, {}}, bytes: 81, rivals: 1,
			want: []Kind{RivalStreams, NoConsumer, StreamNearlyFull},
		},
		"owners are unknown, not missing, in an outage": {
			partitions: []Partition{{}}, bytes: 95, databaseErr: errors.New("refused"),
			want: []Kind{DatabaseDown, StreamNearlyFull},
		},
	} {
		s := Status{DatabaseErr: test.databaseErr, Streams: []Stream{
			{Kind: schema.StreamStripe, Bytes: test.bytes, MaxBytes: 100, Rivals: test.rivals, Partitions: test.partitions},
		}}
		s.judge(now)
		if !slices.EqualFunc(s.Concerns, test.want, func(c Concern, kind Kind) bool { return c.Kind == kind }) {
			t.Errorf("%s: got %q, want %q", name, s.Concerns, test.want)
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
		_, err := Fetch(t.Context(), server.URL, "token")
		server.Close()
		if _, fromPawl := errors.AsType[*httpjson.Problem](err); err == nil || fromPawl {
			t.Errorf("%d %s: got %v", code, body, err)
		}
	}
}
