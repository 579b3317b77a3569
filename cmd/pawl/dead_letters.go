package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/consumers/tasks"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/platform/deadletter"
	"github.com/pawl/pawl/schema"
)

type deadLettersCommand struct {
	JSON     bool          `name:"json" env:"-" help:"Print JSON."`
	Database databaseFlags `embed:""`

	List    listLettersCommand    `cmd:"" default:"withargs" help:"List them, the oldest first."`
	Show    showLetterCommand     `cmd:"" help:"Show one, with its bytes."`
	Retry   retryLettersCommand   `cmd:"" help:"Apply them again. One that fails again stays."`
	Discard discardLettersCommand `cmd:"" help:"Delete them without applying them."`
}

type listLettersCommand struct {
	Stream schema.Stream `default:"" enum:",stripe,tasks" env:"-" placeholder:"STREAM" help:"Only those of stripe or tasks."`
	After  int64         `env:"-" placeholder:"NUMBER" help:"Only those after this one."`
	Limit  int           `default:"100" env:"-" help:"How many, at most 10000."`
}

func (c *listLettersCommand) Run(ctx context.Context, parent *deadLettersCommand) error {
	if c.Limit < 1 || c.Limit > 10000 {
		return errors.New("--limit must be from 1 to 10000")
	}
	pool, err := parent.Database.open(ctx)
	if err != nil {
		return err
	}
	page, err := deadletter.List(ctx, db.New(pool), deadletter.Filter{Stream: c.Stream, After: c.After}, c.Limit)
	switch {
	case err != nil:
		return err
	case parent.JSON:
		return printJSON(page)
	case len(page.Letters) == 0:
		fmt.Println("There are no dead letters.")
		return nil
	}
	err = printTable(letterTable(page.Letters)...)
	if page.Next != nil {
		fmt.Printf("There are more; go on with --after %d.\n", *page.Next)
	}
	return err
}

func letterTable(letters []deadletter.Letter) [][]string {
	rows := [][]string{{"DEAD LETTER", "STREAM", "KEY", "EVENT", "STORED", "ATTEMPTS", "CAUSE"}}
	for _, l := range letters {
		rows = append(rows, []string{fmt.Sprint(l.ID), string(l.Stream), l.Key, l.EventID, schema.TimeOf(&l.StoredAt).String(), fmt.Sprint(l.Attempts), l.Cause})
	}
	return rows
}

type showLetterCommand struct {
	ID  string `arg:"" help:"Its number, or its event's id."`
	Raw bool   `env:"-" help:"Print only its exact bytes, for a file or a pipe."`
}

func (c *showLetterCommand) Run(ctx context.Context, parent *deadLettersCommand) error {
	pool, ids, err := letterSelection{IDs: []string{c.ID}}.open(ctx, parent)
	if err != nil {
		return err
	}
	letter, err := deadletter.Open(ctx, db.New(pool), ids[0])
	switch {
	case err != nil:
		return err
	case c.Raw:
		_, err = os.Stdout.WriteString(letter.Body)
		return err
	case parent.JSON:
		return printJSON(letter)
	}
	err = printTable(letterTable([]deadletter.Letter{letter.Letter})...)
	fmt.Println()
	for line := range strings.Lines(letter.Body) {
		fmt.Println(plain(strings.TrimRight(line, "\r\n")))
	}
	return err
}

type letterSelection struct {
	IDs    []string      `arg:"" optional:"" name:"id" sep:"none" help:"Their numbers, or their events' ids."`
	All    bool          `env:"-" help:"All of them."`
	Stream schema.Stream `default:"" enum:",stripe,tasks" env:"-" placeholder:"STREAM" help:"With --all, only those of stripe or tasks."`
}

// open finds all the chosen letters before any is touched, and returns them in the order in which they failed.
func (c letterSelection) open(ctx context.Context, parent *deadLettersCommand) (pool *pgxpool.Pool, ids []int64, err error) {
	if c.All == (len(c.IDs) > 0) || c.Stream != "" && !c.All {
		return nil, nil, errors.New("name some dead letters, or give --all, which --stream narrows")
	}
	if pool, err = parent.Database.open(ctx); err != nil {
		return nil, nil, err
	}
	if c.All {
		ids, err = deadletter.All(ctx, db.New(pool), c.Stream)
	}
	for _, name := range c.IDs {
		var id int64
		if id, err = deadletter.Find(ctx, db.New(pool), name); err != nil {
			err = fmt.Errorf("%q: %w", name, err)
			break
		}
		ids = append(ids, id)
	}
	if err != nil {
		return nil, nil, err
	}
	slices.Sort(ids)
	return pool, slices.Compact(ids), nil
}

type retryLettersCommand struct {
	Selection    letterSelection `embed:""`
	Audit        noteFlag        `embed:""`
	StripeAPIKey string          `name:"stripe-api-key" placeholder:"KEY" help:"Lets thin events through, for the running Pawl to fetch with its own key."`
}

type retriedLetter struct {
	DeadLetter     int64 `json:"dead_letter"`
	schema.Receipt `json:",embed"`
}

func (c *retryLettersCommand) Run(ctx context.Context, parent *deadLettersCommand) error {
	pool, ids, err := c.Selection.open(ctx, parent)
	if err != nil {
		return err
	}
	writer := billing.New(billing.Config{Pool: pool, CanFetch: c.StripeAPIKey != ""})
	retrier := deadletter.Retrier{Pool: pool, Stripe: writer.Retry, Tasks: tasks.Applier{}.Apply}

	var report struct {
		Retried   []retriedLetter `json:"retried"`
		StillDead int             `json:"still_dead"`
	}
	for _, id := range ids {
		var receipt schema.Receipt
		actions, err := audit.DeadLetters(ctx, db.New(pool), "Retry", id)
		if err == nil {
			err = c.Audit.recordResult(ctx, pool, actions, func() (_ string, err error) {
				receipt, err = retrier.Retry(ctx, id)
				return deadletter.Describe(receipt), err
			})
		}
		if errors.Is(err, deadletter.ErrUnknown) { // An earlier one was the same event.
			continue
		}
		if err != nil {
			return fmt.Errorf("retry %d: %w; those before it were retried", id, err)
		}
		if report.Retried = append(report.Retried, retriedLetter{id, receipt}); receipt.Outcome == schema.OutcomeDead {
			report.StillDead++
		}
		if !parent.JSON {
			fmt.Printf("%d: %s\n", id, plain(deadletter.Describe(receipt)))
		}
	}
	if parent.JSON {
		err = printJSON(report)
	} else {
		fmt.Printf("Retried: %d. Still dead: %d.\n", len(report.Retried), report.StillDead)
	}
	if err == nil && report.StillDead > 0 {
		return errReported
	}
	return err
}

type discardLettersCommand struct {
	Selection letterSelection `embed:""`
	Audit     noteFlag        `embed:""`
}

func (c *discardLettersCommand) Run(ctx context.Context, parent *deadLettersCommand) error {
	pool, ids, err := c.Selection.open(ctx, parent)
	if err != nil {
		return err
	}
	actions, err := audit.DeadLetters(ctx, db.New(pool), "Discard", ids...)
	if err != nil {
		return err
	}
	var discarded int64
	err = c.Audit.record(ctx, pool, actions, func() (err error) {
		discarded, err = db.New(pool).DeleteDeadLetters(ctx, ids)
		return err
	})
	if err != nil {
		return err
	}
	if parent.JSON {
		return printJSON(struct {
			Discarded int64 `json:"discarded"`
		}{discarded})
	}
	fmt.Printf("Discarded: %d.\n", discarded)
	return nil
}
