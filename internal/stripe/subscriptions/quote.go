package subscriptions

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/schema"
)

// previewLife is how long the proration date of a preview may be used.
const previewLife = time.Hour

// A quote is the next invoice that Stripe would make after an update.
type quote struct {
	// immediate says that the update itself brings it. Otherwise it is the renewal, or there is none.
	immediate        bool
	total, amountDue int64
	// date is when the update's prorations begin.
	date  schema.Time
	lines []schema.Line
	// sweeps says that it also bills something older: usage, or the difference from an earlier change.
	sweeps bool
}

// difference adds up what the update itself charges and credits for the rest of the period.
func (q quote) difference() (sum int64) {
	for _, line := range q.lines {
		if q.prorates(line) {
			sum += line.Amount
		}
	}
	return sum
}

func (q quote) prorates(line schema.Line) bool { return line.Proration && line.PeriodStart >= q.date }

// price gives a change its update and its quote.
func (r *itemRequest) price(ctx context.Context, s *subscription, next change) (_ change, err error) {
	next.update = s.editParams(next.edits)
	restarts := changesInterval(next.edits) && !r.plan.AddOn && !s.trialing()
	if restarts && s.flexible {
		// Classic mode does this by itself. In flexible mode a year would end on the day of the first subscription.
		next.update.Set("billing_cycle_anchor", "now")
	}
	if next.endsAll {
		next.update = url.Values{"cancel_now": {"true"}}
	}
	if err := s.prorate(next.update, r.Bill, r.ProrationDate); err != nil {
		return next, err
	}
	mayResume := r.Bill == BillNow && !r.Automatic && s.canceled()
	if mayResume && !next.endsAll {
		next, err = r.resumeIfPaid(ctx, s, next, restarts)
	}
	if err == nil && !next.resumes {
		next.quote, err = r.quote(ctx, s, next.update, nil)
	}
	if err != nil {
		return next, err
	}
	if err := r.checkCredit(ctx, s, next, r.Bill); err != nil {
		return next, err
	}
	next, err = r.billUsage(ctx, s, next)
	if err != nil {
		return next, err
	}
	switch {
	case r.Automatic:
		next.update.Set("payment_behavior", applyIfUnpaid)
	case !next.canWait(s):
		next.update.Set("payment_behavior", refuseIfUnpaid)
	}
	return next, nil
}

func (s *subscription) editParams(edits []edit) url.Values {
	params := url.Values{}
	for i, e := range edits {
		element := fmt.Sprintf("items[%d]", i)
		if e.adds() {
			s.present().taxRates().encode(params, element)
		} else {
			params.Set(element+"[id]", e.from.ID)
		}
		if e.removes() {
			params.Set(element+"[deleted]", "true")
		} else {
			encodeItem(params, element, e.to)
		}
	}
	return params
}

// prorate says in an update how its difference is billed, and from when. An invoice matches a preview only if they share that date.
func (s *subscription) prorate(update url.Values, bill Bill, previewed *time.Time) error {
	update.Set("proration_behavior", prorations[bill])
	if bill == BillNone || s.trialing() {
		return nil
	}
	// From an earlier date, Stripe would credit the items for time in which the subscription did not have them.
	earliest := s.lastBilledFrom()
	date := min(max(s.readAt, earliest), s.firstPeriodEnd())
	if previewed != nil {
		given := schema.Time(previewed.Unix())
		recent := given <= date && date <= given.Add(previewLife)
		usable := given >= earliest && (recent || s.testClock)
		if !usable {
			return httpjson.Invalid("proration_date", "is not that of a preview made in the last hour, and since the last change; preview again")
		}
		date = given
	}
	// A test clock has a time of its own, and stands still.
	if previewed != nil || !s.testClock {
		update.Set("proration_date", unix(date))
	}
	return nil
}

// lastBilledFrom returns when the newest period, or the newest change that was billed, began.
func (s *subscription) lastBilledFrom() schema.Time {
	from := s.PeriodStart
	for _, item := range s.Items {
		from = max(from, item.PeriodStart)
	}
	for _, invoice := range s.stored.Invoices {
		for _, line := range invoice.Lines {
			if line.Proration && invoice.State == schema.InvoicePaid {
				from = max(from, line.PeriodStart)
			}
		}
	}
	return from
}

// resumeIfPaid lets a change undo the subscription's cancellation, if the user pays for more or for a new period.
func (r *request) resumeIfPaid(ctx context.Context, s *subscription, next change, restarts bool) (change, error) {
	resuming := next
	resuming.resumes = true
	resuming.update = maps.Clone(next.update)
	if s.schedule == nil {
		maps.Copy(resuming.update, s.resumeParams())
	}
	var err error
	resuming.quote, err = r.quote(ctx, s, resuming.update, nil)
	// In classic mode, the first paid price after a free one also begins a new period.
	buysPeriod := slices.ContainsFunc(resuming.quote.lines, func(l schema.Line) bool {
		return !l.Proration && l.Amount > 0 && l.PeriodStart >= resuming.quote.date
	})
	pays := resuming.quote.immediate && (resuming.quote.difference() > 0 || buysPeriod)
	if pays || restarts {
		return resuming, err
	}
	return next, err
}

// canWait reports whether the change may wait for its payment as a pending update. One that is paid later
// brings only its items: a cancellation or a schedule would stay, and older charges are lost if it expires.
func (c change) canWait(s *subscription) bool {
	scheduled := s.schedule != nil && !s.schedule.idle()
	if c.resumes || scheduled || c.quote.immediate && c.quote.sweeps {
		return false
	}
	taxed := len(s.present().taxRates()) > 0
	unsupported := slices.ContainsFunc(c.edits, func(e edit) bool { return e.removes() || e.adds() && taxed })
	return !unsupported && !c.update.Has(usageParam+"[0][price_data][product]")
}

// quote asks Stripe what an update would bill. extra holds parameters of the preview itself.
func (r *request) quote(ctx context.Context, s *subscription, update, extra url.Values) (quote, error) {
	params := url.Values{"subscription": {s.ID}}
	maps.Copy(params, extra)
	for key, values := range update {
		name, _, _ := strings.Cut(key, "[")
		params["subscription_details["+name+"]"+key[len(name):]] = values
	}
	fetched, err := r.stripe.PreviewInvoice(ctx, params)
	if err != nil || fetched.JSON == nil {
		return quote{}, err
	}
	event, err := fetched.Decode()
	if err != nil {
		return quote{}, err
	}
	if event.Invoice == nil {
		return quote{}, fmt.Errorf("the preview from Stripe for %s is not a subscription's invoice", s.ID)
	}
	invoice := event.Invoice
	// Stripe does not document a preview's date, so its lines are asked too.
	renews := slices.ContainsFunc(invoice.Lines, func(l schema.Line) bool { return !l.Proration && l.PeriodStart >= s.firstPeriodEnd() })
	datedNow := invoice.Created < s.firstPeriodEnd() && invoice.Created != s.CancelAt
	q := quote{
		immediate: datedNow && !renews,
		total:     gjson.GetBytes(fetched.JSON, "total").Int(),
		amountDue: invoice.AmountDue,
		date:      invoice.Created,
		lines:     invoice.Lines,
	}
	if update.Has("proration_date") {
		q.date = schema.Time(gjson.Parse(update.Get("proration_date")).Int())
	}
	// The decoded lines leave out one-off charges.
	q.sweeps = slices.ContainsFunc(gjson.GetBytes(fetched.JSON, "lines.data").Array(), func(line gjson.Result) bool {
		return line.Get("amount").Int() != 0 && line.Get("period.start").Int() < int64(q.date)
	})
	return q, nil
}
