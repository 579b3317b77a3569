//go:build prometheus

package deploy_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"
	"go.yaml.in/yaml/v3"
)

var (
	boards         = []string{"pipeline", "billing", "tasks"}
	asGrafanaWould = strings.NewReplacer("$job", "pawl", "$__rate_interval", "1m", "$__interval", "5m", "$__range", "24h")
	metricName     = regexp.MustCompile(`\b(up|ALERTS|pawl_\w+|process_\w+)\b`)
)

func readPanels(t *testing.T, board string) gjson.Result {
	return gjson.Get(read(t, "grafana/dashboards/"+board+".json"), "panels")
}

func queryOf(panel gjson.Result) string {
	return asGrafanaWould.Replace(panel.Get("targets.0.expr").Str)
}

// countRed returns a query for how many of some tiles are red, going by their own thresholds.
func countRed(tiles []gjson.Result) string {
	sum := "vector(0)"
	for _, tile := range tiles {
		steps := tile.Get("fieldConfig.defaults.thresholds.steps").Array()
		for i, step := range steps {
			if step.Get("color").Str != "red" {
				continue
			}
			red := "(" + queryOf(tile) + ")"
			if i > 0 {
				red += " >= " + step.Get("value").Raw
			}
			if i+1 < len(steps) {
				red += " < " + steps[i+1].Get("value").Raw
			}
			sum += " + (count(" + red + ") or vector(0))"
		}
	}
	return sum
}

// These are promtool's file of tests.
type (
	stagings struct {
		Rules    []string  `yaml:"rule_files"`
		Interval string    `yaml:"evaluation_interval,omitempty"`
		Tests    []staging `yaml:"tests"`
	}
	staging struct {
		Name, Interval string
		Input          []struct{ Series, Values string } `yaml:"input_series"`
		Alerts         []struct {
			Alertname string
			At        string `yaml:"eval_time"`
			Firing    []struct {
				Labels struct{ Severity string } `yaml:"exp_labels"`
			} `yaml:"exp_alerts"`
		} `yaml:"alert_rule_test,omitempty"`
		Queries []expectation `yaml:"promql_expr_test"`
	}
	expectation struct {
		Expr    string
		At      string   `yaml:"eval_time"`
		Samples []sample `yaml:"exp_samples"`
	}
	sample struct {
		Labels string
		Value  float64
	}
)

func (s *staging) expect(at, what, query string, value float64) {
	s.Queries = append(s.Queries, expectation{fmt.Sprintf("# %s\n%s", what, query), at, []sample{{"{}", value}}})
}

func (s stagings) run(t *testing.T) {
	rules, err := filepath.Abs("prometheus/alerts.yml")
	must(t, err)
	s.Rules = []string{rules}
	text, err := yaml.Marshal(s)
	must(t, err)
	path := filepath.Join(t.TempDir(), "test.yml")
	must(t, os.WriteFile(path, text, 0o600))
	execute(t, "", "promtool", "test", "rules", path)
}

func TestEveryAlertTurnsTheFirstRowAndATileOfItsOwnRed(t *testing.T) {
	// A tile is an alert's own if it reads nothing that the alert does not. The count of all concerns is nobody's.
	own := map[string][]gjson.Result{}
	for _, a := range readAlerts(t) {
		reads := metricName.FindAllString(a.Expr, -1)
		isForeign := func(metric string) bool { return !slices.Contains(reads, metric) }
		for _, board := range boards {
			for _, tile := range readPanels(t, board).Get(`#(type=="stat")#|#(title!="Concerns")#`).Array() {
				if !slices.ContainsFunc(metricName.FindAllString(queryOf(tile), -1), isForeign) {
					own[a.Alert] = append(own[a.Alert], tile)
				}
			}
		}
	}
	panels := readPanels(t, "pipeline")
	counter := map[string]string{"critical": "Critical alerts", "warning": "Warnings"}
	for _, path := range alertTests {
		var file stagings
		must(t, yaml.Unmarshal([]byte(read(t, path)), &file))
		for i := range file.Tests {
			test := &file.Tests[i]
			for _, c := range test.Alerts {
				for _, firing := range c.Firing {
					first := panels.Get(`#(gridPos.y==0)#|#(title=="` + counter[firing.Labels.Severity] + `")#`).Array()
					named := queryOf(panels.Get(`#(title=="Firing alerts")`))
					test.expect(c.At, c.Alertname+" shows in the first row", countRed(first), 1)
					test.expect(c.At, c.Alertname+" has a red tile", "sgn("+countRed(own[c.Alertname])+")", 1)
					test.expect(c.At, c.Alertname+" is named", `count(`+named+` and on (alertname) ALERTS{alertname="`+c.Alertname+`"})`, 1)
				}
			}
			test.Alerts = nil
		}
		file.run(t)
	}
}

// Grafana's unit "short" counts in thousands, so without decimals a revenue of 1,499 would read 1 K.
func TestNoFigureIsRoundedToThousands(t *testing.T) {
	for _, board := range boards {
		rounded := readPanels(t, board).Get(`#(fieldConfig.defaults.unit=="short")#|#(fieldConfig.defaults.decimals==0)#.title`)
		if rounded.Raw != "[]" {
			t.Errorf("%s: %s", board, rounded.Raw)
		}
	}
}

func TestTheFirstRowAndASingleSale(t *testing.T) {
	var file stagings
	must(t, yaml.Unmarshal([]byte(`
tests:
  - name: all is well, then there is a concern, and then nothing is scraped
    interval: 1m
    input_series:
      - {series: 'up{job="pawl", instance="a"}', values: 1x12 stale}
      - {series: 'pawl_concerns{job="pawl", instance="a", kind="refused_signatures"}', values: 0x10 1 1 stale}
      - {series: 'pawl_checkout_requests_total{job="pawl", instance="a", result="created"}', values: 0x5 1x6}
      - {series: 'pawl_checkout_requests_total{job="pawl", instance="a", result="failed"}', values: 0x12}
`), &file))
	test := &file.Tests[0]
	for _, board := range boards {
		first := countRed(readPanels(t, board).Get(`#(gridPos.y==0)#`).Array())
		test.expect("9m", board+" is well", first, 0)
		test.expect("12m", board+" shows the concern", first, 1)
		test.expect("20m", board+" shows that no instance is left", first, 1)
	}
	checkouts := queryOf(readPanels(t, "billing").Get(`#(title=="Checkout requests")`))
	test.expect("10m", "the sale reads 1", "sum("+checkouts+")", 1)
	test.expect("10m", "failures, which are 0, are hidden", "count("+checkouts+")", 1)
	file.run(t)
}
