package bench

import (
	"context"
	"fmt"
	"math"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/billing/notices"
	"github.com/pawl/pawl/internal/testkit/receiver"
	"github.com/pawl/pawl/loadtest/internal/drive"
	"github.com/pawl/pawl/loadtest/internal/workload"
)

const (
	pawlInvoicesQuery = "SELECT count(*), count(*) FILTER (WHERE facts ->> 'state' = 'paid') FROM pawl.invoices"
	// Many of the day's events change no entitlement, and none may do so twice.
	pawlDayEventsQuery = `
		SELECT count(*) FROM pawl.stripe_events WHERE outcome <> 'dead' AND id NOT IN (
			SELECT cause FROM pawl.changes, json_array_elements_text(causes) AS cause GROUP BY cause HAVING count(*) > 1)`

	// copyStatementQuery writes a statement that copies each row of a table once for each of the marks in $2, with that in place of $1.
	// It reads the columns from the catalog, so it serves every contender.
	copyStatementQuery = `
		SELECT format('INSERT INTO %1$s (%2$s) SELECT %3$s FROM %1$s, unnest($2::text[]) AS mark', attrelid::regclass,
			string_agg(quote_ident(attname), ', ' ORDER BY attnum),
			string_agg(format(CASE WHEN atttypid IN ('text'::regtype, 'json'::regtype, 'jsonb'::regtype)
				THEN 'replace(%I::text, $1, mark)::%s' ELSE '%I' END, attname, atttypid::regtype), ', ' ORDER BY attnum))
		FROM pg_attribute WHERE attrelid = $1::text::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = '' GROUP BY attrelid`
)

// measureRenewalDay always sends the whole day, since a part of it would be another mix of events for each contender.
func (b *Bench) measureRenewalDay(ctx context.Context, turn Turn, figure *Measurement) (peakBytes int64, err error) {
	app, err := receiver.Start()
	if err != nil {
		return 0, err
	}
	defer app.Stop()
	if turn.Contender == Pawl {
		notifying := *b
		notifying.PawlFlags = slices.Concat(b.PawlFlags, []string{"--notify-url", app.URL(), "--notify-secret", receiver.Secret})
		b = &notifying
	}
	day := workload.NewRenewalDay(turn.Subjects)
	return b.with(ctx, turn.Contender, func(c *contender) error {
		c.notifies = c.pawl != nil
		if err := b.fillPast(ctx, c, day); err != nil {
			return err
		}
		toldBefore := len(app.Notices())
		load := drive.Load{Address: c.address, Request: day.Day.Request, Count: len(day.Day), Connections: turn.Connections, Rate: turn.Rate}
		if err := b.time(ctx, c, turn, load, figure); err != nil {
			return err
		}
		told := app.Notices()[toldBefore:]
		figure.Notices = len(told)
		err := c.auditDay(ctx, day)
		if err == nil && c.notifies {
			err = c.auditDayNotices(ctx, day, app, told)
		}
		if err != nil {
			return fmt.Errorf("the audit failed: %w", err)
		}
		return nil
	})
}

// fillPast delivers one subscriber's invoices, and copies the rows that they make for all others. Delivering
// them all would take nine times as long as the day itself. Then each subscription is delivered as usual.
func (b *Bench) fillPast(ctx context.Context, c *contender, day *workload.RenewalDay) error {
	past := drive.Load{Address: c.address, Request: day.Past.Request, Count: len(day.Past), Connections: 1}
	if _, err := b.send(ctx, c.name+": three years of invoices", past); err != nil {
		return err
	}
	if err := c.settle(ctx); err != nil {
		return err
	}
	var marks []string
	for n := range day.Subscribers {
		marks = append(marks, workload.Mark(n))
	}
	var copies errgroup.Group
	for _, table := range c.pastTables {
		copies.Go(func() error {
			var statement string
			if err := c.database.QueryRow(ctx, copyStatementQuery, table).Scan(&statement); err != nil {
				return err
			}
			_, err := c.database.Exec(ctx, statement, marks[0], marks[1:])
			return err
		})
	}
	if err := copies.Wait(); err != nil {
		return fmt.Errorf("copy the invoices: %w", err)
	}
	present := drive.Load{Address: c.address, Request: day.Present.Request, Connections: min(fillers, day.Subscribers)}
	return b.fill(ctx, c, &present, day.Subscribers)
}

func (c *contender) auditDay(ctx context.Context, day *workload.RenewalDay) error {
	eventsQuery := c.eventsQuery
	if c.pawl != nil {
		eventsQuery = pawlDayEventsQuery
	}
	if err := c.compare(ctx, day.Truth(), eventsQuery, len(day.Past)+len(day.Present)+len(day.Day)); err != nil {
		return err
	}
	var all, paid int
	if err := c.database.QueryRow(ctx, c.invoicesQuery).Scan(&all, &paid); err != nil {
		return err
	}
	want := day.Subscribers * (workload.PastInvoices + 1)
	if all != want || all-paid != day.Declined {
		return fmt.Errorf("%d of %d invoices are unpaid, and not %d of %d", all-paid, all, day.Declined, want)
	}
	return nil
}

// auditDayNotices checks that the application has heard of each change, and of each subscriber's payment.
func (c *contender) auditDayNotices(ctx context.Context, day *workload.RenewalDay, app *receiver.Receiver, told []receiver.Notice) error {
	for kind, want := range map[notices.Type]int{notices.PaymentSucceeded: day.Subscribers - day.Declined, notices.PaymentFailed: day.Declined} {
		ids := map[string]bool{}
		for _, notice := range told {
			if notice.Type == string(kind) {
				ids[notice.ID] = true
			}
		}
		if len(ids) != want {
			return fmt.Errorf("%d notices of the type %s arrived, and not %d", len(ids), kind, want)
		}
	}
	_, err := app.Audit(ctx, c.database.Pool, 0, math.MaxInt64)
	return err
}
