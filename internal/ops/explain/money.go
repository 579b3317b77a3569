package explain

import (
	"math"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// decimals returns how many digits of a Stripe amount follow the decimal point. It differs
// from ISO 4217 for ISK and UGX, which have no minor unit and which Stripe still counts in hundredths.
func decimals(currency string) int {
	switch currency {
	case "BIF", "CLP", "DJF", "GNF", "JPY", "KMF", "KRW", "MGA", "PYG", "RWF", "VND", "VUV", "XAF", "XOF", "XPF":
		return 0
	case "BHD", "JOD", "KWD", "OMR", "TND":
		return 3
	}
	return 2
}

// Money writes 2000 usd as "20.00 USD", and 2000 jpy as "2,000 JPY".
func Money(amount int64, currency string) string {
	if currency == "" {
		return grouped.Sprintf("%d in the currency's smallest unit", amount)
	}
	currency = strings.ToUpper(currency)
	digits := decimals(currency)
	return grouped.Sprintf("%.*f %s", digits, float64(amount)/math.Pow10(digits), currency)
}

// grouped puts commas between thousands.
var grouped = message.NewPrinter(language.English)
