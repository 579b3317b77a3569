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
	switch strings.ToUpper(currency) {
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
	return grouped.Sprintf("%.*f %s", decimals(currency), Units(amount, currency), strings.ToUpper(currency))
}

// Units returns an amount in whole units of its currency, such as dollars.
func Units(amount int64, currency string) float64 {
	return float64(amount) / math.Pow10(decimals(currency))
}

// Count writes 2000 as "2,000".
func Count(n int64) string { return grouped.Sprint(n) }

// grouped puts commas between thousands.
var grouped = message.NewPrinter(language.English)
