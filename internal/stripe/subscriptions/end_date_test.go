package subscriptions

import (
	"testing"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/schema"
)

// Stripe moves a period's end to an earlier cancel_at. The simulator does not.
func TestAnEndDateThatShortensThePeriodIsTheMerchants(t *testing.T) {
	billed := schema.Item{Price: "price_pro", PeriodStart: 1000, PeriodEnd: 2000}
	stored := &store.Derived{}
	stored.Invoices = map[string]*rules.Invoice{"in_1": {Bill: rules.Bill{Lines: []schema.Line{{Item: billed, Amount: 2000}}}}}
	for cancelAt, want := range map[schema.Time]bool{1500: true, 2000: false} {
		held := billed
		held.PeriodEnd = cancelAt
		shown := &schema.Subscription{Items: []schema.Item{held}, PeriodEnd: cancelAt, CancelAt: cancelAt}
		s := subscription{Subscription: shown, stored: stored, flexible: true, canceledAt: 1200}
		if got := s.hasTerm(); got != want {
			t.Errorf("cancel_at %d is the merchant's: got %t, want %t", cancelAt, got, want)
		}
	}
}
