package schema_test

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"github.com/pawl/pawl/schema"
)

func TestALongerItemGetsItsOwnPeriodBeforeBasil(t *testing.T) {
	unix := func(date string) int64 {
		day, err := time.Parse(time.DateOnly, date)
		if err != nil {
			return 0
		}
		return day.Unix()
	}
	const year, quarter = `"interval":"year"`, `"interval":"month","interval_count":3`
	// The subscription shows the period of its monthly item, from start to end.
	for name, test := range map[string]struct{ recurring, anchor, trialEnd, start, end, want string }{
		"in the first year":            {year, "2026-03-10", "", "2026-07-10", "2026-08-10", "2027-03-10"},
		"in the last month of a year":  {year, "2026-03-10", "", "2027-02-10", "2027-03-10", "2027-03-10"},
		"in the first month of a year": {year, "2026-03-10", "", "2027-03-10", "2027-04-10", "2028-03-10"},
		"from a leap day":              {year, "2028-02-29", "", "2028-03-29", "2028-04-29", "2029-02-28"},
		"a quarter from the 31st":      {quarter, "2026-01-31", "", "2026-02-28", "2026-03-31", "2026-04-30"},
		"on trial":                     {year, "2026-03-01", "2026-03-15", "2026-03-01", "2026-03-15", "2026-03-15"},
		"with no anchor":               {year, "", "", "2026-07-10", "2026-08-10", "2026-08-10"},
	} {
		e, err := schema.DecodeStripeEvent(fmt.Appendf(nil, `{"id":"evt_1","type":"customer.subscription.updated","created":1,"data":{"object":{
			"id":"sub_1","object":"subscription","status":"active","billing_cycle_anchor":%d,"trial_end":%d,"current_period_start":%d,"current_period_end":%d,
			"items":{"data":[{"price":{"id":"price_long","recurring":{%s}}},{"price":{"id":"price_month","recurring":{"interval":"month"}}}]}}}}`,
			unix(test.anchor), unix(test.trialEnd), unix(test.start), unix(test.end), test.recurring))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		for i, want := range []string{test.want, test.end} {
			if got := cmp.Or(e.Subscription.Items[i].PeriodEnd, e.Subscription.PeriodEnd); int64(got) != unix(want) {
				t.Errorf("%s: item %d ends at %s, want %s", name, i, got, want)
			}
		}
	}
}
