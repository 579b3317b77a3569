package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/erasure"
)

type eraseCommand struct {
	User     string        `arg:"" help:"The user's id."`
	Wait     duration      `default:"1m" env:"-" help:"How long to wait for the running Pawl to carry it out."`
	JSON     bool          `name:"json" env:"-" help:"Print JSON."`
	Audit    noteFlag      `embed:""`
	Database databaseFlags `embed:""`
}

func (c *eraseCommand) Run(ctx context.Context) error {
	pool, err := c.Database.open(ctx)
	if err != nil {
		return err
	}
	queries := db.New(pool)
	var id int64
	err = c.Audit.record(ctx, pool, erasure.Actions(c.User), func() (err error) {
		id, err = erasure.Request(ctx, queries, c.User)
		return err
	})
	if err != nil {
		return errors.New(plain(err.Error()))
	}
	_ = wake(ctx, pool) // AfterRun tries again, and reports a failure.
	progress, err := erasure.Await(ctx, queries, id, time.Duration(c.Wait))
	if refusal, ok := errors.AsType[erasure.Refusal](err); ok {
		return errors.New(plain(string(refusal)))
	}

	switch removed := progress.Removed; {
	case err != nil:
		return fmt.Errorf("%w; the request stands, and will be carried out", err)
	case c.JSON:
		err = printJSON(progress)
	case !progress.Done:
		fmt.Printf("Not erased yet: %s. The request stands, and will be carried out.\n", plain(progress.Obstacle))
	case removed == erasure.Removed{}:
		fmt.Printf("Pawl held no payloads and no work days of %s.\n", plain(c.User))
	default:
		fmt.Printf("Erased %s. Payloads: %d. Stream messages: %d. Dead letters: %d. Changes: %d. Notices: %d. Work days: %d. "+
			"Checkout sessions: %d. Usage records: %d. Memberships: %d. Notes of grants: %d. Notes of actions: %d. Emails and names: %d.\n",
			plain(c.User), removed.Payloads, removed.StreamMessages, removed.DeadLetters, removed.Changes, removed.Notices, removed.WorkDays, removed.Checkouts,
			removed.Usage, removed.Memberships, removed.GrantNotes, removed.ActionNotes, removed.Contacts)
	}
	if err == nil && !progress.Done {
		return errReported
	}
	return err
}
