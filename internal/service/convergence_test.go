package service_test

import (
	"flag"
	"testing"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/convergence"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

var (
	seed  = flag.Uint64("seed", 1, "seed of the simulated histories")
	steps = flag.Int("steps", 2000, "steps of each simulated history")
)

func startForSimulation(t *testing.T) convergence.Pawl {
	p := pawltest.Start(t, func(c *service.Config) { c.Policy.Catalog = pawltest.Catalog(t, convergence.Plans) })
	return convergence.Pawl{
		WebhookURL: p.WebhookURL(), WebhookSecret: pawltest.WebhookSecret, APIURL: p.Private, APIToken: pawltest.APIToken, Client: p.HTTP, Database: p.Pool,
	}
}

func judge(t *testing.T, report *convergence.Report, err error) {
	t.Helper()
	t.Log(report)
	if err != nil {
		t.Fatalf("seed %d: %v", report.Seed, err)
	}
	if err := report.Err(); err != nil {
		t.Fatal(err)
	}
}

func TestDisorderedHistoriesEndInTheTrueState(t *testing.T) {
	t.Parallel()
	report, err := convergence.RunDisordered(t.Context(), startForSimulation(t), convergence.Config{Seed: *seed, Users: *steps / 25}, *steps)
	judge(t, report, err)
	if report.Owing == 0 || report.FloorsChecked == 0 || report.MovesChecked == 0 {
		t.Error("the history left a promise untried")
	}
}

func TestNoPayingCustomerIsLockedOut(t *testing.T) {
	t.Parallel()
	report, err := convergence.RunInOrder(t.Context(), startForSimulation(t), convergence.Config{Seed: *seed, Users: *steps / 25}, *steps)
	judge(t, report, err)
	if report.Owing == 0 || report.SteadyChecked == 0 {
		t.Error("the history had no paying customer")
	}
}
