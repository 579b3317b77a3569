package policy

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/pawl/pawl/internal/billing/rules"
)

// The numbers of a plans file are not left to YAML, which takes 0100 for 64 and 10.000 for 10. Whatever
// people could mean in two ways is refused. Each parser's error completes a sentence that names the value.

// maxTrialDays is the longest trial that Stripe allows.
const maxTrialDays = 730

// maxPercent is above 100, since overage lets use pass a limit.
const maxPercent = 1000

var (
	plainNumber   = regexp.MustCompile(`^\+?(\d+(_\d+)*(\.\d*)?|\.\d+)(e[+-]?\d{1,2})?$`)
	negative      = regexp.MustCompile(`^[-−–] ?[\d.]`)
	leadingZero   = regexp.MustCompile(`^\+?0[\d_]`)
	groupedByDot  = regexp.MustCompile(`^\+?[1-9]\d{0,2}\.\d{3}$`)
	afterComma    = regexp.MustCompile(`^\d[\d.]*$`)
	oneTimeLength = regexp.MustCompile(`^([1-9]\d{0,4}) *(d|days?|h|hours?)$`)
)

// ParseLimit reads a limit as people write it.
func ParseLimit(text string) (float64, error) {
	switch {
	case text == "unlimited":
		return rules.Unlimited, nil
	case negative.MatchString(text):
		return 0, fmt.Errorf("is %s, but cannot be negative; for no limit, write unlimited", text)
	case !plainNumber.MatchString(text):
		return 0, errors.New("must be a plain number, such as 10000, or unlimited")
	case leadingZero.MatchString(text):
		return 0, fmt.Errorf("is %s, which could be decimal or octal; leave out the leading zero", text)
	case groupedByDot.MatchString(text):
		return 0, fmt.Errorf("is %s, whose dot could mark thousands or a fraction; write %s or %[1]s0", text, strings.Replace(text, ".", "", 1))
	}
	limit, err := strconv.ParseFloat(strings.ReplaceAll(text, "_", ""), 64)
	if err != nil || limit > rules.Unlimited {
		return 0, fmt.Errorf("is over %d; for no limit, write unlimited", rules.Unlimited)
	}
	return limit, nil
}

func parseTrialDays(text string) (int, error) {
	days, err := strconv.Atoi(text)
	inRange := err == nil && 0 <= days && days <= maxTrialDays
	if !inRange || leadingZero.MatchString(text) {
		return 0, fmt.Errorf("must be a whole number from 0 to %d, with no leading zero", maxTrialDays)
	}
	return days, nil
}

func parsePercent(text string) (int32, error) {
	percent, err := strconv.ParseInt(strings.TrimRight(text, " %"), 10, 32)
	inRange := err == nil && 1 <= percent && percent <= maxPercent
	if !inRange || leadingZero.MatchString(text) {
		return 0, fmt.Errorf("must be a whole percentage from 1 to %d, such as 80", maxPercent)
	}
	return int32(percent), nil
}

func parseOneTime(text string) (time.Duration, error) {
	if text == "forever" {
		return rules.Forever, nil
	}
	parts := oneTimeLength.FindStringSubmatch(text)
	if parts == nil {
		return 0, errors.New("must be forever, or a number of days or hours such as 30d or 48h")
	}
	hours, _ := strconv.Atoi(parts[1]) // The pattern lets only a few digits through.
	if parts[2][0] == 'd' {
		hours *= 24
	}
	return time.Duration(hours) * time.Hour, nil
}

// checkCommas refuses a mapping such as {messages: 10,000}, in which YAML ends the entry at the comma.
func checkCommas(mapping *yaml.Node) error {
	for i := 2; i < len(mapping.Content); i += 2 {
		key := mapping.Content[i]
		before := mapping.Content[i-1]
		stray := afterComma.MatchString(key.Value) && mapping.Content[i+1].Tag == "!!null"
		if stray && plainNumber.MatchString(before.Value) {
			return fmt.Errorf("line %d: %s,%s has a comma; write a plain number, such as 10000 or 1.5", key.Line, before.Value, key.Value)
		}
	}
	return nil
}
