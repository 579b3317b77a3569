package overridecsv

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/pawl/pawl/schema"
)

// A DateOrder says how to read a date such as 01/02/2026. The zero value does not say.
type DateOrder string

// The orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

var (
	errNotADate  = errors.New("is not a date from 1970 on; write it as 2026-10-01 or 2026-10-01T09:30:00Z")
	errAmbiguous = errors.New("can be read in more than one way; give --date-order dmy or mdy, or write it as 2026-10-01")
	errSerial    = errors.New("looks like a spreadsheet's day number; format the column as a date and save it again")
	errZone      = errors.New("has a zone by name, and names are ambiguous; use UTC or an offset such as +02:00")
)

var (
	unixPattern   = regexp.MustCompile(`^([1-9]\d{9})(\d{3}|\.\d+)?$`)
	serialPattern = regexp.MustCompile(`^\d{5}([.,]\d+)?$`)
	// The groups are the date, hours and minutes, seconds, AM or PM, an offset, and a zone's name.
	clockPattern   = regexp.MustCompile(`^(.+?)(?:T|,? AT |,? )(\d\d?:\d\d)(?:(:\d\d)(?:[.,]\d+)?)? ?([AP]M)? ?(?:(?:UTC|GMT)?([+-]\d\d(?::?\d\d)?))? ?([A-Z]*)$`)
	numericPattern = regexp.MustCompile(`^(\d\d?)([-/.]) ?(\d\d?)[-/.] ?(\d\d|\d{4})(?:$|[T, ])`)
	// Weekdays, the ends of ordinals, and punctuation.
	dateNoise = regexp.MustCompile(`^(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*|(\d)(?:ST|ND|RD|TH)\b|[-/.,]`)
)

var plainLayouts = []string{"2006 1 2", "20060102", "2 Jan 2006", "2 January 2006", "Jan 2 2006", "January 2 2006", "2006 Jan 2", "2 Jan 06"}

// ParseStart reads a protection's start. A time without an offset is in UTC, and
// "none" is no start. The error completes a sentence that begins with the value.
func ParseStart(text string, order DateOrder) (schema.Time, error) {
	text = strings.ToUpper(strings.Join(strings.Fields(text), " "))
	switch unix := unixPattern.FindStringSubmatch(text); {
	case text == "NONE":
		return 0, nil
	case unix != nil:
		seconds, err := strconv.ParseInt(unix[1], 10, 64)
		return schema.Time(seconds), err
	case serialPattern.MatchString(text):
		return 0, errSerial
	}

	date, clock, clockLayout, err := splitClock(text)
	if err != nil {
		return 0, err
	}
	layouts, err := dateLayouts(date, order)
	if err != nil {
		return 0, err
	}
	date = strings.Join(strings.Fields(dateNoise.ReplaceAllString(date, "$1 ")), " ")
	date = strings.Replace(date, "SEPT ", "SEP ", 1)
	for _, layout := range layouts {
		if t, err := time.Parse(layout+clockLayout, date+clock); err == nil && t.Unix() > 0 && schema.TimeOf(&t) <= schema.MaxTime {
			return schema.TimeOf(&t), nil
		}
	}
	return 0, errNotADate
}

// splitClock takes the time of day off a date, and returns it with its layout.
func splitClock(text string) (date, clock, layout string, err error) {
	parts := clockPattern.FindStringSubmatch(text)
	if parts == nil {
		return text, "", "", nil
	}
	half, offset, zone := parts[4], strings.ReplaceAll(parts[5], ":", ""), parts[6]
	if offset == "" && zone != "" && zone != "Z" && zone != "UTC" && zone != "GMT" {
		return "", "", "", errZone
	}
	if layout = " 15:04:05 -0700"; half != "" {
		layout = " 3:04:05PM -0700"
	}
	offset = (cmp.Or(offset, "+00") + "00")[:len("+0000")]
	return parts[1], " " + parts[2] + cmp.Or(parts[3], ":00") + half + " " + offset, layout, nil
}

func dateLayouts(date string, order DateOrder) ([]string, error) {
	parts := numericPattern.FindStringSubmatch(date)
	if parts == nil {
		return plainLayouts, nil
	}
	year := "2006"
	if len(parts[4]) == 2 {
		year = "06"
	}
	if year == "2006" && strings.TrimLeft(parts[1], "0") == strings.TrimLeft(parts[3], "0") {
		order = DayFirst // Either gives the same.
	}
	switch cmp.Or(order, orderShownBy(date)) {
	case DayFirst:
		return []string{"2 1 " + year}, nil
	case MonthFirst:
		return []string{"1 2 " + year}, nil
	}
	return nil, errAmbiguous
}

// orderShownBy returns the one order in which a date can be read, if there is just one.
func orderShownBy(text string) DateOrder {
	parts := numericPattern.FindStringSubmatch(text)
	if parts == nil {
		return ""
	}
	first, _ := strconv.Atoi(parts[1]) // The pattern lets only digits through.
	second, _ := strconv.Atoi(parts[3])
	switch {
	case len(parts[4]) == 2: // In 26/10/01, the year may come first.
		return ""
	case second > 12:
		return MonthFirst
	case first > 12, parts[2] == ".": // Where dates have dots, the day comes first.
		return DayFirst
	}
	return ""
}
