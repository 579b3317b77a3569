package service_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/ops/doctor"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

// awaitConcerns waits until the status has concerns of exactly these kinds, and checks that the doctor agrees.
func awaitConcerns(t *testing.T, p *pawltest.Pawl, kinds ...string) {
	t.Helper()
	var got []string
	var status pawltest.Answer
	defer func() {
		if t.Failed() {
			t.Logf("the last status: %s", status.Body)
		}
	}()
	pawltest.Eventually(t, "the concerns ["+strings.Join(kinds, " ")+"]", func() bool {
		status, got = p.Call("GET", "/v1/status", ""), nil
		for _, kind := range status.Get("concern_details.#.kind").Array() {
			got = append(got, kind.Str)
		}
		return status.Status == 200 && slices.Equal(got, kinds)
	})
	if report := doctor.Examine(t.Context(), doctor.Config{DatabaseURL: p.Config.DatabaseURL}); report.Failed() != (len(kinds) > 0) {
		t.Errorf("with the concerns %v, the doctor says %+v", kinds, report.Checks)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
