package subscriptions

import (
	"context"
	"fmt"
	"maps"
	"net/url"
	"strconv"

	"github.com/pawl/pawl/schema"
)

const usageParam = "add_invoice_items"

// billUsage charges for what a meter has recorded in this period, if the change takes the meter away and Stripe would
// forget that. It does in classic mode, and in flexible mode without prorations. The charge is part of the same update.
func (r *itemRequest) billUsage(ctx context.Context, s *subscription, next change) (change, error) {
	var meters []schema.Item
	for _, e := range next.edits {
		if !e.adds() && e.from.Metered() {
			meters = append(meters, e.from)
		}
	}
	stripeBills := next.endsAll || s.flexible && r.Bill != BillNone
	if len(meters) == 0 || stripeBills {
		return next, nil
	}
	unchanged, err := r.quote(ctx, s, nil, nil)
	if err != nil {
		return next, err
	}
	inUpdate := url.Values{}
	inPreview := url.Values{}
	n := 0
	for _, meter := range meters {
		lost := unchanged.billedFor(meter) - next.quote.billedFor(meter)
		if lost <= 0 {
			continue
		}
		charge := s.itemTerms[meter.ID].only("tax_rates")
		charge["[price_data][currency]"] = s.Currency
		charge["[price_data][product]"] = meter.Product
		charge["[price_data][unit_amount]"] = strconv.FormatInt(lost, 10)
		if behavior := s.taxBehaviors[meter.ID]; behavior != "" {
			charge["[price_data][tax_behavior]"] = behavior
		}
		charge.encode(inUpdate, fmt.Sprintf("%s[%d]", usageParam, n))
		charge.encode(inPreview, fmt.Sprintf("invoice_items[%d]", n))
		n++
	}
	if n == 0 {
		return next, nil
	}
	next.quote, err = r.quote(ctx, s, next.update, inPreview)
	maps.Copy(next.update, inUpdate)
	return next, err
}

func (q quote) billedFor(meter schema.Item) (sum int64) {
	for _, line := range q.lines {
		if line.Price == meter.Price {
			sum += line.Amount
		}
	}
	return sum
}
