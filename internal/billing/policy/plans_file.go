package policy

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/schema"
)

const maxPlansFileBytes = 1 << 20

var (
	indentedWithTab = regexp.MustCompile(`(?m)^ *\t`)
	twoStripeIDs    = regexp.MustCompile(`^(price|prod)_\w+[\s;]|[\s;](price|prod)_`)
)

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
	// A second document that does not parse would otherwise be dropped with its plans.
	err := decoder.Decode(&second)
	if err != nil && !errors.Is(err, io.EOF) {
		return rules.Catalog{}, err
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
	err := eachKeyword(root, "the file", func(key string, value *yaml.Node) error {
		switch key {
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
	_, listed := catalog.Plan(catalog.Default)
	if catalog.Default != "" && !listed {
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
			i := slices.IndexFunc(plan.Prices, func(price string) bool { return slices.Contains(other.Prices, price) })
			if i >= 0 {
				return fmt.Errorf("line %d: both %s and %s list %s; a price buys a plan or an add-on, not both", value.Line, other.Name, name, plan.Prices[i])
			}
		}
		*list = append(*list, plan)
		return nil
	})
}

func parsePlan(name string, addOn bool, node *yaml.Node) (rules.Plan, error) {
	plan := rules.Plan{
		Name:     name,
		AddOn:    addOn,
		Prices:   []string{},
		Features: []string{},
		Limits:   map[string]float64{},
		PerUnit:  map[string]float64{},
	}
	what := "plan " + name
	if addOn {
		what = "add-on " + name
	}
	err := eachKeyword(node, what, func(key string, value *yaml.Node) (err error) {
		switch key {
		case "prices":
			plan.Prices, err = names(value, "a price of "+what)
			return err
		case "features":
			plan.Features, err = names(value, "a feature of "+what)
			return err
		case "limits":
			return parseLimits(value, what, plan.Limits)
		case "per_unit":
			return parseLimits(value, what, plan.PerUnit)
		case "one_time":
			plan.OneTime, err = parseOneTime(scalar(value))
		case "title":
			plan.Title, err = parseTitle(value)
		case "trial_days":
			plan.TrialDays, err = parseTrialDays(scalar(value))
		default:
			return fmt.Errorf("line %d: unknown key %q in %s; it takes prices, features, limits, per_unit, one_time, title and trial_days", value.Line, key, what)
		}
		if err != nil {
			return fmt.Errorf("line %d: %s of %s %w", value.Line, key, what, err)
		}
		return nil
	})
	return plan, err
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
		limit, err := parseLimit(scalar(value))
		if err != nil {
			return fmt.Errorf("line %d: limit %s of %s %w", value.Line, name, owner, err)
		}
		into[name] = limit
		return nil
	})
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
	node = cmp.Or(node.Alias, node)
	if node.Kind == yaml.ScalarNode && node.Tag != "!!null" {
		list = strings.Split(node.Value, ",")
	} else if err := node.Decode(&list); err != nil {
		return nil, fmt.Errorf("line %d: %s must be a name in a list, as in [a, b]", node.Line, what)
	}
	for i := range list {
		list[i] = strings.TrimSpace(list[i])
		if err := schema.CheckID(list[i]); err != nil {
			return nil, fmt.Errorf("line %d: %s %w", node.Line, what, err)
		}
		if twoStripeIDs.MatchString(list[i]) {
			return nil, fmt.Errorf("line %d: %s is %q; put a comma between two names", node.Line, what, list[i])
		}
	}
	return append([]string{}, list...), nil
}

// eachKeyword is eachEntry for the file's own keys, whose letter case does not matter.
func eachKeyword(node *yaml.Node, what string, visit func(key string, value *yaml.Node) error) error {
	for entry := range slices.Chunk(cmp.Or(node.Alias, node).Content, 2) {
		entry[0].Value = strings.ToLower(entry[0].Value)
	}
	return eachEntry(node, what, visit)
}

// eachEntry visits a mapping's entries in order. An empty value is an empty mapping.
func eachEntry(node *yaml.Node, what string, visit func(key string, value *yaml.Node) error) error {
	if node.Alias != nil {
		node = node.Alias
	}
	if node.Kind != yaml.MappingNode && node.Tag != "!!null" {
		return fmt.Errorf("line %d: %s must be written as `name: value` entries", node.Line, what)
	}
	if err := checkCommas(node); err != nil {
		return err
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
