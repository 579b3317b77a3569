package assumptions

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/signal"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stripe/stripe-go/v76"

	sim "github.com/pawl/pawl/internal/dev/stripesim"
)

var attended = flag.Bool("attended", false, "ask a person to use the hosted pages of a real sandbox")

// TestAssumptions runs the suite on a real sandbox if it is given a key, and otherwise on the simulator.
func TestAssumptions(t *testing.T) {
	if key := strings.TrimSpace(os.Getenv("PAWL_TEST_STRIPE_KEY")); key != "" {
		runOnSandbox(t, key)
		return
	}
	t.Parallel()
	for _, check := range Checks {
		t.Run(check.Name, func(t *testing.T) {
			t.Parallel()
			s := simulate(t)
			if outcome := check.Run(t.Context(), t, s.Stripe); outcome.Verdict != Holds || outcome.Left != nil {
				t.Error(outcome)
			}
			s.wantClean(t)
		})
	}
}

// runOnSandbox takes one check at a time, for the rate limit's sake and the person's.
func runOnSandbox(t *testing.T, key string) {
	sandbox := Stripe{
		URL:           stripe.APIURL,
		Key:           key,
		RestrictedKey: strings.TrimSpace(os.Getenv("PAWL_TEST_STRIPE_RESTRICTED_KEY")),
		Patience:      5 * time.Minute,
		Pause:         2 * time.Second,
	}
	if *attended {
		sandbox.Person = askPerson
	}
	if err := sandbox.CheckKeys(); err != nil {
		t.Fatal(err)
	}
	ctx, stop := signal.NotifyContext(t.Context(), os.Interrupt)
	defer stop()
	// A test that times out would not clean up.
	if deadline, ok := t.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-2*time.Minute))
		defer cancel()
	}
	var outcomes []Outcome
	for _, check := range Checks {
		t.Run(check.Name, func(t *testing.T) {
			outcome := check.Run(ctx, t, sandbox)
			outcomes = append(outcomes, outcome)
			switch {
			case outcome.Verdict == NeedsPerson && outcome.Left == nil:
				t.Skip(outcome)
			case outcome.Verdict != Holds || outcome.Left != nil:
				t.Error(outcome)
			}
		})
	}
	fmt.Print(summary(outcomes))
}

func askPerson(errand Errand) {
	card := "4242 4242 4242 4242"
	if errand.Declined {
		card = "4000 0000 0000 0341, which is declined"
	}
	fmt.Printf("\nOpen this page, and pay once with the card %s:\n%s\n\n", card, errand.URL)
}

// summary names each assumption that was not seen to hold.
func summary(outcomes []Outcome) string {
	var others []string
	for _, outcome := range outcomes {
		if outcome.Verdict != Holds {
			others = append(others, outcome.String()+"\n")
		}
	}
	return fmt.Sprintf("\n%d of %d assumptions hold.\n%s", len(outcomes)-len(others), len(outcomes), strings.Join(others, ""))
}

type simulation struct {
	Stripe
	account *sim.Account
	server  *sim.Server
}

// simulate starts a Stripe on which each request takes a second, with a buyer who does what they are asked.
func simulate(t *testing.T) simulation {
	account := sim.New(sim.Config{})
	account.Advance(-time.Hour)
	account.SetDunning(sim.Dunning{Retries: []time.Duration{72 * time.Hour, 120 * time.Hour}, Then: sim.Unpaid})
	server := sim.NewServer(account)
	server.Configure(sim.Settings{Permissions: documentedPermissions(t)})
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		account.Advance(time.Second)
		server.ServeHTTP(w, r)
	}))
	t.Cleanup(site.Close)
	buyer := func(errand Errand) {
		form := url.Values{"card": {"good"}}
		if errand.Declined {
			form.Set("card", "declined")
		}
		request := httptest.NewRequest(http.MethodPost, errand.URL, strings.NewReader(form.Encode()))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		server.ServeHTTP(httptest.NewRecorder(), request)
	}
	return simulation{account: account, server: server, Stripe: Stripe{
		URL: site.URL, Key: account.APIKey(), RestrictedKey: account.RestrictedKey(), Person: buyer, Patience: 3 * time.Second, Pause: 10 * time.Millisecond,
	}}
}

// documentedPermissions reads the manual's table, whose last two columns are Read and Write.
func documentedPermissions(t *testing.T) map[string]sim.Access {
	_, table, found := strings.Cut(string(sim.Must(os.ReadFile("../../../docs/stripe.md"))), "| For | Read | Write |\n")
	if !found {
		t.Fatal("docs/stripe.md has no table of permissions")
	}
	table, _, _ = strings.Cut(table, "\n\n")
	permissions := map[string]sim.Access{}
	for row := range strings.Lines(table) {
		cells := strings.Split(row, "|")
		for _, resource := range sim.Resources() {
			if strings.Contains(cells[3], resource) {
				permissions[resource] = sim.Write
			} else if strings.Contains(cells[2], resource) {
				permissions[resource] = cmp.Or(permissions[resource], sim.Read)
			}
		}
	}
	return permissions
}

func (s simulation) wantClean(t *testing.T) {
	t.Helper()
	if left := s.account.InUse(); len(left) > 0 {
		t.Errorf("the check left %v", left)
	}
}

func (s simulation) run(t *testing.T, name string) Outcome {
	i := slices.IndexFunc(Checks, func(c Check) bool { return c.Name == name })
	return Checks[i].Run(t.Context(), t, s.Stripe)
}

func TestAContradictionIsNamed(t *testing.T) {
	t.Parallel()
	for name, quirk := range map[string]sim.Quirk{
		"debit-cannot-wait":                sim.DebitsWait,
		"debit-stays-active":               sim.DebitsArePastDue,
		"removal-discards-update":          sim.UpdatesKeepWaiting,
		"cancellation-discards-update":     sim.UpdatesKeepWaiting,
		"preview-date":                     sim.PreviewsAreDatedNow,
		"preview-with-schedule":            sim.SchedulesBlockPreviews,
		"cancellation-spares-others":       sim.CancelingStopsAllRetries,
		"declined-checkout-is-not-payable": sim.CheckoutInvoicesArePayable,
		"interval-keeps-anchor":            sim.IntervalsRestart,
		"authentication-is-no-attempt":     sim.AuthenticationCounts,
	} {
		s := simulate(t)
		s.account.SetQuirks(quirk)
		report := summary([]Outcome{s.run(t, "credit-is-whole"), s.run(t, name)})
		if !strings.HasPrefix(report, "\n1 of 2 assumptions hold.\n"+name+" is contradicted: ") {
			t.Errorf("the report on a Stripe that contradicts %s is:%s", name, report)
		}
		s.wantClean(t)
	}

	s := simulate(t)
	permissions := documentedPermissions(t)
	permissions["Checkout Sessions"] = sim.Read
	s.server.Configure(sim.Settings{Permissions: permissions})
	if outcome := s.run(t, "restricted-key"); outcome.Verdict != Contradicted || !strings.Contains(outcome.Reason, "POST /v1/checkout/sessions") {
		t.Errorf("with a permission missing: %s", outcome)
	}
}

func TestALiveKeyIsRefusedBeforeAnyCall(t *testing.T) {
	t.Parallel()
	s := simulate(t)
	for _, key := range []string{"sk_live_simulated", "rk_live_simulated", "sk_org_simulated", "pk_test_simulated"} {
		asSecret := s
		asSecret.Key = key
		asRestricted := s
		asRestricted.RestrictedKey = key
		for _, live := range []simulation{asSecret, asRestricted} {
			if outcome := live.run(t, "credit-is-whole"); outcome.Verdict != Untried || outcome.Reason != ErrNotATestKey.Error() {
				t.Errorf("with %s: %s", key, outcome)
			}
		}
	}
	if calls := s.server.Calls(sim.AnyRoute); calls != 0 {
		t.Errorf("Stripe got %d calls", calls)
	}
}

func TestACheckThatCannotFinishSaysSoAndCleansUp(t *testing.T) {
	t.Parallel()
	s := simulate(t)
	s.Person = nil
	s.RestrictedKey = ""
	for _, name := range []string{"declined-checkout-is-not-payable", "checkout-sells-flexible", "restricted-key"} {
		if outcome := s.run(t, name); outcome.Verdict != NeedsPerson {
			t.Errorf("unattended: %s", outcome)
		}
	}

	s.server.Unavailable(sim.UpdateSubscription, 1)
	if outcome := s.run(t, "proration-is-net"); outcome.Verdict != Untried {
		t.Errorf("in an outage: %s", outcome)
	}

	ctx, interrupt := context.WithCancel(t.Context())
	s.Person = func(Errand) { interrupt() }
	if outcome := (Check{run: checkoutSellsFlexible}).Run(ctx, t, s.Stripe); outcome.Verdict != Untried {
		t.Errorf("interrupted: %s", outcome)
	}
	s.wantClean(t)

	s.server.Unavailable(sim.DeleteTestClock, 1)
	if outcome := s.run(t, "preview-date"); !strings.Contains(outcome.String(), "Left behind: /v1/test_helpers/test_clocks/") || s.account.InUse() == nil {
		t.Errorf("with a clock that cannot be deleted: %s", outcome)
	}
}
