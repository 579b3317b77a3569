package overage

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/pawl/pawl/internal/db"
)

// summaryLag is how long a report is given to show in its meter's summary.
const summaryLag = 15 * time.Minute

// A tally sets a span of one customer's meter beside the reports that belong in it.
// A meter knows no subscription and no price, so those are the reports of every price that bills it.
type tally struct {
	// held is Stripe's summary.
	held int64
	// counted adds up all the reports, and sent those that Stripe has taken.
	counted int64
	sent    int64
	// Between least and most lies what the summary can show, while it has only some of the fresh reports.
	least int64
	most  int64
	// lagging says that a report was sent so lately that the summary may lack it.
	lagging bool
}

// unexplained returns what the meter holds beyond the reports that are known to be sent.
func (t tally) unexplained() int64 { return t.held - t.sent }

// tally widens the span to whole minutes, as summaries need.
func (r *Reporter) tally(ctx context.Context, customer string, meter Meter, since, until time.Time) (t tally, err error) {
	since = since.Truncate(time.Minute)
	until = until.Add(time.Minute - time.Microsecond).Truncate(time.Minute)
	// Stripe is asked first, so that the reports include all that it has seen.
	t.held, err = r.stripe.MeterSummary(ctx, meter.ID, customer, since, until)
	if err != nil {
		return t, err
	}
	sums, err := r.queries.SumReports(ctx, db.SumReportsParams{CustomerID: customer, Since: since, Until: until, Lag: summaryLag.Seconds()})
	if err != nil {
		return t, fmt.Errorf("add up reports: %w", err)
	}
	for _, sum := range sums {
		billed, err := r.meter(ctx, sum.PriceID)
		// Another price's being unfit is not this one's trouble.
		if err != nil && !errors.Is(err, ErrUnfit) {
			return t, err
		}
		if billed.ID == meter.ID {
			t.add(sum)
		}
	}
	return t, nil
}

func (t *tally) add(sum db.SumReportsRow) {
	net := sum.Added + sum.Taken
	t.counted += net
	if sum.Sent {
		t.sent += net
		t.lagging = t.lagging || sum.Fresh
	}
	if sum.Fresh {
		t.least += sum.Taken
		t.most += sum.Added
	} else {
		t.least += net
		t.most += net
	}
}
