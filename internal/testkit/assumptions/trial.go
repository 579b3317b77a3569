package assumptions

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stripe/stripe-go/v76"
	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

const (
	requestTimeout = time.Minute
	maxAnswerBytes = 16 << 20
	// maxAttempts bounds the repeats of a request that meets a 429.
	maxAttempts = 4
)

// A trial is one run of a check.
type trial struct {
	Stripe
	ctx  context.Context
	test testing.TB
	// name is unique, and marks what the trial makes.
	name string
	// undo holds the requests that remove those objects, oldest first.
	undo []request
	// date is Stripe's time at its last answer.
	date int64
}

// A stop ends a trial by a panic, as t.Fatal ends a test, so that a check reads as a story.
type stop struct {
	verdict Verdict
	reason  string
}

func (t *trial) stop(verdict Verdict, format string, args ...any) {
	panic(stop{verdict, fmt.Sprintf(format, args...)})
}

// want states what is assumed. The values are compared as text.
func (t *trial) want(what string, got, want any) {
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.stop(Contradicted, "Pawl expects %s to be %q, and it is %q.", what, fmt.Sprint(want), fmt.Sprint(got))
	}
}

// wantAccepted assumes that Stripe takes a request.
func (t *trial) wantAccepted(a answer) gjson.Result {
	if a.status/100 == 4 && a.status != http.StatusTooManyRequests {
		t.stop(Contradicted, "%s", a)
	}
	return t.must(a)
}

// given is like want, for what must be so before the assumption can be tried.
func (t *trial) given(what string, got, want any) {
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.stop(Untried, "The check needs %s to be %q, and it is %q.", what, fmt.Sprint(want), fmt.Sprint(got))
	}
}

// await looks until a condition holds, and reports whether it did in time.
func (t *trial) await(condition func() bool) bool {
	deadline := time.Now().Add(t.Patience)
	for !condition() {
		if time.Now().After(deadline) {
			return false
		}
		t.pause()
	}
	return true
}

func (t *trial) pause() {
	if err := periodic.Sleep(t.ctx, t.Pause); err != nil {
		t.stop(Untried, "The run was interrupted.")
	}
}

type request struct {
	method string
	path   string
	// fields are written as "name=value".
	fields []string
	// old asks for the API version in which Pawl makes most reads, instead of that of its writes.
	old bool
	// key is the idempotency key. A new one is made if it is empty.
	key string
}

type answer struct {
	gjson.Result
	status int
	call   string
}

func (a answer) String() string {
	if a.status == http.StatusUnauthorized {
		return "Stripe does not accept the key." // Its message shows part of the key.
	}
	return fmt.Sprintf("Stripe answered %s with %d: %s", a.call, a.status, a.Get("error.message"))
}

func (t *trial) get(path string, fields ...string) gjson.Result {
	return t.must(t.send(request{method: http.MethodGet, path: path, fields: fields}))
}

func (t *trial) getOld(path string, fields ...string) answer {
	return t.send(request{method: http.MethodGet, path: path, fields: fields, old: true})
}

func (t *trial) post(path string, fields ...string) gjson.Result {
	return t.must(t.try(path, fields...))
}

// try is like post, for a request that Stripe may refuse.
func (t *trial) try(path string, fields ...string) answer {
	return t.send(request{method: http.MethodPost, path: path, fields: fields})
}

func (t *trial) delete(path string, fields ...string) {
	t.must(t.send(request{method: http.MethodDelete, path: path, fields: fields}))
}

func (t *trial) must(a answer) gjson.Result {
	if a.status != http.StatusOK {
		t.stop(Untried, "%s", a)
	}
	return a.Result
}

func (t *trial) send(r request) answer {
	if t.ctx.Err() != nil {
		t.stop(Untried, "The run was interrupted.")
	}
	a, err := t.exchange(r)
	if err != nil {
		t.stop(Untried, "No answer from Stripe: %v.", err)
	}
	return a
}

// exchange outlasts an interruption, so that the id of an object is never lost before it can be removed.
func (t *trial) exchange(r request) (answer, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.ctx), requestTimeout)
	defer cancel()
	for attempt := 1; ; attempt++ {
		a, err := t.attempt(ctx, r)
		if a.status != http.StatusTooManyRequests || attempt == maxAttempts {
			return a, err
		}
		if err := periodic.Sleep(ctx, t.Pause); err != nil {
			return a, err
		}
	}
}

func (t *trial) attempt(ctx context.Context, r request) (answer, error) {
	out, err := t.encode(ctx, r)
	if err != nil {
		return answer{}, err
	}
	response, err := http.DefaultClient.Do(out)
	if err != nil {
		return answer{}, err
	}
	defer response.Body.Close()
	if date, err := http.ParseTime(response.Header.Get("Date")); err == nil {
		t.date = date.Unix()
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxAnswerBytes))
	return answer{gjson.ParseBytes(body), response.StatusCode, r.method + " " + r.path}, err
}

func (t *trial) encode(ctx context.Context, r request) (*http.Request, error) {
	form := url.Values{}
	for _, field := range r.fields {
		name, value, _ := strings.Cut(field, "=")
		form.Add(name, value)
	}
	address := t.URL + r.path
	var body string
	if r.method == http.MethodPost {
		body = form.Encode()
	} else {
		address += "?" + form.Encode()
	}
	out, err := http.NewRequestWithContext(ctx, r.method, address, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	out.Header.Set("Authorization", "Bearer "+t.Key)
	out.Header.Set("Stripe-Version", stripeapi.WriteVersion)
	if r.old {
		out.Header.Set("Stripe-Version", stripe.APIVersion)
	}
	if r.method == http.MethodPost {
		out.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		out.Header.Set("Idempotency-Key", cmp.Or(r.key, rand.Text()))
	}
	return out, nil
}

// create makes an object that is deleted afterwards, and returns its id.
func (t *trial) create(collection string, fields ...string) string {
	id := t.post(collection, fields...).Get("id").Str
	t.afterwards(http.MethodDelete, collection+"/"+id)
	return id
}

// stock makes an object that Stripe cannot delete. It is archived afterwards.
func (t *trial) stock(collection string, fields ...string) string {
	id := t.post(collection, fields...).Get("id").Str
	t.afterwards(http.MethodPost, collection+"/"+id, "active=false")
	return id
}

func (t *trial) afterwards(method, path string, fields ...string) {
	t.undo = append(t.undo, request{method: method, path: path, fields: fields})
}

// cleanUp removes the newest object first, and returns those that are left.
func (t *trial) cleanUp() (left []string) {
	for _, r := range slices.Backward(t.undo) {
		a, err := t.exchange(r)
		// Stripe refuses to expire a session that is over.
		over := a.status == http.StatusBadRequest && strings.HasSuffix(r.path, "/expire")
		gone := a.status == http.StatusOK || a.Get("error.code").Str == "resource_missing"
		if err != nil || !gone && !over {
			left = append(left, strings.TrimSuffix(r.path, "/expire"))
		}
	}
	return left
}

// field writes a parameter whose value is no string.
func field(name string, value any) string { return fmt.Sprint(name, "=", value) }
