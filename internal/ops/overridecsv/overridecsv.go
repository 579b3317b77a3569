// Package overridecsv reads an operator's protections, links and grants from a CSV file, as
// people and spreadsheets save it. What could mean two things is an error that
// names the row, never a guess.
package overridecsv

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/schema"
)

// maxFaults is how many bad rows an error lists.
const maxFaults = 20

// A File is what a CSV file asks for.
type File struct {
	// Overrides has one for each id, in the file's order.
	Overrides []store.Override
	// Ignored holds the headings of the columns that were not read.
	Ignored []string
}

// Defaults fill in what a file of protections leaves out.
type Defaults struct {
	// If Start is nil, the file must have that column, and an empty cell is no start.
	Start *schema.Time
	Days  int
	// Without an Order, the file's own dates must show it.
	Order DateOrder
}

// Protections reads the columns subscription_id, started_at and days.
func Protections(file io.Reader, defaults Defaults) (File, error) {
	t, err := readTable(file, []column{subscriptionColumn}, startColumn, daysColumn)
	if err != nil {
		return File{}, err
	}
	if !t.has(startColumn) && defaults.Start == nil {
		return File{}, fmt.Errorf("row %d: the header has no column %s; add it, or give --started-at", t.headerRow, startColumn)
	}
	if defaults.Order == "" {
		if defaults.Order, err = t.dateOrder(startColumn); err != nil {
			return File{}, err
		}
	}
	return t.overrides(func(r row) (_ store.Override, err error) {
		protection := rules.Protection{Start: *cmp.Or(defaults.Start, new(schema.Time)), Days: defaults.Days}
		if text := t.cell(r, startColumn); text != "" {
			if protection.Start, err = ParseStart(text, defaults.Order); err != nil {
				return store.Override{}, badCell(startColumn, text, err)
			}
		}
		if text := t.cell(r, daysColumn); text != "" {
			if protection.Days, err = ParseDays(text); err != nil {
				return store.Override{}, badCell(daysColumn, text, err)
			}
		}
		return store.Override{Protect: &protection}, nil
	})
}

// LiftedProtections reads the column subscription_id alone.
func LiftedProtections(file io.Reader) (File, error) {
	t, err := readTable(file, []column{subscriptionColumn})
	if err != nil {
		return File{}, err
	}
	return t.overrides(func(row) (store.Override, error) { return store.Override{Unprotect: true}, nil })
}

// Links reads the column user_id, with one or more of customer_id, subscription_id and checkout_session_id.
func Links(file io.Reader) (File, error) {
	t, err := readTable(file, []column{customerColumn, subscriptionColumn, purchaseColumn}, userColumn)
	if err != nil {
		return File{}, err
	}
	if !t.has(userColumn) {
		return File{}, fmt.Errorf("row %d: the header has no column %s", t.headerRow, userColumn)
	}
	return t.overrides(func(r row) (store.Override, error) {
		user, err := t.user(r)
		return store.Override{Link: user}, err
	})
}

// user returns a row's user id, unless it is missing or shows the marks of a program that took it for a number.
func (t *table) user(r row) (string, error) {
	user := t.cell(r, userColumn)
	// "None" is a value in other columns, where it says that there is no date.
	if strings.EqualFold(user, "none") {
		user = ""
	}
	err := schema.CheckID(user)
	if mangledPattern.MatchString(user) {
		err = errors.New("is what a spreadsheet made of the id; format the column as text and fill it in again")
	}
	return user, badCell(userColumn, user, err)
}

// LiftedLinks reads the Stripe ids alone.
func LiftedLinks(file io.Reader) (File, error) {
	t, err := readTable(file, []column{customerColumn, subscriptionColumn, purchaseColumn})
	if err != nil {
		return File{}, err
	}
	return t.overrides(func(row) (store.Override, error) { return store.Override{Unlink: true}, nil })
}

var (
	stripeIDPattern = regexp.MustCompile(`^(sub|cus|cs)_[\w-]{1,251}$`)
	// A number that was rounded (1.2E+11), given decimals (1007.0) or grouped (1,007); or a formula, working or failed.
	mangledPattern = regexp.MustCompile(`^\d([.,]\d+)?[Ee]\+\d+$|^\d+[.,]00?$|^[1-9]\d{0,2}([,.'’\pZ]\d{3})+([.,]00?)?$|^=|^#[A-Z/0]+[!?]$|^#N/A$`)
	daysPattern    = regexp.MustCompile(`^(?i)` + wholeNumber + `( ?d| days?)?$`)
)

// wholeNumber leaves out 1.000, which is one or a thousand.
const wholeNumber = `(\d+)(?:[.,]00?)?`

// About returns the override for the subscription or, if it is no protection, the customer or purchase
// with this id. The error completes a sentence that begins with the id.
func About(id string, a store.Override) (store.Override, error) {
	switch valid, protects := stripeIDPattern.MatchString(id), a.Protect != nil || a.Unprotect; {
	case valid && strings.HasPrefix(id, "sub_"):
		a.Subscription = id
	case protects:
		return a, errors.New("is not a subscription's id (sub_…)")
	case valid && strings.HasPrefix(id, "cs_"):
		a.Purchase = id
	case valid:
		a.Customer = id
	default:
		return a, errors.New("is not a customer's, a subscription's or a purchase's id (cus_…, sub_… or cs_…)")
	}
	return a, nil
}

// ParseDays reads a protection's length. The error completes a sentence that begins with the value.
func ParseDays(text string) (int, error) {
	if parts := daysPattern.FindStringSubmatch(text); parts != nil {
		if days, err := strconv.Atoi(parts[1]); err == nil && days >= 1 && days <= rules.MaxProtectionDays {
			return days, nil
		}
	}
	return 0, fmt.Errorf("must be a whole number from 1 to %d, in digits alone", rules.MaxProtectionDays)
}

func badCell(c column, text string, err error) error {
	switch {
	case err == nil:
		return nil
	case text == "":
		return fmt.Errorf("%s %w", c, err)
	}
	return fmt.Errorf("%s %.60q %w", c, text, err)
}

// dateOrder returns the order that a column's dates show, if any does.
func (t *table) dateOrder(c column) (order DateOrder, err error) {
	var shownIn row
	for _, r := range t.rows {
		switch shown := orderShownBy(t.cell(r, c)); {
		case order == "":
			order, shownIn = shown, r
		case shown != "" && shown != order:
			return "", fmt.Errorf("row %d: %s %.60q has day and month in another order than %.60q in row %d; write them alike",
				r.number, c, t.cell(r, c), t.cell(shownIn, c), shownIn.number)
		}
	}
	return order, nil
}

// overrides gives what read makes of each row to each Stripe id in that row.
func (t *table) overrides(read func(row) (store.Override, error)) (File, error) {
	return t.collect(func(r row) (all []store.Override, _ error) {
		what, err := read(r)
		if err != nil {
			return nil, err
		}
		for _, c := range []column{customerColumn, subscriptionColumn, purchaseColumn, idColumn} {
			if id := t.cell(r, c); id != "" {
				about, err := About(id, what)
				if err != nil {
					return nil, badCell(c, id, err)
				}
				all = append(all, about)
			}
		}
		if len(all) == 0 {
			return nil, errors.New("the Stripe id is missing")
		}
		return all, nil
	})
}

// collect reads every row. An override that comes twice counts once, and two that disagree are an error.
func (t *table) collect(read func(row) ([]store.Override, error)) (File, error) {
	file := File{Ignored: t.ignored()}
	type mention struct{ row, position int }
	seen := map[string]mention{}
	add := func(r row) error {
		overrides, err := read(r)
		for _, o := range overrides {
			name := cmp.Or(o.Subscription, o.Customer, o.Purchase, fmt.Sprintf("the grant %q of %q", o.GrantKey, o.User))
			if first, repeated := seen[name]; !repeated {
				seen[name], file.Overrides = mention{r.number, len(file.Overrides)}, append(file.Overrides, o)
			} else if !reflect.DeepEqual(o, file.Overrides[first.position]) {
				return fmt.Errorf("%s is also in row %d, with other values; keep one of them", name, first.row)
			}
		}
		return err
	}

	var faults []error
	for _, r := range t.rows {
		if err := add(r); err != nil {
			faults = append(faults, fmt.Errorf("row %d: %w", r.number, err))
		}
	}
	switch {
	case len(t.rows) == 0:
		return File{}, fmt.Errorf("it has no rows below the header in row %d", t.headerRow)
	case len(faults) > maxFaults:
		return File{}, fmt.Errorf("%w\nand %d more rows", errors.Join(faults[:maxFaults]...), len(faults)-maxFaults)
	case len(faults) > 0:
		return File{}, errors.Join(faults...)
	}
	return file, nil
}
