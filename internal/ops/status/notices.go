package status

import (
	"context"
	"time"

	"github.com/pawl/pawl/internal/billing/notices"
	"github.com/pawl/pawl/schema"
)

// slowNotice is how long a notice may wait before that is a concern.
const slowNotice = time.Minute

func (r *Reader) readNotices(ctx context.Context, s *Status) error {
	oldest, err := r.queries.ListOldestNotices(ctx)
	if err != nil {
		return err
	}
	for _, n := range oldest {
		since := schema.TimeOf(&n.StoredAt)
		switch {
		case notices.State(n.State) == notices.GivenUp:
			count, err := r.queries.CountNotices(ctx, n.State)
			if err != nil {
				return err
			}
			s.raise(Concern{Kind: NoticesGivenUp, Count: count, Since: n.StoredAt, Remedy: "See them with `pawl notices`, then resend or discard them."},
				"Notices that were given up: %d. The oldest is for %s. Its last error: %s.", count, n.URL, n.LastError)
		case time.Since(n.StoredAt) < slowNotice:
		case n.LastError != "":
			s.raise(Concern{Kind: NoticesWaiting, Since: n.StoredAt, Remedy: "Mend the receiver. Pawl keeps trying, and `pawl notices resend --all` tries at once."},
				"Notices for %s have waited since %s. The oldest one's last error: %s.", n.URL, since, n.LastError)
		default:
			s.raise(Concern{Kind: NoticesWaiting, Since: n.StoredAt, Remedy: "If they are not catching up, check that a Pawl with the role consumers has this --notify-url."},
				"Notices for %s have waited since %s, and the oldest has not been tried.", n.URL, since)
		}
	}
	return nil
}
