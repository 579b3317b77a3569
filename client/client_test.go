package client_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"reflect"
	"strings"
	"testing"

	"github.com/pawl/pawl/client"
)

// must panics on an error, so that a story reads as its calls.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %s, want %s", must(json.Marshal(got)), must(json.Marshal(want)))
	}
}

func codeOf[T any](_ T, err error) string { return client.ErrorCode(err) }

type transport func(*http.Request) (*http.Response, error)

func (t transport) RoundTrip(r *http.Request) (*http.Response, error) { return t(r) }

// answering returns a client whose every attempt calls before, and then gets the same error from Pawl.
func answering(status int, code string, before func()) *client.Client {
	answer := transport(func(*http.Request) (*http.Response, error) {
		before()
		return &http.Response{StatusCode: status, Body: io.NopCloser(strings.NewReader(`{"code": "` + code + `"}`))}, nil
	})
	return must(client.New(client.Config{URL: "http://pawl.test", Token: "t", Transport: answer}))
}

func TestRetriesEnd(t *testing.T) {
	for code, want := range map[string]int{"unavailable": 9, "busy": 1, "stripe_unavailable": 1} {
		attempts := 0
		pawl := answering(http.StatusServiceUnavailable, code, func() { attempts++ })
		equal(t, codeOf(pawl.Entitlement(context.Background(), "ann")), code)
		equal(t, attempts, want)
	}
}

func TestACallerWhoLeavesEndsTheRetries(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	attempts := 0
	pawl := answering(http.StatusServiceUnavailable, "unavailable", func() {
		attempts++
		cancel()
	})
	equal(t, codeOf(pawl.Entitlement(ctx, "ann")), "unavailable")
	equal(t, attempts, 1)
}

func TestAnIDThatIsNotUTF8IsNeverSentAsAnother(t *testing.T) {
	pawl := answering(http.StatusOK, "", func() { t.Error("it was sent") })
	_, err := pawl.Consume(context.Background(), "ann", "messages", 1, "\xff")
	equal(t, errors.Unwrap(err).Error(), "a field is not valid UTF-8")
}

func TestABadConfigIsRefused(t *testing.T) {
	for _, config := range []client.Config{{URL: "127.0.0.1:8081", Token: "t"}, {URL: "http://pawl.test?a=b", Token: "t"}, {URL: "http://pawl.test"}} {
		if _, err := client.New(config); err == nil {
			t.Errorf("%+v was taken", config)
		}
	}
}

func TestNoticesThatPawlDoesNotSend(t *testing.T) {
	equal(t, must(client.ParseNotice([]byte(`{"type": "not.yet.invented", "data": {}}`))), client.Notice{Type: "not.yet.invented"})
	for _, body := range []string{``, `{}`, `{"type": "trial.ending", "data": null}`, `{"type": "trial.ending", "data": {"ends_at": 7}}`} {
		if n, err := client.ParseNotice([]byte(body)); err == nil {
			t.Errorf("%q gave %+v", body, n)
		}
	}
}
