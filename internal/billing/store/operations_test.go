package store

import (
	"slices"
	"testing"
)

func TestDifferencesAreWrittenForPeople(t *testing.T) {
	type row struct {
		Plan     *string            `json:"plan"`
		Features []string           `json:"features"`
		Limits   map[string]float64 `json:"limits"`
		Same     []string           `json:"same"`
	}
	var got []string
	for _, d := range Compare("t", "id", row{}, row{new("pro"), []string{"export"}, map[string]float64{"b": 1e6, "a": 1}, []string{}}) {
		got = append(got, d.Field+" "+d.Stored+" "+d.Derived)
	}
	if want := []string{"plan none pro", `features [] ["export"]`, `limits {} {"a":1,"b":1000000}`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
