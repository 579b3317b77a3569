// Package loss keeps the record of events that Pawl should have applied and does
// not have. A loss stays in the database, and so in the status, until a catch-up
// from Stripe has covered it or an operator dismisses it.
package loss

import (
	"context"
	"time"

	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// A Kind says how events were lost.
type Kind string

// The kinds.
const (
	// Events were acknowledged, and vanished from the stream before they were applied.
	Events Kind = "lost_events"
	// Signatures means that webhooks were refused for their signatures. They may have been Stripe's.
	Signatures Kind = "refused_signatures"
	// WrongMode means that events were ignored because they are of Stripe's other mode.
	WrongMode Kind = "wrong_mode"
	// Rewound means that the database went back in time, and lost what no stream can replay. It has no Stream.
	Rewound Kind = "rewound"
)

const maxDetailBytes = 1000

// A Loss is all that one stream has lost in one way.
type Loss struct {
	Stream schema.Stream `json:"stream"`
	Kind   Kind          `json:"kind"`
	// The events reached Pawl between Since and Until.
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`
	// Occurrences counts events, except for the kind Events, where it counts incidents.
	Occurrences int64 `json:"occurrences"`
	// Detail describes the latest occurrence.
	Detail string `json:"detail"`
}

// New returns one occurrence, which concerns the time from since until now.
func New(stream schema.Stream, kind Kind, since time.Time, detail string) Loss {
	return Loss{Stream: stream, Kind: kind, Since: since, Until: time.Now(), Occurrences: 1, Detail: detail}
}

// NewRewind returns the loss of a database that has gone back to the given time.
func NewRewind(to time.Time, cause string) Loss { return New("", Rewound, to, cause) }

// Log tells the operator of lost events.
func (l Loss) Log(log zerolog.Logger) {
	remedy := "run `pawl catch-up`"
	if l.Stream == schema.StreamTasks {
		remedy = "have the producers send them again"
	}
	log.Error().Bool("gap", true).Time("since", l.Since).Msgf("events may be lost, because %s; %s", l.Detail, remedy)
}

// Record adds a loss to the record.
func Record(ctx context.Context, q *db.Queries, l Loss) error {
	return q.RecordLoss(ctx, db.RecordLossParams{
		Stream: string(l.Stream), Kind: string(l.Kind), Since: l.Since, Until: l.Until,
		Occurrences: l.Occurrences, Detail: db.Text(l.Detail, maxDetailBytes),
	})
}

// List returns the open losses.
func List(ctx context.Context, q *db.Queries) (losses []Loss, err error) {
	rows, err := q.ListLosses(ctx)
	for _, row := range rows {
		losses = append(losses, Loss{schema.Stream(row.Stream), Kind(row.Kind), row.Since, row.Until, row.Occurrences, row.Detail})
	}
	return losses, err
}

// Close removes a loss that List returned, unless more has been lost since. It reports whether it did.
func Close(ctx context.Context, q *db.Queries, l Loss) (bool, error) {
	closed, err := q.CloseLoss(ctx, string(l.Stream), string(l.Kind), l.Occurrences)
	return closed > 0, err
}
