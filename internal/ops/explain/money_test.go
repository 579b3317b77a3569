package explain

import "testing"

func TestAmountsFollowTheirCurrency(t *testing.T) {
	for _, c := range []struct {
		amount         int64
		currency, want string
	}{
		{2000, "usd", "20.00 USD"}, {5, "eur", "0.05 EUR"}, {-123456789, "gbp", "-1,234,567.89 GBP"},
		{2000, "jpy", "2,000 JPY"}, {5120, "kwd", "5.120 KWD"}, {500, "isk", "5.00 ISK"},
		{2000, "", "2,000 in the currency's smallest unit"},
	} {
		if got := Money(c.amount, c.currency); got != c.want {
			t.Errorf("%d %s is %q, want %q", c.amount, c.currency, got, c.want)
		}
	}
}
