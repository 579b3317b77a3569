package notices

import (
	"context"
	"fmt"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

// UsageThreshold tells that a count has reached one of the levels in the plans file.
const UsageThreshold Type = "usage.threshold"

const thresholdsAtOnce = 500

type thresholdData struct {
	UserID   string     `json:"user_id"`
	Name     string     `json:"name"`
	Percent  int32      `json:"percent"`
	Used     int64      `json:"used"`
	Limit    int64      `json:"limit"`
	ResetsAt *time.Time `json:"resets_at"`
}

// TellThresholds makes notices of the alerts that uses have stored.
func TellThresholds(ctx context.Context, pool db.Database) error {
	for {
		var taken int
		err := db.InTx(ctx, pool, func(tx *db.Tx) error {
			alerts, err := tx.TakeUsageAlerts(ctx, thresholdsAtOnce)
			if err != nil {
				return fmt.Errorf("read the alerts: %w", err)
			}
			taken = len(alerts)
			var outbox Outbox
			for _, alert := range alerts {
				outbox.threshold(alert)
			}
			return outbox.Store(ctx, tx)
		})
		if err != nil || taken < thresholdsAtOnce {
			return err
		}
	}
}

func (o *Outbox) threshold(a db.TakeUsageAlertsRow) {
	window := fmt.Sprint("from ", a.StartsAt.UnixMicro())
	if a.ResetsAt == nil {
		// A balance has no window, but a new limit with each top-up.
		window = fmt.Sprint("of ", a.Limit)
	}
	data := thresholdData{a.UserID, a.Name, a.Percent, a.Used, a.Limit, schema.TimeOf(a.ResetsAt).UTC()}
	add(o, UsageThreshold, a.UserID, fmt.Sprintf("%q %d%% %s", a.Name, a.Percent, window), data)
}
