package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/pawl/pawl/internal/dev/sandbox"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/schema"
)

type simCommand struct {
	Subscribe struct {
		User     string `arg:""`
		Plan     string `arg:"" help:"A plan or an add-on."`
		Price    string `env:"-" placeholder:"NAME" help:"One of its prices, hidden or not. By default the first."`
		Quantity int64  `env:"-" help:"Seats, or units. By default 1."`
	} `cmd:"" help:"Have a user buy a plan, with no browser."`
	Advance struct {
		By duration `arg:"" help:"Such as 40d or 36h."`
	} `cmd:"" help:"Let time pass, with its renewals, retries and notices."`
	Fail    simUser  `cmd:"" help:"Make a user's payments fail from now on."`
	Recover simUser  `cmd:"" help:"Make their payments succeed again, and pay what is due."`
	Refund  simUser  `cmd:"" help:"Refund their last payment in full."`
	Dispute simUser  `cmd:"" help:"Have them dispute their last payment, and win."`
	Cancel  simUser  `cmd:"" help:"Cancel their subscriptions at once."`
	Reset   struct{} `cmd:"" help:"Forget every user, and go back to the real time."`

	JSON          bool   `name:"json" env:"-" help:"Print JSON."`
	DataDir       string `placeholder:"FOLDER" help:"The folder of the running pawl dev --simulate. By default .pawl."`
	PrivateListen string `placeholder:"ADDRESS" help:"Or its private listener. By default 127.0.0.1:8081."`
	AdminToken    string `placeholder:"TOKEN" help:"Its admin token."`
	APIToken      list   `name:"api-token" placeholder:"TOKEN" help:"Or one of its API tokens."`
}

type simUser struct {
	User string `arg:""`
}

func (c *simCommand) Run(ctx context.Context, parsed *kong.Context) error {
	const start = "start one with `pawl dev --simulate`, in this folder or with the same --data-dir"
	token := cmp.Or(append([]string{strings.TrimSpace(c.AdminToken)}, c.APIToken...)...)
	if token == "" {
		return errors.New("no sandbox is running; " + start)
	}
	result, err := sandbox.Send(ctx, localURL(cmp.Or(c.PrivateListen, "127.0.0.1:8081")), token, parsed.Selected().Name, sandbox.Request{
		UserID:   cmp.Or(c.Subscribe.User, c.Fail.User, c.Recover.User, c.Refund.User, c.Dispute.User, c.Cancel.User),
		Plan:     c.Subscribe.Plan,
		Price:    c.Subscribe.Price,
		Quantity: c.Subscribe.Quantity,
		Seconds:  int64(time.Duration(c.Advance.By) / time.Second),
	})
	switch problem, answered := errors.AsType[*httpjson.Problem](err); {
	case answered && problem.Code == "not_found":
		return errors.New("that Pawl is no sandbox; " + start)
	case answered:
		return errors.New(plain(problem.Detail))
	case err != nil:
		return fmt.Errorf("no sandbox answers (%w); %s", err, start)
	case c.JSON:
		return printJSON(result)
	}
	fmt.Println(plain(result.Message))
	switch e := result.Entitlement; {
	case e == nil:
	case e.HasAccess:
		fmt.Printf("They have %s until %s (%s).\n", plain(*cmp.Or(e.Plan, new("access"))), schema.TimeOf(e.AccessUntil), e.Reason)
	default:
		fmt.Printf("They have no access (%s).\n", e.Reason)
	}
	return nil
}
