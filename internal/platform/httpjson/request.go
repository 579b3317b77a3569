package httpjson

import (
	"bytes"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pawl/pawl/schema"
)

const (
	// MaxJSONBytes bounds the body of an API request.
	MaxJSONBytes = 64 << 10
	// MaxWait bounds how long a caller may ask to be kept waiting.
	MaxWait = 30 * time.Second
)

// ReadBody reads a body of at most limit bytes.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	tooLarge := func() error {
		return Errorf(http.StatusRequestEntityTooLarge, "too_large", "the body is over %d bytes long", limit)
	}
	if r.ContentLength > limit {
		return nil, tooLarge()
	}
	// The buffer is not sized by Content-Length alone, or a client could claim a large body, send nothing, and
	// hold that memory.
	body, err := uploads.read(w, http.MaxBytesReader(w, r.Body, limit), int(min(r.ContentLength, MaxJSONBytes))+bytes.MinRead, int(limit)+1)
	if errors.Is(err, errEvicted) {
		return nil, Errorf(http.StatusRequestTimeout, "unreadable_body", "the body came too slowly, and its memory was needed for other requests")
	}
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge()
	}
	if err != nil {
		return nil, Errorf(http.StatusBadRequest, "unreadable_body", "the body broke off or came too slowly")
	}
	return body, nil
}

// ReadJSON reads a JSON object into a struct. An unknown field is refused, so that a misspelt one is not lost.
func ReadJSON[T any](w http.ResponseWriter, r *http.Request, into *T) error {
	return ReadLargeJSON(w, r, MaxJSONBytes, into)
}

// ReadOptionalJSON is ReadJSON for a request whose fields all have defaults, so that its body may be empty.
func ReadOptionalJSON[T any](w http.ResponseWriter, r *http.Request, into *T) error {
	body, err := ReadBody(w, r, MaxJSONBytes)
	if err != nil || len(body) == 0 {
		return err
	}
	return decode(body, into)
}

// ReadLargeJSON is ReadJSON with a limit of the route's own.
func ReadLargeJSON[T any](w http.ResponseWriter, r *http.Request, limit int64, into *T) error {
	body, err := ReadBody(w, r, limit)
	if err != nil {
		return err
	}
	return decode(body, into)
}

func decode[T any](body []byte, into *T) error {
	err := json.Unmarshal(body, into, json.RejectUnknownMembers(true))
	if wrong, ok := errors.AsType[*json.SemanticError](err); ok && wrong.JSONPointer != "" {
		field := strings.ReplaceAll(string(wrong.JSONPointer[1:]), "/", ".")
		switch {
		case errors.Is(err, json.ErrUnknownName):
			return Invalid(field, "is not a field of this request")
		case wrong.GoType != nil && wrong.GoType.String() == "time.Time":
			return Invalid(field, "must be an RFC 3339 time, such as 2030-01-31T09:00:00Z")
		}
		return Invalid(field, "has a value of the wrong type")
	}
	if err != nil || jsontext.Value(body).Kind() != '{' {
		return Errorf(http.StatusBadRequest, "invalid_request", "the body must be one JSON object")
	}
	return nil
}

// PathID returns the id that stands at a wildcard of the route.
func PathID(r *http.Request, name string) (string, error) {
	id := r.PathValue(name)
	return id, CheckID(name, id)
}

// CheckID refuses an id that is missing, or that Pawl could not store.
func CheckID(field, id string) error {
	if err := schema.CheckID(id); err != nil {
		return Invalid(field, "%v", err)
	}
	return nil
}

// Limit returns the query's limit: how many items to answer with.
func Limit(r *http.Request, usual, most int) (int, error) {
	text := r.URL.Query().Get("limit")
	if text == "" {
		return usual, nil
	}
	limit, err := strconv.Atoi(text)
	if err != nil || limit < 1 {
		return 0, Invalid("limit", "must be a whole number from 1 to %d", most)
	}
	return min(limit, most), nil
}

// Wait returns how long the caller will wait, as told by ?wait=N or Prefer: wait=N, in seconds.
func Wait(r *http.Request) (time.Duration, error) {
	seconds := func(text string) (time.Duration, bool) {
		n, err := strconv.ParseFloat(strings.TrimSuffix(strings.Trim(text, `" `), "s"), 64)
		return time.Duration(min(n, MaxWait.Seconds()) * float64(time.Second)), err == nil && n >= 0
	}
	if text := r.URL.Query().Get("wait"); text != "" {
		wait, ok := seconds(text)
		if !ok {
			return 0, Invalid("wait", "must be a number of seconds")
		}
		return wait, nil
	}
	// RFC 7240 says to ignore a preference that cannot be understood.
	for preference := range strings.SplitSeq(strings.Join(r.Header.Values("Prefer"), ","), ",") {
		preference, _, _ = strings.Cut(preference, ";")
		name, value, _ := strings.Cut(preference, "=")
		if wait, ok := seconds(value); ok && strings.EqualFold(strings.TrimSpace(name), "wait") {
			return wait, nil
		}
	}
	return 0, nil
}
