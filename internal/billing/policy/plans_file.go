package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/pawl/pawl/internal/billing/rules"
)

const (
	maxPlansFileBytes = 1 << 20
	maxAlerts         = 20
)

var indentedWithTab = regexp.MustCompile(`(?m)^ *\t`)

// unclosedBracket matches the library's message for a { or [ that is not closed.
var unclosedBracket = regexp.MustCompile(`^yaml: line (\d+): (did not find expected ',' or '[]}]')$`)

// withTrueLine corrects that message, which counts lines from 0 and so blames the line above.
func withTrueLine(err error) error {
	match := unclosedBracket.FindStringSubmatch(err.Error())
	if match == nil {
		return err
	}
	line, _ := strconv.Atoi(match[1])
	return fmt.Errorf("line %d: %s", line+1, match[2])
}

// ReadPlans reads a plans file. Its errors name the file, the line and the cause.
func ReadPlans(path string) (rules.Catalog, error) {
	file, err := os.Open(path)
	if err != nil {
		return rules.Catalog{}, err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, maxPlansFileBytes+1))
	if err != nil {
		return rules.Catalog{}, err
	}
	if len(text) > maxPlansFileBytes {
		return rules.Catalog{}, fmt.Errorf("%s: the file is over 1 MiB", path)
	}
	catalog, err := ParsePlans(text)
	if err != nil {
		return rules.Catalog{}, fmt.Errorf("%s: %w", path, err)
	}
	return catalog, nil
}

// ParsePlans reads the text of a plans file.
func ParsePlans(text []byte) (rules.Catalog, error) {
	// Text that is copied from a web page has no-break spaces, which YAML would make part of a name.
	if utf8.Valid(text) {
		text = bytes.ReplaceAll(text, []byte("\u00A0"), []byte(" "))
	}
	// The file is walked as nodes because the order of its plans matters.
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&document); err != nil && !errors.Is(err, io.EOF) {
		err = withTrueLine(err)
		if bytes.HasPrefix(text, []byte("```")) { // The library's message names neither the line nor the cause.
			err = errors.New("line 1: ``` is Markdown, not YAML; remove it, and the one at the end")
		}
		if indentedWithTab.Match(text) { // The library's message does not say so.
			err = fmt.Errorf("%w; indent with spaces, since YAML does not allow tabs", err)
		}
		return rules.Catalog{}, err
	}
	// A second document that does not parse would otherwise be dropped with its plans.
	err := decoder.Decode(&second)
	if err != nil && !errors.Is(err, io.EOF) {
		return rules.Catalog{}, withTrueLine(err)
	}
	if err == nil && second.Content[0].Tag != "!!null" {
		return rules.Catalog{}, fmt.Errorf("line %d: a second document begins; put all plans in one", second.Line)
	}

	var catalog rules.Catalog
	for _, root := range document.Content {
		if err := parseCatalog(root, &catalog); err != nil {
			return rules.Catalog{}, err
		}
	}
	if len(catalog.Plans) == 0 {
		return rules.Catalog{}, errors.New("it lists no plans; write them as `plans: {pro: {prices: [price_1]}}`")
	}
	return catalog, nil
}

func parseCatalog(root *yaml.Node, catalog *rules.Catalog) error {
	// These two refer to the plans, which may stand further down.
	defaultLine := 0
	resets := &yaml.Node{Tag: "!!null"}
	var entries []*entry
	catalog.Alerts = []int32{}
	err := eachKeyword(root, "the file", func(key string, value *yaml.Node) (err error) {
		switch key {
		case "default_plan":
			defaultLine = value.Line
			return value.Decode(&catalog.Default)
		case "other_prices":
			choice, err := oneOf(value, "other_prices", "access", "ignore")
			catalog.IgnoreOtherPrices = choice == "ignore"
			return err
		case "plans", "add_ons":
			return eachEntry(value, key, func(name string, value *yaml.Node) error {
				e, err := parseEntry(name, key == "add_ons", value)
				entries = append(entries, e)
				return err
			})
		case "resets":
			resets = value
			return nil
		case "alerts":
			catalog.Alerts, err = parseAlerts(value)
			return err
		case "owner_takes_seat":
			takes, err := parseBool(value, key)
			catalog.OwnerTakesNoSeat = !takes
			return err
		}
		return fmt.Errorf("line %d: unknown key %q; the file takes default_plan, other_prices, plans, add_ons, resets, alerts and owner_takes_seat", value.Line, key)
	})
	if err != nil {
		return err
	}
	if err := checkEntries(entries); err != nil {
		return err
	}
	for _, e := range entries {
		if e.AddOn {
			catalog.AddOns = append(catalog.AddOns, e.Plan)
		} else {
			catalog.Plans = append(catalog.Plans, e.Plan)
		}
	}
	_, listed := catalog.Plan(catalog.Default)
	if catalog.Default != "" && !listed {
		return fmt.Errorf("line %d: default_plan is %q, but there is no such plan", defaultLine, catalog.Default)
	}
	return parseResets(resets, catalog)
}

func parseResets(node *yaml.Node, catalog *rules.Catalog) error {
	catalog.Resets = map[string]rules.Reset{}
	plans := slices.Concat(catalog.Plans, catalog.AddOns)
	return eachEntry(node, "resets", func(limit string, value *yaml.Node) (err error) {
		hasLimit := func(p rules.Plan) bool {
			_, ok := p.LimitsFor(1)[limit]
			return ok
		}
		if !slices.ContainsFunc(plans, hasLimit) {
			return fmt.Errorf("line %d: resets names %q, but no plan or add-on has that limit", value.Line, limit)
		}
		catalog.Resets[limit], err = oneOf(value, "the reset of "+limit, rules.ResetDay, rules.ResetMonth)
		return err
	})
}

func parseAlerts(node *yaml.Node) ([]int32, error) {
	list, err := names(node, "an alert")
	if err != nil {
		return nil, fmt.Errorf("line %d: alerts must be a list of percentages, as in [80, 100]", node.Line)
	}
	if len(list) > maxAlerts {
		return nil, fmt.Errorf("line %d: there can be at most %d alerts", node.Line, maxAlerts)
	}
	levels := make([]int32, len(list))
	for i, text := range list {
		levels[i], err = parsePercent(text)
		if err != nil {
			return nil, fmt.Errorf("line %d: the alert %q %w", node.Line, text, err)
		}
	}
	slices.Sort(levels)
	return slices.Compact(levels), nil
}
