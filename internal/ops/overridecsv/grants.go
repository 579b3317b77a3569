package overridecsv

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/billing/store"
	"github.com/pawl/pawl/schema"
)

// GrantText is a manual grant as an operator writes it, in flags or in a row.
type GrantText struct {
	Plan, Until, Key, Quantity, Note string
	Own                              OwnText
	Order                            DateOrder
	// Lift asks to remove the grant that has Key or, without that, the key that it would be given.
	Lift bool
}

var quantityPattern = regexp.MustCompile(`^` + wholeNumber + `$`)

// For returns the override that gives the user this grant. An error begins with the name of the field at fault.
func (g GrantText) For(user string, catalog rules.Catalog) (store.Override, error) {
	override := store.Override{User: user, GrantKey: cmp.Or(g.Key, g.Plan)}
	own, err := g.Own.parse()
	if err != nil {
		return override, err
	}
	if own != nil {
		override.GrantKey = cmp.Or(g.Key, own.Subject())
	}
	if !g.Lift {
		grant, err := g.parse(own, catalog)
		if err != nil {
			return override, err
		}
		override.Grant = &grant
	}
	return override, badCell(keyColumn, override.GrantKey, schema.CheckID(override.GrantKey))
}

func (g GrantText) parse(own *rules.OwnTerms, catalog rules.Catalog) (grant rules.ManualGrant, err error) {
	grant = rules.ManualGrant{Plan: g.Plan, Note: g.Note, Own: own}
	if grant.Until, err = parseEnd(g.Until, g.Order); err != nil {
		return grant, badCell(untilColumn, g.Until, err)
	}
	digits := quantityPattern.FindStringSubmatch(cmp.Or(g.Quantity, "1"))
	if digits == nil {
		return grant, badCell(quantityColumn, g.Quantity, errors.New("must be a whole number, in digits alone"))
	}
	grant.Quantity, _ = strconv.ParseInt(digits[1], 10, 64) // Too many digits give the greatest number, which Check refuses.
	return grant, grant.Check(catalog)
}

func parseEnd(text string, order DateOrder) (schema.Time, error) {
	switch {
	case text == "":
		// A gap in a file must not give a plan away for good.
		return 0, errors.New("is missing; give a date, or never")
	case slices.Contains([]string{"never", "forever", "infinity"}, strings.ToLower(text)):
		return rules.NoEnd, nil
	}
	end, err := ParseStart(text, order)
	if err == nil && end == 0 {
		err = errors.New("could mean no end or no value; give a date, or never")
	}
	return min(end, rules.NoEnd), err
}

// Grants reads the columns user_id, plan, until, key, quantity and note. The defaults fill the empty cells.
func Grants(file io.Reader, defaults GrantText, catalog rules.Catalog) (File, error) {
	columns := []column{planColumn, keyColumn}
	if !defaults.Lift {
		columns = append(columns, untilColumn, quantityColumn, noteColumn)
	}
	t, err := readTable(file, []column{userColumn}, columns...)
	if err != nil {
		return File{}, err
	}
	// A column called id is not taken for the user's: nothing would show that it held the row's own number.
	if !t.has(userColumn) {
		return File{}, fmt.Errorf("row %d: the header has no column %s", t.headerRow, userColumn)
	}
	keyed := defaults.Key != "" || t.has(keyColumn)
	named := defaults.Plan != "" || defaults.Own != OwnText{}
	for _, needed := range []struct {
		column column
		given  bool
	}{
		{planColumn, named || defaults.Lift && keyed},
		{untilColumn, defaults.Until != "" || defaults.Lift},
	} {
		if !needed.given && !t.has(needed.column) {
			return File{}, fmt.Errorf("row %d: the header has no column %s; add it, or give --%[2]s", t.headerRow, needed.column)
		}
	}
	if defaults.Order == "" {
		if defaults.Order, err = t.dateOrder(untilColumn); err != nil {
			return File{}, err
		}
	}
	return t.collect(func(r row) ([]store.Override, error) {
		user, err := t.user(r)
		if err != nil {
			return nil, err
		}
		g := defaults
		g.Plan, g.Until, g.Key = cmp.Or(t.cell(r, planColumn), g.Plan), cmp.Or(t.cell(r, untilColumn), g.Until), cmp.Or(t.cell(r, keyColumn), g.Key)
		g.Quantity, g.Note = cmp.Or(t.cell(r, quantityColumn), g.Quantity), cmp.Or(t.cell(r, noteColumn), g.Note)
		override, err := g.For(user, catalog)
		if err != nil {
			return nil, err
		}
		return []store.Override{override}, nil
	})
}
