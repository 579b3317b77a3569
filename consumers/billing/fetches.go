package billing

import (
	"context"
	"time"

	"github.com/pawl/pawl/internal/db"
)

const (
	// straggleTime is how long a missing event is waited for before Stripe is
	// asked. Most come within seconds, and Stripe rations reads.
	straggleTime = time.Minute
	// nextSecond makes the fetch of a tie fall in a later second than the tie.
	nextSecond = 2 * time.Second
)

// A fetch is an object to read from Stripe's API.
type fetch struct {
	kind, id, reason string
	// event is the one that calls for it, if a newer event could call for it again.
	event string
	delay time.Duration
}

// A fetchList holds which of some locked rows need a fetch, and which no longer do.
type fetchList struct {
	scope     string
	requested db.RequestFetchesParams
	canceled  []string
}

func (l *fetchList) request(subject string, f fetch) {
	p := &l.requested
	p.Subjects = append(p.Subjects, subject)
	p.ObjectKinds = append(p.ObjectKinds, f.kind)
	p.ObjectIds = append(p.ObjectIds, f.id)
	p.Reasons = append(p.Reasons, f.reason)
	p.EventIds = append(p.EventIds, f.event)
	p.DelaySeconds = append(p.DelaySeconds, int32(f.delay/time.Second))
}

func (l *fetchList) cancel(subject string) { l.canceled = append(l.canceled, subject) }

func (l *fetchList) save(ctx context.Context, tx *db.Tx) error {
	if len(l.canceled) > 0 {
		if err := tx.Later.CancelFetches(ctx, l.canceled, l.scope); err != nil {
			return err
		}
	}
	if len(l.requested.Subjects) == 0 {
		return nil
	}
	l.requested.Scope = l.scope
	return tx.Later.RequestFetches(ctx, l.requested)
}
