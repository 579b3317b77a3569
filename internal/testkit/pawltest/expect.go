package pawltest

import (
	"net/http"
	"slices"
	"testing"
)

// Expect checks the answer's status and, in pairs of path and JSON, parts of its body. An error must be a problem document.
func (a Answer) Expect(t testing.TB, status int, fields ...string) {
	t.Helper()
	ok := a.Status == status && (status < http.StatusBadRequest || a.Header.Get("Content-Type") == "application/problem+json")
	for pair := range slices.Chunk(fields, 2) {
		ok = ok && a.Get(pair[0]).Raw == pair[1]
	}
	if !ok {
		t.Errorf("got %d %s\nwant %d with %q", a.Status, a.Body, status, fields)
	}
}
