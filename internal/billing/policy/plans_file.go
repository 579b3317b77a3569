package policy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/schema"
)

const (
	maxPlansFileBytes = 1 << 20
	// maxTrialDays is the longest trial that Stripe allows.
	maxTrialDays = 730
)

var indentedWithTab = regexp.MustCompile(`(?m)^ *\t`)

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
		if bytes.HasPrefix(text, []byte("```")) { // The library's message names neither the line nor the cause.
			err = errors.New("line 1: ``` is Markdown, not YAML; remove it, and the one at the end")
		}
		if indentedWithTab.Match(text) { // The library's message does not say so.
			err = fmt.Errorf("%w; indent with spaces, since YAML does not allow tabs", err)
		}
		return rules.Catalog{}, err
	}
	if decoder.Decode(&second) == nil && second.Content[0].Tag != "!!null" {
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
	defaultLine, resets := 0, &yaml.Node{Tag: "!!null"}
	err := eachEntry(root, "the file", func(key string, value *yaml.Node) error {
		switch strings.ToLower(key) {
		case "default_plan":
			defaultLine = value.Line
			return value.Decode(&catalog.Default)
		case "other_prices":
			choice, err := oneOf(value, "other_prices", "access", "ignore")
			catalog.IgnoreOtherPrices = choice == "ignore"
			return err
		case "plans":
			return parsePlans(value, "plans", catalog, &catalog.Plans)
		case "add_ons":
			return parsePlans(value, "add_ons", catalog, &catalog.AddOns)
		case "resets":
			resets = value
			return nil
		}
		return fmt.Errorf("line %d: unknown key %q; the file takes default_plan, other_prices, plans, add_ons and resets", value.Line, key)
	})
	if err != nil {
		return err
	}
	if _, ok := catalog.Plan(catalog.Default); catalog.Default != "" && !ok {
		return fmt.Errorf("line %d: default_plan is %q, but there is no such plan", defaultLine, catalog.Default)
	}
	return parseResets(resets, catalog)
}

// parsePlans reads the plans or the add-ons into their list in the catalog.
func parsePlans(node *yaml.Node, section string, catalog *rules.Catalog, list *[]rules.Plan) error {
	otherKind := slices.Concat(catalog.Plans, catalog.AddOns)
	return eachEntry(node, section, func(name string, value *yaml.Node) error {
		plan, err := parsePlan(name, list == &catalog.AddOns, value)
		if err != nil {
			return err
		}
		for _, other := range otherKind {
			if other.Name == name {
				return fmt.Errorf("line %d: %q is both a plan and an add-on; rename one", value.Line, name)
			}
			if i := slices.IndexFunc(plan.Prices, func(price string) bool { return slices.Contains(other.Prices, price) }); i >= 0 {
				return fmt.Errorf("line %d: both %s and %s list %s; a price buys a plan or an add-on, not both", value.Line, other.Name, name, plan.Prices[i])
			}
		}
		*list = append(*list, plan)
		return nil
	})
}

func parsePlan(name string, addOn bool, node *yaml.Node) (rules.Plan, error) {
	plan := rules.Plan{Name: name, AddOn: addOn, Prices: []string{}, Features: []string{}, Limits: map[string]float64{}, PerUnit: map[string]float64{}}
	what, keys := "plan "+name, "prices, features, limits, per_unit, one_time, title and trial_days"
	if addOn {
		what = "add-on " + name
	}
	err := eachEntry(node, what, func(key string, value *yaml.Node) (err error) {
		switch strings.ToLower(key) {
		case "prices":
			plan.Prices, err = names(value, "a price of "+what)
		case "features":
			plan.Features, err = names(value, "a feature of "+what)
		case "limits":
			err = parseLimits(value, what, plan.Limits)
		case "per_unit":
			err = parseLimits(value, what, plan.PerUnit)
		case "one_time":
			plan.OneTime, err = parseOneTime(value, what)
		case "title":
			if value.Decode(&plan.Title) != nil || plan.Title != "" && schema.CheckID(plan.Title) != nil {
				err = fmt.Errorf("line %d: the title of %s must be a text of at most 255 bytes", value.Line, what)
			}
		case "trial_days":
			if plan.TrialDays, err = strconv.Atoi(scalar(value)); err != nil || plan.TrialDays < 0 || plan.TrialDays > maxTrialDays {
				err = fmt.Errorf("line %d: trial_days of %s must be a whole number from 0 to %d", value.Line, what, maxTrialDays)
			}
		default:
			err = fmt.Errorf("line %d: unknown key %q in %s; it takes %s", value.Line, key, what, keys)
		}
		return err
	})
	return plan, err
}

func parseLimits(node *yaml.Node, owner string, into map[string]float64) error {
	return eachEntry(node, "the limits of "+owner, func(limit string, value *yaml.Node) error {
		var number *float64
		value.Tag, value.Style = "", 0 // A number in quotes is a number too.
		if scalar(value) == "unlimited" {
			number = new(float64(rules.Unlimited))
		} else if value.Decode(&number) != nil || number == nil || math.IsInf(*number, 0) || math.IsNaN(*number) {
			return fmt.Errorf("line %d: limit %s of %s must be a plain number, such as 10000, or unlimited", value.Line, limit, owner)
		}
		into[limit] = *number
		return nil
	})
}

var oneTimeLength = regexp.MustCompile(`^(\d{1,5}) *(d|days?|h|hours?)$`)

func parseOneTime(node *yaml.Node, owner string) (time.Duration, error) {
	if scalar(node) == "forever" {
		return rules.Forever, nil
	}
	if parts := oneTimeLength.FindStringSubmatch(scalar(node)); parts != nil {
		hours, _ := strconv.Atoi(parts[1]) // The pattern lets only a few digits through.
		if parts[2][0] == 'd' {
			hours *= 24
		}
		if hours > 0 {
			return time.Duration(hours) * time.Hour, nil
		}
	}
	return 0, fmt.Errorf("line %d: one_time of %s must be forever, or a number of days or hours such as 30d or 48h", node.Line, owner)
}

func parseResets(node *yaml.Node, catalog *rules.Catalog) error {
	catalog.Resets = map[string]rules.Reset{}
	plans := slices.Concat(catalog.Plans, catalog.AddOns)
	return eachEntry(node, "resets", func(limit string, value *yaml.Node) (err error) {
		if !slices.ContainsFunc(plans, func(p rules.Plan) bool { _, ok := p.LimitsFor(1)[limit]; return ok }) {
			return fmt.Errorf("line %d: resets names %q, but no plan or add-on has that limit", value.Line, limit)
		}
		catalog.Resets[limit], err = oneOf(value, "the reset of "+limit, rules.ResetDay, rules.ResetMonth)
		return err
	})
}

func oneOf[T ~string](node *yaml.Node, what string, first, second T) (T, error) {
	if choice := T(scalar(node)); choice == first || choice == second {
		return choice, nil
	}
	return "", fmt.Errorf("line %d: %s must be %s or %s", node.Line, what, first, second)
}

// scalar returns a keyword or a number in lower case. It is empty for a list or a mapping.
func scalar(node *yaml.Node) string {
	return strings.ToLower(strings.TrimSpace(cmp.Or(node.Alias, node).Value))
}

// names reads a list of names, or a single one.
func names(node *yaml.Node, what string) ([]string, error) {
	list := []string{}
	if node.Kind == yaml.ScalarNode && node.Tag != "!!null" {
		list = strings.Split(node.Value, ",")
	} else if node.Decode(&list) != nil {
		return nil, fmt.Errorf("line %d: %s must be a name in a list, as in [a, b]", node.Line, what)
	}
	for i := range list {
		list[i] = strings.TrimSpace(list[i])
		if err := schema.CheckID(list[i]); err != nil {
			return nil, fmt.Errorf("line %d: %s %w", node.Line, what, err)
		}
	}
	return append([]string{}, list...), nil
}

// eachEntry visits a mapping's entries in order. An empty value is an empty mapping.
func eachEntry(node *yaml.Node, what string, visit func(key string, value *yaml.Node) error) error {
	if node.Alias != nil {
		node = node.Alias
	}
	if node.Kind != yaml.MappingNode && node.Tag != "!!null" {
		return fmt.Errorf("line %d: %s must be written as `name: value` entries", node.Line, what)
	}
	seen := map[string]bool{}
	for entry := range slices.Chunk(node.Content, 2) {
		key := entry[0]
		if err := schema.CheckID(key.Value); err != nil {
			return fmt.Errorf("line %d: a name in %s %w", key.Line, what, err)
		}
		if key.Tag == "!!merge" {
			return fmt.Errorf("line %d: the merge key << is not supported; alias the whole value, or repeat its entries", key.Line)
		}
		if seen[key.Value] {
			return fmt.Errorf("line %d: %q stands twice in %s", key.Line, key.Value, what)
		}
		seen[key.Value] = true
		if err := visit(key.Value, entry[1]); err != nil {
			return err
		}
	}
	return nil
}
