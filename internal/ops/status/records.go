package status

import (
	"cmp"
	"context"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/loss"
	"github.com/pawl/pawl/schema"
)

const (
	removeObstacle = "Remove the obstacle, such as an application's lock, trigger or constraint. Pawl keeps trying, and needs no command."
	maxKeyBytes    = 100
)

func (r *Reader) readLosses(ctx context.Context, s *Status) error {
	losses, err := loss.List(ctx, r.queries)
	for _, l := range losses {
		s.raiseLoss(l)
	}
	return err
}

func (r *Reader) readHeld(ctx context.Context, s *Status) error {
	streams, err := r.queries.SummarizeHeldEvents(ctx)
	if err != nil {
		return err
	}
	for _, held := range streams {
		s.Held, s.Pending = s.Held+held.Events, s.Pending+held.Events
		s.raise(Concern{Kind: HeldEvents, Stream: schema.Stream(held.Stream), Count: held.Events, Since: held.HeldAt, Remedy: removeObstacle},
			"Events of the %s stream that are held while the others go on: %d. The oldest is for %q, and %s.",
			held.Stream, held.Events, db.Text(string(held.Key), maxKeyBytes), cmp.Or(held.Cause, "it is next in turn"))
	}
	rows, err := r.queries.SummarizeHeldRows(ctx)
	for _, held := range rows {
		s.raise(Concern{Kind: HeldRows, Count: held.Total, Since: held.HeldAt, Remedy: removeObstacle},
			"Rows that could not be brought up to date: %d. The oldest is the %s %q, and %s.", held.Total, held.Kind, held.ID, held.Cause)
	}
	return err
}

func (r *Reader) readFailingJobs(ctx context.Context, s *Status) error {
	jobs, err := r.queries.ListFailingJobs(ctx)
	for _, job := range jobs {
		s.raise(Concern{Kind: JobFailing, Since: job.Since, Remedy: "Pawl keeps trying, and its log has more."},
			"Pawl has been unable to %s since %s: %s.", job.Job, schema.TimeOf(&job.Since), job.Cause)
	}
	return err
}
