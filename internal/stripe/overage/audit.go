package overage

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"
	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
)

const (
	auditPage     = 500
	auditsAtOnce  = 8
	maxMismatches = 10_000
	// maxUnanswered is how many subscriptions Stripe may fail to answer for. More than that is an outage.
	maxUnanswered = 20
	// draftTime is how long Stripe keeps a renewal's invoice open for late usage.
	draftTime = time.Hour
	// invoicePatience is how long an invoice is awaited. A period's end may be an estimate that is three days early.
	invoicePatience = 4 * 24 * time.Hour
	// clockMargin is how far Pawl's clock may be ahead of Stripe's.
	clockMargin = time.Minute
)

// A period is one of a subscription's metered price.
type period struct {
	db.ListReportedPeriodsRow
	subscription db.PageMeteredSubscriptionsRow
	// until is its end or, if the cycle was restarted, the start of the next.
	until time.Time
}

// Audit compares what was counted with each meter's summary and, once a period is over, with its invoices.
// It returns a finding for each subscription that differs, up to 10,000. A period that ends in agreement is not read again.
func (r *Reporter) Audit(ctx context.Context) (findings []rules.Finding, _ error) {
	var unanswered atomic.Int64
	for after := ""; len(findings) < maxMismatches; {
		page, err := r.queries.PageMeteredSubscriptions(ctx, after, auditPage)
		if err != nil || len(page) == 0 {
			return findings, err
		}
		after = page[len(page)-1].ID
		details := make([]string, len(page))
		audits, ctx := errgroup.WithContext(ctx)
		audits.SetLimit(auditsAtOnce)
		for i, subscription := range page {
			audits.Go(func() error {
				return periodic.Recover(ctx, func() (err error) {
					details[i], err = r.auditSubscription(ctx, subscription, &unanswered)
					return err
				})
			})
		}
		if err := audits.Wait(); err != nil {
			return nil, fmt.Errorf("compare usage with Stripe's meters: %w", err)
		}
		for i, s := range page {
			if details[i] != "" {
				findings = append(findings, rules.Finding{Kind: rules.UsageMismatch, User: s.UserID, Subscription: s.ID, Detail: details[i]})
			}
		}
	}
	return findings, nil
}

// auditSubscription returns a sentence for each difference. One customer's failure at Stripe is such a sentence, and stops no other's audit.
func (r *Reporter) auditSubscription(ctx context.Context, s db.PageMeteredSubscriptionsRow, unanswered *atomic.Int64) (string, error) {
	periods, err := r.periods(ctx, s)
	if err != nil {
		return "", err
	}
	var sentences []string
	for _, p := range periods {
		differences, err := r.auditPeriod(ctx, p)
		_, fromStripe := errors.AsType[*stripeapi.Error](err)
		noAnswer := fromStripe && !NeedsOperator(err) && ctx.Err() == nil
		if noAnswer && unanswered.Add(1) > maxUnanswered {
			return "", err
		}
		if noAnswer || NeedsOperator(err) {
			differences = []string{fmt.Sprintf("Pawl counted %d units, and cannot compare them: %v.", p.Quantity, err)}
		} else if err != nil {
			return "", err
		}
		if len(differences) > 0 {
			sentences = append(sentences, fmt.Sprintf("%s on %s, from %s:", p.PriceID, s.ID, p.PeriodStart.UTC().Format(time.DateOnly)))
			sentences = append(sentences, differences...)
		}
		if noAnswer {
			break
		}
	}
	return strings.Join(sentences, " "), nil
}

// periods returns those that are still to be compared. The running one is among them even
// if it has no report, since a restore may have lost them all, or somebody else may be reporting.
func (r *Reporter) periods(ctx context.Context, s db.PageMeteredSubscriptionsRow) (periods []period, _ error) {
	rows, err := r.queries.ListReportedPeriods(ctx, s.ID)
	if err != nil {
		return nil, err
	}
	var metered rules.Metered
	if err := json.Unmarshal(s.Metered, &metered); err != nil {
		return nil, fmt.Errorf("read the meters of %s: %w", s.ID, err)
	}
	for _, m := range metered.Meters {
		running := db.ListReportedPeriodsRow{CustomerID: m.Customer, PriceID: m.Price, PeriodStart: *m.PeriodStart.UTC(), PeriodEnd: *m.PeriodEnd.UTC()}
		reported := slices.ContainsFunc(rows, func(row db.ListReportedPeriodsRow) bool {
			return row.PriceID == m.Price && row.PeriodStart.Equal(running.PeriodStart)
		})
		if !reported {
			rows = append(rows, running)
		}
	}
	for _, row := range rows {
		p := period{ListReportedPeriodsRow: row, subscription: s, until: row.PeriodEnd}
		for _, next := range rows {
			cutsShort := next.PeriodStart.After(p.PeriodStart) && next.PeriodStart.Before(p.until)
			if next.PriceID == p.PriceID && cutsShort {
				p.until = next.PeriodStart
			}
		}
		if !p.Audited {
			periods = append(periods, p)
		}
	}
	return periods, nil
}

func (r *Reporter) auditPeriod(ctx context.Context, p period) (differences []string, _ error) {
	meter, err := r.meter(ctx, p.PriceID)
	if err != nil {
		return nil, err
	}
	t, err := r.tally(ctx, p.CustomerID, meter, p.PeriodStart, p.until)
	if err != nil {
		return nil, err
	}
	if t.held < t.least || t.held > t.most {
		differences = append(differences, difference("Stripe's meter holds", t.held, t.counted))
	}
	over := rules.Final(p.subscription.Status) || p.subscription.Now.After(p.until.Add(draftTime))
	if !over {
		return differences, nil
	}
	billed, final, err := r.invoiced(ctx, p, meter)
	if err != nil || !final {
		return differences, err
	}
	switch {
	case billed.units != p.Quantity:
		differences = append(differences, difference("The invoices bill", billed.units, p.Quantity))
	case billed.free != p.FreeUnits:
		differences = append(differences, difference("The invoices' free tiers hold", billed.free, p.FreeUnits))
	}
	if len(differences) > 0 || t.held != t.counted {
		return differences, nil
	}
	return nil, r.queries.MarkPeriodAudited(ctx, p.subscription.ID, p.PriceID, p.PeriodStart)
}

func difference(what string, inStripe, counted int64) string {
	if inStripe < counted {
		return fmt.Sprintf("%s %d units, %d fewer than the %d that Pawl counted.", what, inStripe, counted-inStripe, counted)
	}
	return fmt.Sprintf("%s %d units, %d more than the %d that Pawl counted.", what, inStripe, inStripe-counted, counted)
}

// A bill is how many units a period's invoices show, and how many of those are in a free tier.
type bill struct{ units, free int64 }

// billOf adds up the stretches in which a period was billed. Stripe gives each the free tier anew.
func billOf(unitsByStart map[int64]int64, meter Meter) (b bill) {
	for _, units := range unitsByStart {
		b.units += units
		b.free += min(units, meter.FreeUnits)
	}
	return b
}

// invoiced returns what the period's invoices bill, and whether that can still change.
// Where their lines show no units, it takes for theirs what Pawl had sent when their amounts were fixed.
func (r *Reporter) invoiced(ctx context.Context, p period, meter Meter) (_ bill, final bool, _ error) {
	unitsByStart := map[int64]int64{}
	var fixedAt int64
	hasLine := false
	inUnits := !meter.packaged
	filter := url.Values{"subscription": {p.subscription.ID}, "created[gte]": {strconv.FormatInt(p.PeriodStart.Unix(), 10)}}
	for invoice, err := range r.stripe.ForChanges().List(ctx, stripeapi.Invoice, filter) {
		if err != nil {
			return bill{}, false, err
		}
		status := gjson.GetBytes(invoice.JSON, "status").Str
		for _, line := range gjson.GetBytes(invoice.JSON, "lines.data").Array() {
			start := line.Get("period.start").Int()
			if status == "void" || start < p.PeriodStart.Unix() || start >= p.until.Unix() {
				continue
			}
			priced := line.Get("pricing.price_details")
			// Stripe would forget the usage of a meter that goes, so Pawl bills its amount as a one-off charge.
			carriedOver := line.Get("parent.type").Str == "invoice_item_details" && priced.Get("product").Str == meter.product
			switch {
			case priced.Get("price").Str != p.PriceID && !carriedOver:
				continue
			case status == "draft":
				return bill{}, false, nil
			case priced.Get("price").Str == p.PriceID:
				unitsByStart[start] += line.Get("quantity").Int()
				fixedAt = max(fixedAt, gjson.GetBytes(invoice.JSON, "status_transitions.finalized_at").Int())
			default:
				inUnits = false
				fixedAt = max(fixedAt, start)
			}
			hasLine = true
		}
	}
	if hasLine && !inUnits {
		units, err := r.queries.SumReportsSentBy(ctx, db.SumReportsSentByParams{
			SubscriptionID: p.subscription.ID,
			PriceID:        p.PriceID,
			PeriodStart:    p.PeriodStart,
			SentBy:         time.Unix(fixedAt, 0).Add(clockMargin),
		})
		return bill{units: units, free: p.FreeUnits}, true, err
	}
	noneToCome := rules.Final(p.subscription.Status) || p.subscription.Now.After(p.until.Add(invoicePatience))
	return billOf(unitsByStart, meter), hasLine || noneToCome, nil
}
