package main

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/pawl/pawl/internal/testkit/dbtest"
)

func TestTheSandboxOutlastsSIGKILL(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	plans := filepath.Join(folder, "plans.yaml")
	if err := os.WriteFile(plans, []byte("plans: {pro: {prices: [pro_yearly, pro_monthly]}}"), 0o600); err != nil {
		t.Fatal(err)
	}
	args := []string{"--simulate", "--data-dir", folder, "--database-url", dbtest.NewURL(t), "--plans", plans}
	sim := func(words ...string) outcome {
		return run(t, append([]string{"sim", "--data-dir", folder}, words...)...)
	}
	sim("reset").expect(t, 1, "no sandbox is running")

	first := startSandbox(t, "advance 40d", args...)
	sim("subscribe", "ann", "pro", "--price", "pro_monthly").expect(t, 0, "They have pro until")
	sim("fail", "ann").expect(t, 0, "fail from now on")
	sim("advance", "32d").expect(t, 0, "It is now")
	const order = `{"user_id":"bob","plan":"pro","success_url":"https://app.example.com"}`
	first.Must(http.MethodPost, "/v1/checkout", order)
	first.kill()

	second := startSandbox(t, "advance 40d", args...)
	if got := second.Entitlement("ann"); got.Reason != "grace" || !got.HasAccess {
		t.Errorf("after the restart ann has %+v", got)
	}
	page := second.Must(http.MethodPost, "/v1/checkout", order).Get("url").Str
	if shown := second.Do(http.MethodGet, page, ""); !strings.Contains(shown.Body, ">Pay</button>") {
		t.Errorf("bob's Checkout is now %d:\n%s", shown.Status, shown.Body)
	}
	sim("recover", "ann").expect(t, 0, "(active)")
	sim("refund", "bob").expect(t, 1, "bob has never paid")
	second.stop()
}
