package rig

import (
	"context"
	"net/http"
	"os"
	"os/exec"
	"slices"

	"github.com/pawl/pawl/internal/testkit/convergence"
)

// The credentials of everything that a Rig starts.
const (
	WebhookSecret = "whsec_load"
	APIToken      = "load"
)

// Plans is the plans file for a load.
const Plans = `plans:
  basic: {prices: [prod_basic], limits: {monthly: 100}}
  pro: {prices: [prod_pro], limits: {monthly: 10000}, features: [export]}
  counted: {prices: [price_counted], limits: {calls: unlimited}}
resets: {calls: month}
`

// The price and the limit of the plan whose uses are counted.
const (
	CountedPrice = "price_counted"
	CountedLimit = "calls"
)

// A Pawl is a `pawl serve` in test mode, with [Plans].
type Pawl struct {
	*Process
	// Public and Private are its listeners' addresses.
	Public, Private string
	API             convergence.Pawl

	rig  *Rig
	args []string
}

// Command returns the pawl binary with arguments.
func (r *Rig) Command(args ...string) *exec.Cmd {
	words := slices.Concat(r.wrapper, []string{r.pawl}, args)
	return exec.Command(words[0], words[1:]...)
}

// StartPawl starts Pawl with further flags, and waits until it is ready.
func (r *Rig) StartPawl(ctx context.Context, flags ...string) (p *Pawl, err error) {
	p = &Pawl{rig: r}
	if p.Public, err = FreeAddress(); err != nil {
		return nil, err
	}
	if p.Private, err = FreeAddress(); err != nil {
		return nil, err
	}
	plans := r.NewPath("plans")
	if err := os.WriteFile(plans, []byte(Plans), 0o600); err != nil {
		return nil, err
	}
	p.args = slices.Concat([]string{
		"serve", "--listen", p.Public, "--private-listen", p.Private, "--stripe-mode=test", "--plans", plans,
		"--stripe-webhook-secret", WebhookSecret, "--api-token", APIToken,
	}, flags)
	p.API = convergence.Pawl{
		WebhookURL: "http://" + p.Public + "/webhooks/stripe", WebhookSecret: WebhookSecret,
		APIURL: "http://" + p.Private, APIToken: APIToken, Client: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
	}
	return p, p.Restart(ctx)
}

// Restart starts a Pawl that has ended again, with the same addresses and flags, and any that override them.
func (p *Pawl) Restart(ctx context.Context, flags ...string) error {
	process, err := p.rig.Start("pawl", p.rig.Command(slices.Concat(p.args, flags)...))
	if err != nil {
		return err
	}
	p.Process = process
	if err := p.AwaitReady(ctx, "http://"+p.Public+"/readyz"); err != nil {
		p.Kill()
		return err
	}
	return nil
}
