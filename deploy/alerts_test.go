package deploy_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

var alertTests = []string{"prometheus/alerts_test.yml", "prometheus/alerts_days_test.yml"}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	return string(text)
}

type alert struct {
	Alert, Expr string
	Annotations struct {
		Runbook string `yaml:"runbook_url"`
	}
}

func readAlerts(t *testing.T) (alerts []alert) {
	var file struct{ Groups []struct{ Rules []alert } }
	must(t, yaml.Unmarshal([]byte(read(t, "prometheus/alerts.yml")), &file))
	for _, group := range file.Groups {
		alerts = append(alerts, group.Rules...)
	}
	if len(alerts) == 0 {
		t.Fatal("there are no alerts")
	}
	return alerts
}

func TestEveryAlertLinksToARunbookThatNamesIt(t *testing.T) {
	sections := map[string]string{}
	for section := range strings.SplitSeq(read(t, "../docs/runbooks.md"), "\n## ") {
		heading, text, _ := strings.Cut(section, "\n")
		sections[regexp.MustCompile(`\W+`).ReplaceAllString(strings.ToLower(heading), "-")] = text
	}
	for _, a := range readAlerts(t) {
		if _, anchor, _ := strings.Cut(a.Annotations.Runbook, "/docs/runbooks.md#"); !strings.Contains(sections[anchor], "`"+a.Alert+"`") {
			t.Errorf("%s links to %q, and no such section names it", a.Alert, anchor)
		}
	}
}

func TestEveryAlertHasAFiringAndAQuietCase(t *testing.T) {
	var file struct {
		Tests []struct {
			Cases []struct {
				Alertname string
				Firing    []struct{} `yaml:"exp_alerts"`
			} `yaml:"alert_rule_test"`
		}
	}
	fires := map[string][]bool{}
	for _, path := range alertTests {
		must(t, yaml.Unmarshal([]byte(read(t, path)), &file))
		for _, test := range file.Tests {
			for _, c := range test.Cases {
				fires[c.Alertname] = append(fires[c.Alertname], len(c.Firing) > 0)
			}
		}
	}
	for _, a := range readAlerts(t) {
		if cases := fires[a.Alert]; !slices.Contains(cases, true) || !slices.Contains(cases, false) {
			t.Errorf("%s fires in its cases: %v", a.Alert, cases)
		}
	}
}
