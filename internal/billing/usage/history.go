package usage

import (
	"context"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/db"
)

// A Window is a day or a month of one count, or the whole of one that never resets.
type Window struct {
	StartsAt time.Time  `json:"starts_at"`
	ResetsAt *time.Time `json:"resets_at"`
	Used     int64      `json:"used"`
	// Limit is the present one or, once the window has ended, the one at its last use. Earlier releases did not keep it.
	Limit   *int64 `json:"limit"`
	Overage int64  `json:"overage"`
}

// History returns the windows of the last 13 months in which a user counted something, the newest first.
func History(ctx context.Context, q *db.Queries, user, limit string) ([]Window, error) {
	if limit == "seats" {
		return nil, ErrSeats
	}
	text, err := q.GetUsageHistory(ctx, user, limit)
	if err != nil {
		return nil, err
	}
	if text == nil {
		return nil, ErrUnknownLimit
	}
	var windows []Window
	if err := json.Unmarshal(text, &windows); err != nil {
		return nil, fmt.Errorf("read the history of use: %w", err)
	}
	for i, w := range windows {
		windows[i].StartsAt = w.StartsAt.UTC()
		windows[i].ResetsAt = inUTC(w.ResetsAt)
	}
	return windows, nil
}
