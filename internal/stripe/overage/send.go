package overage

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5/pgtype"
	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

const (
	// identifierLife is Stripe's 24 hours, less a margin for the two clocks.
	identifierLife = 23 * time.Hour
	// oldestTimestamp is how far back Stripe takes an event.
	oldestTimestamp = 35 * 24 * time.Hour

	// The longest wait leaves several tries in the hour between a period's end and its invoice.
	firstRetry   = 5 * time.Second
	longestRetry = 10 * time.Minute

	reportsPerTurn  = 1000
	maxProblemBytes = 1000
	noteTimeout     = 2 * time.Second
)

var (
	errTooOld  = errors.New("it is over 35 days old")
	errLagging = errors.New("the meter's summary cannot show yet whether an old report has arrived")
)

// A report is a sealed one that is being sent.
type report struct {
	db.PawlUsageReport
	meter Meter
	// now is the clock of access.
	now time.Time
}

// timestamp lies within the report's period, even if Pawl's clock is behind Stripe's. SumReports finds a report by the same.
func (p report) timestamp() time.Time {
	if p.FirstUsedAt.Before(p.PeriodStart) {
		return p.PeriodStart
	}
	return p.FirstUsedAt
}

// span returns where on the meter any earlier sending of the report lies. That cannot have been before the span began.
func (p report) span() (since, until time.Time) {
	if p.FreeTier {
		// After a restore, it may have gone with another first excess.
		return p.PeriodStart, p.PeriodEnd
	}
	return p.timestamp(), p.timestamp().Add(time.Microsecond)
}

// sendAll sends a customer's sealed reports in order, and returns the last that was sent of each price.
// A failure holds back only the later reports of the same price.
func (r *Reporter) sendAll(ctx context.Context, customer string) (map[string]report, error) {
	rows, err := r.queries.ListUnsentReports(ctx, customer, reportsPerTurn)
	if err != nil {
		return nil, fmt.Errorf("read reports: %w", err)
	}
	newest := map[string]report{}
	failed := map[string]bool{}
	var failures []error
	for _, row := range rows {
		p := report{PawlUsageReport: row.PawlUsageReport, now: row.Now}
		if failed[p.PriceID] {
			continue
		}
		err := r.send(ctx, &p)
		switch {
		case err == nil && p.meter.ID != "":
			newest[p.PriceID] = p
		case errors.Is(err, errTooOld) || stripeapi.Missing(err): // The customer was deleted.
			failures = append(failures, r.abandon(ctx, p, err))
		case err != nil:
			failed[p.PriceID] = true
			failures = append(failures, err, r.postpone(ctx, p, err))
		}
	}
	return newest, errors.Join(failures...)
}

// send fills in the report's meter, unless there is nothing to send.
func (r *Reporter) send(ctx context.Context, p *report) (err error) {
	if p.Quantity == 0 {
		return r.queries.EndReport(ctx, false, "", p.ID)
	}
	if p.now.Sub(p.timestamp()) > oldestTimestamp {
		return errTooOld
	}
	p.meter, err = r.meter(ctx, p.PriceID)
	if err != nil {
		return err
	}
	if p.meter.FreeUnits > 0 && !p.FreeTier {
		if err := r.fillFreeTier(ctx, *p); err != nil {
			return err
		}
	}
	return r.deliver(ctx, *p)
}

// fillFreeTier sends the price's free units, once for each item and period. The plan's limit has been the allowance, and Stripe would give it again.
func (r *Reporter) fillFreeTier(ctx context.Context, excess report) (err error) {
	// A database that went back comes to the same id.
	digest := sha256.Sum256(fmt.Appendf(nil, "%s %s %s %d", excess.SubscriptionID, excess.PriceID, excess.ItemID, excess.PeriodStart.Unix()))
	id := pgtype.UUID{Bytes: [16]byte(digest[:16]), Valid: true}.String()
	if err := r.queries.AddFreeTierReport(ctx, id, excess.meter.FreeUnits, excess.ID); err != nil {
		return fmt.Errorf("store the free tier's report: %w", err)
	}
	free := excess
	free.PawlUsageReport, err = r.queries.GetReport(ctx, id)
	if err != nil || free.SentAt != nil {
		return err
	}
	return r.deliver(ctx, free)
}

func (r *Reporter) deliver(ctx context.Context, p report) error {
	units, err := r.missing(ctx, p)
	if err == nil && units != 0 {
		params := url.Values{"event_name": {p.meter.eventName}, "identifier": {p.ID}}
		params.Set("timestamp", strconv.FormatInt(p.timestamp().Unix(), 10))
		params.Set("payload["+p.meter.customerKey+"]", p.CustomerID)
		params.Set("payload["+p.meter.valueKey+"]", strconv.FormatInt(units, 10))
		err = r.stripe.ReportUsage(ctx, params)
	}
	if err != nil {
		return err
	}
	return r.queries.EndReport(ctx, false, "", p.ID)
}

// missing returns how much of a report to send. It does not ask whether the report was tried before, which a restored
// database would not know. An event of the last day is stopped by its identifier, and an older one is in the summary.
func (r *Reporter) missing(ctx context.Context, p report) (int64, error) {
	since, until := p.span()
	if p.now.Sub(since) < identifierLife {
		return p.Quantity, nil
	}
	t, err := r.tally(ctx, p.CustomerID, p.meter, since, until)
	found := t.unexplained()
	switch {
	case err != nil:
		return 0, err
	case found == 0:
		return p.Quantity, nil
	case found == p.Quantity:
		return 0, nil
	case t.lagging:
		return 0, errLagging
	case p.FreeTier:
		return p.Quantity - min(max(found, 0), p.Quantity), nil
	case p.Quantity < 0 && found > 0:
		return p.Quantity, nil // In doubt, what was given back is not billed.
	}
	// The report was open in a backup, and went with the quantity that it had later. That is the true one.
	return 0, nil
}

func (r *Reporter) abandon(ctx context.Context, p report, cause error) error {
	zerolog.Ctx(ctx).Error().Err(cause).Str("subscription_id", p.SubscriptionID).Int64("units", p.Quantity).Msg("Stripe can never take a usage report")
	return r.queries.EndReport(ctx, true, db.Text(cause.Error(), maxProblemBytes), p.ID)
}

// postpone outlives the turn, whose end may be the failure.
func (r *Reporter) postpone(ctx context.Context, p report, cause error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), noteTimeout)
	defer cancel()
	const mostDoublings = 16
	return r.queries.PostponeReports(ctx, db.PostponeReportsParams{
		CustomerID: p.CustomerID,
		PriceID:    p.PriceID,
		Seconds:    min(firstRetry<<min(p.Failures, mostDoublings), longestRetry).Seconds(),
		Problem:    db.Text(cause.Error(), maxProblemBytes),
	})
}
