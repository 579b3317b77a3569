// Package assumptions holds what Pawl assumes of Stripe, as named checks.
//
// A check speaks only HTTP to Stripe's API, so the same code runs on the simulator and on a real sandbox. It makes
// its own prices and customers, and removes them. To add one, write a function that takes a *trial, and list it in
// the table of its file. Use trial.want for what is assumed, and the other methods to get there.
package assumptions

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
)

// A Check tries one assumption.
type Check struct {
	Name string
	// Claim is the assumption, as a sentence.
	Claim string
	run   func(*trial)
}

// Checks is the whole suite.
var Checks = slices.Concat(paymentChecks, previewChecks, prorationChecks, scheduleChecks, usageChecks, invoiceChecks, shopChecks, pawlChecks)

// Stripe is the account to check.
type Stripe struct {
	URL string
	Key string
	// RestrictedKey has the permissions that the manual lists. It may be empty.
	RestrictedKey string
	// Person, if set, is asked to use a hosted page. It need not wait for that to be done.
	Person func(Errand)
	// Patience bounds each wait for Stripe or the person, and Pause is the time between two looks.
	Patience time.Duration
	Pause    time.Duration
}

// An Errand is a Checkout page on which to try a test card.
type Errand struct {
	URL      string
	Declined bool
}

// A Verdict says what came of a check.
type Verdict string

// The verdicts.
const (
	Holds        Verdict = "holds"
	Contradicted Verdict = "is contradicted"
	// Untried is for a check whose setting up failed, which says nothing about its assumption.
	Untried     Verdict = "could not be tried"
	NeedsPerson Verdict = "needs a person"
)

// An Outcome is a check's verdict, with the reason.
type Outcome struct {
	Check   Check
	Verdict Verdict
	Reason  string
	// Left lists the objects that could not be removed.
	Left []string
}

func (o Outcome) String() string {
	text := fmt.Sprintf("%s %s: %s", o.Check.Name, o.Verdict, o.Check.Claim)
	if o.Reason != "" {
		text += "\n    " + o.Reason
	}
	for _, object := range o.Left {
		text += "\n    Left behind: " + object
	}
	return text
}

// ErrNotATestKey refuses a key that might move real money.
var ErrNotATestKey = errors.New("the checks charge and refund customers, so they take only a sandbox's keys, which begin with sk_test_ or rk_test_")

// CheckKeys returns ErrNotATestKey unless the keys are certainly a sandbox's.
func (s Stripe) CheckKeys() error {
	isTest := func(key string) bool { return strings.HasPrefix(key, "sk_test_") || strings.HasPrefix(key, "rk_test_") }
	restrictedIsTest := s.RestrictedKey == "" || isTest(s.RestrictedKey)
	if !isTest(s.Key) || !restrictedIsTest {
		return ErrNotATestKey
	}
	return nil
}

// Run tries the assumption, and cleans up even if ctx has ended. The test is needed only to start a Pawl.
func (c Check) Run(ctx context.Context, test testing.TB, stripe Stripe) (outcome Outcome) {
	if err := stripe.CheckKeys(); err != nil {
		return Outcome{Check: c, Verdict: Untried, Reason: err.Error()}
	}
	t := &trial{Stripe: stripe, ctx: ctx, test: test, name: "pawl-check-" + strings.ToLower(rand.Text()[:10])}
	defer func() {
		outcome = Outcome{Check: c, Verdict: Holds, Left: t.cleanUp()}
		switch stopped := recover().(type) {
		case nil:
		case stop:
			outcome.Verdict = stopped.verdict
			outcome.Reason = stopped.reason
		default:
			panic(stopped)
		}
	}()
	c.run(t)
	return outcome
}
