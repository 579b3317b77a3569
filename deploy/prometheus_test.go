//go:build prometheus

package deploy_test

import (
	"fmt"
	"math"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/testkit/dbtest"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

// execute runs a program to its end, and fails the test if that does.
func execute(t *testing.T, input, program string, args ...string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Stdin = strings.NewReader(input)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}

func TestPromtoolAcceptsTheRules(t *testing.T) {
	execute(t, "", "promtool", "check", "config", "prometheus/prometheus.yml")
	for _, path := range alertTests {
		execute(t, "", "promtool", "test", "rules", path)
	}
}

func TestPrometheusScrapesTheDemo(t *testing.T) {
	dir, addresses := t.TempDir(), freeAddresses(t, 2)
	pawl, private, prometheus := filepath.Join(dir, "pawl"), addresses[0], "http://"+addresses[1]
	execute(t, "", "go", "build", "-o", pawl, "../cmd/pawl")
	serve(t, answers("http://"+private+"/readyz"), pawl, "dev", "--demo", "--log-level=warn",
		"--data-dir", dir, "--database-url", dbtest.NewURL(t), "--listen=127.0.0.1:0", "--private-listen", private)

	// The shipped configuration, but faster and with the demo as its target.
	config := strings.NewReplacer("15s", "500ms", `"pawl-1:8081", "pawl-2:8081"`, `"`+private+`"`).Replace(read(t, "prometheus/prometheus.yml"))
	if !strings.Contains(config, private) {
		t.Fatal("the targets in prometheus.yml are not those that this test replaces")
	}
	must(t, os.WriteFile(filepath.Join(dir, "prometheus.yml"), []byte(config), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "alerts.yml"), []byte(read(t, "prometheus/alerts.yml")), 0o600))
	serve(t, answers(prometheus+"/-/ready"), "prometheus", "--log.level=warn", "--web.listen-address", addresses[1],
		"--config.file", filepath.Join(dir, "prometheus.yml"), "--storage.tsdb.path", filepath.Join(dir, "tsdb"))

	client := pawltest.NewClient(t, "", "http://"+private)
	ask := func(t *testing.T, path string) gjson.Result {
		t.Helper()
		answer := client.For(t).Do(http.MethodGet, prometheus+"/api/v1/"+path, "")
		if answer.Status != http.StatusOK {
			t.Fatalf("%s: %s", path, answer.Body)
		}
		return answer.Get("data")
	}
	// A percentile of no events is NaN, which a panel shows as nothing.
	hasData := func(t *testing.T, query string) bool {
		return slices.ContainsFunc(ask(t, "query?query="+url.QueryEscape(query)).Get("result.#.value.1").Array(), func(value gjson.Result) bool {
			return !math.IsNaN(value.Float())
		})
	}
	pawltest.Eventually(t, "the sample traffic", func() bool { return hasData(t, "sum(rate(pawl_task_results_total[1m])) > 0") })
	// The demo does not reconcile by itself. A finding would make the command exit with 1, so the panel's query is the check.
	output, err := exec.CommandContext(t.Context(), pawl, "reconcile", "--data-dir", dir).CombinedOutput()
	t.Logf("pawl reconcile: %v\n%s", err, output)

	t.Run("every panel gets data", func(t *testing.T) {
		for _, board := range boards {
			queries := readPanels(t, board).Get("#.targets.#.expr|@flatten").Array()
			if len(queries) == 0 {
				t.Errorf("%s has no queries", board)
			}
			for _, query := range queries {
				if strings.HasPrefix(query.Str, "max by (alertname)") { // No alert need fire in the demo.
					continue
				}
				withZeros := strings.TrimSuffix(asGrafanaWould.Replace(query.Str), " > 0")
				pawltest.Eventually(t, fmt.Sprintf("data for %s: %s", board, query.Str), func() bool { return hasData(t, withZeros) })
			}
			t.Logf("%s: %d queries", board, len(queries))
		}
	})

	// A percentile is only as exact as its bucket is narrow.
	t.Run("delays of minutes are told apart", func(t *testing.T) {
		metrics := client.For(t).Get("/metrics").Body
		for _, histogram := range []string{"pawl_consumer_latency_seconds", "pawl_notice_delay_seconds"} {
			if !regexp.MustCompile(histogram + `_bucket.*le="120".*\n.*le="180".*\n.*le="300"`).MatchString(metrics) {
				t.Errorf("%s has no buckets of 2, 3 and 5 minutes", histogram)
			}
		}
	})

	// promtool's cases bring their own series, so they would pass with a misspelt name or label.
	t.Run("every alert reads series that exist", func(t *testing.T) {
		for _, a := range readAlerts(t) {
			for _, selector := range regexp.MustCompile(`\b(up|pawl_\w+|process_\w+)(\{[^}]*\})?`).FindAllString(a.Expr, -1) {
				if !hasData(t, selector) {
					t.Errorf("%s: there is no %s", a.Alert, selector)
				}
			}
		}
		if failures := ask(t, "rules").Get(`groups.#.rules|@flatten|#(health=="err")#.lastError`); failures.Raw != "[]" {
			t.Errorf("rules failed: %s", failures.Raw)
		}
	})

	t.Run("the metrics are conventional and documented", func(t *testing.T) {
		metrics := client.For(t).Get("/metrics").Body
		execute(t, metrics, "promtool", "check", "metrics")
		names := func(pattern, text string) (found []string) {
			for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
				found = append(found, match[1])
			}
			return slices.Sorted(slices.Values(found))
		}
		served, documented := names(`# TYPE (pawl_\w+)`, metrics), names("\n\\| `(pawl_\\w+)` \\|", read(t, "../docs/monitoring.md"))
		if diff := cmp.Diff(served, documented); diff != "" {
			t.Errorf("the table in monitoring.md (-served +documented):\n%s", diff)
		}
	})
}
