package policy

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/schema"
)

var (
	commonKeys = []string{"prices", "hidden_prices", "features", "limits", "per_unit", "one_time", "title", "trial_days"}
	planKeys   = slices.Concat(commonKeys, []string{"seats_follow_members", "overage"})
	addOnKeys  = slices.Concat(commonKeys, []string{"plans"})
)

// An entry is a plan or an add-on, with the places in the file that an error about it names.
type entry struct {
	rules.Plan
	line int
	// lines holds the line of each key.
	lines map[string]int
}

func (e *entry) String() string {
	if e.AddOn {
		return "add-on " + e.Name
	}
	return "plan " + e.Name
}

func parseEntry(name string, addOn bool, node *yaml.Node) (*entry, error) {
	// Nothing is left nil, so that the plan equals the one that is read back from the database.
	e := &entry{line: node.Line, lines: map[string]int{}, Plan: rules.Plan{
		Name:         name,
		AddOn:        addOn,
		Prices:       []string{},
		HiddenPrices: []string{},
		Features:     []string{},
		Limits:       map[string]float64{},
		PerUnit:      map[string]float64{},
		SoldWith:     []string{},
		Overage:      map[string]rules.Overage{},
	}}
	return e, eachKeyword(node, e.String(), e.parseKey)
}

func (e *entry) parseKey(key string, value *yaml.Node) (err error) {
	what := e.String()
	keys := planKeys
	if e.AddOn {
		keys = addOnKeys
	}
	if !slices.Contains(keys, key) {
		return fmt.Errorf("line %d: unknown key %q in %s; it takes %s", value.Line, key, what, strings.Join(keys, ", "))
	}
	e.lines[key] = value.Line

	switch key {
	case "prices":
		e.Prices, err = names(value, "a price of "+what)
		return err
	case "hidden_prices":
		e.HiddenPrices, err = names(value, "a hidden price of "+what)
		return err
	case "features":
		e.Features, err = names(value, "a feature of "+what)
		return err
	case "plans":
		e.SoldWith, err = names(value, "a plan of "+what)
		return err
	case "seats_follow_members":
		e.SeatsFollowMembers, err = parseBool(value, key+" of "+what)
		return err
	case "limits":
		return parseLimits(value, what, e.Limits)
	case "per_unit":
		return parseLimits(value, what, e.PerUnit)
	case "overage":
		return eachEntry(value, "the overage of "+what, e.parseOverage)
	case "one_time":
		e.OneTime, err = parseOneTime(scalar(value))
	case "title":
		e.Title, err = parseTitle(value)
	case "trial_days":
		e.TrialDays, err = parseTrialDays(scalar(value))
	}
	if err != nil {
		return fmt.Errorf("line %d: %s of %s %w", value.Line, key, what, err)
	}
	return nil
}

func (e *entry) parseOverage(limit string, node *yaml.Node) error {
	what := fmt.Sprintf("the overage of %s in %s", limit, e)
	var overage rules.Overage
	err := eachKeyword(node, what, func(key string, value *yaml.Node) (err error) {
		switch key {
		case "price":
			overage.Price, err = onePrice(value, "the price of "+what)
			return err
		case "max":
			overage.Max, err = ParseLimit(scalar(value))
			if err != nil {
				return fmt.Errorf("line %d: max of %s %w", value.Line, what, err)
			}
			return nil
		}
		return fmt.Errorf("line %d: unknown key %q in %s; it takes price and max", value.Line, key, what)
	})
	if err != nil {
		return err
	}
	if overage.Price == "" || overage.Max == 0 {
		return fmt.Errorf("line %d: %s needs a price, and a max that is above 0 or unlimited", node.Line, what)
	}
	for other, known := range e.Overage {
		if known.Price == overage.Price {
			return fmt.Errorf("line %d: %s has the same price as that of %s; each limit needs a meter of its own", node.Line, what, other)
		}
	}
	e.Overage[limit] = overage
	return nil
}

func onePrice(node *yaml.Node, what string) (string, error) {
	list, err := names(node, what)
	if err != nil {
		return "", err
	}
	if len(list) != 1 || strings.HasPrefix(list[0], "prod_") {
		return "", fmt.Errorf("line %d: %s must be one price id or lookup key", node.Line, what)
	}
	return list[0], nil
}

func parseTitle(node *yaml.Node) (title string, err error) {
	err = node.Decode(&title)
	if err == nil && title != "" {
		err = schema.CheckID(title)
	}
	if err != nil {
		return "", errors.New("must be a text of at most 255 bytes")
	}
	return title, nil
}

func parseLimits(node *yaml.Node, owner string, into map[string]float64) error {
	return eachEntry(node, "the limits of "+owner, func(name string, value *yaml.Node) error {
		limit, err := ParseLimit(scalar(value))
		if err != nil {
			return fmt.Errorf("line %d: limit %s of %s %w", value.Line, name, owner, err)
		}
		into[name] = limit
		return nil
	})
}
