// Package httpjson is how Pawl's HTTP handlers read requests and answer them:
// JSON on success, and a problem document (RFC 9457) with a stable code otherwise.
package httpjson

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/rs/zerolog"
)

// A Problem is an error that is meant for the caller.
type Problem struct {
	Status int    `json:"status"`
	Title  string `json:"title"`
	// Code is stable, for programs. Detail is for people.
	Code   string `json:"code"`
	Detail string `json:"detail"`
	// Field names the part of the request that is at fault, if one is.
	Field string `json:"field,omitempty"`
}

func (p *Problem) Error() string { return p.Detail }

// Errorf returns a Problem.
func Errorf(status int, code, format string, args ...any) *Problem {
	return &Problem{Status: status, Title: http.StatusText(status), Code: code, Detail: fmt.Sprintf(format, args...)}
}

// Invalid returns a 400 about one field. The reason completes a sentence that starts with the field's name.
func Invalid(field, reason string, args ...any) *Problem {
	problem := Errorf(http.StatusBadRequest, "invalid_request", "%s %s", field, fmt.Sprintf(reason, args...))
	problem.Field = field
	return problem
}

// NotFound returns a 404.
func NotFound(format string, args ...any) *Problem {
	return Errorf(http.StatusNotFound, "not_found", format, args...)
}

// Unavailable returns a 503, which tells the caller to try again.
func Unavailable(format string, args ...any) *Problem {
	return Errorf(http.StatusServiceUnavailable, "unavailable", format, args...)
}

// A Func is a handler that returns its error instead of writing it.
type Func func(http.ResponseWriter, *http.Request) error

// ServeHTTP answers a Problem as it stands. Any other error is logged, and the caller learns only that there was one.
func (f Func) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	err := f(w, r)
	if err == nil {
		return
	}
	problem, ok := errors.AsType[*Problem](err)
	if !ok {
		zerolog.Ctx(r.Context()).Error().Err(err).Str("route", r.Pattern).Msg("a request failed")
		problem = Errorf(http.StatusInternalServerError, "internal", "the request failed; Pawl's log has the cause")
	}
	switch problem.Status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusServiceUnavailable, http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}
	_ = write(w, problem.Status, "application/problem+json", problem) // A Problem always encodes.
}

// JSON answers with a value.
func JSON[T any](w http.ResponseWriter, status int, value T) error {
	return write(w, status, "application/json", value)
}

// Tagged is JSON for a GET. The answer has an ETag, and is a 304 if the caller already has that.
func Tagged[T any](w http.ResponseWriter, r *http.Request, value T) error {
	body, err := encode(value)
	if err != nil {
		return err
	}
	tag := `"` + strconv.FormatUint(xxhash.Sum64(body), 36) + `"`
	w.Header().Set("Etag", tag)
	// A browser may keep the answer, but must ask before each use.
	w.Header().Set("Cache-Control", "private, no-cache")
	if known := r.Header.Get("If-None-Match"); known == "*" || strings.Contains(known, tag) {
		w.WriteHeader(http.StatusNotModified)
		return nil
	}
	send(w, http.StatusOK, "application/json", body)
	return nil
}

func write[T any](w http.ResponseWriter, status int, contentType string, value T) error {
	body, err := encode(value)
	if err == nil {
		w.Header().Set("Cache-Control", "no-store")
		send(w, status, contentType, body)
	}
	return err
}

var encoding = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true))

func encode[T any](value T) ([]byte, error) {
	body, err := json.Marshal(value, encoding)
	return append(body, '\n'), err
}

func send(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(body) // A caller who has gone cannot be told.
}
