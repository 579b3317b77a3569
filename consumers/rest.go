package consumers

import (
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/stream"
)

// restPause has a resting Runner renew its leases at every second tick.
const restPause = tick * 3 / 2

// Most of the time no event comes, and looking after a stream would take twenty statements a second.
// So while all cursors stand at the stream's end, the Runner rests: one statement renews its
// leases and confirms that nothing has changed, and its workers ask the database nothing.
// They still read the stream, so resting delays no event.
type rest struct {
	resting atomic.Bool
	// end is where the stream ended at the last tick.
	end       stream.Cursor
	renewedAt time.Time
}

// tryToRest reports whether the tick needs no more work.
func (r *Runner) tryToRest(ctx context.Context, info *stream.Info) (resting bool, _ error) {
	defer func() {
		r.rest.end = info.End()
		r.rest.resting.Store(resting)
	}()
	unchanged := info.ID == r.streamID && info.End() == r.rest.end
	if !unchanged || info.NeedsPurge(time.Now()) {
		return false, nil
	}
	if r.rest.resting.Load() && time.Since(r.rest.renewedAt) < restPause {
		return true, nil
	}
	r.rest.renewedAt = time.Now()
	found, err := r.queries.RenewAtRest(ctx, db.RenewAtRestParams{
		StreamID: info.ID, Instance: r.config.Instance, Seconds: leaseSeconds, LastSequence: info.End().Sequence,
	})
	if err != nil {
		return false, err
	}
	if !found.AtRest || !slices.Contains(found.Instances, r.config.Instance) {
		return false, nil
	}
	share := r.share(info, found.Instances)
	return slices.Equal(share, found.Leases) && slices.Equal(share, slices.Sorted(maps.Keys(r.workers))), nil
}
