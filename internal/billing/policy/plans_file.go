package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/schema"
)

const maxPlansFileBytes = 1 << 20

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
	// The file is walked as nodes because the order of its plans matters.
	var document, second yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	if err := decoder.Decode(&document); err != nil && !errors.Is(err, io.EOF) {
		if indentedWithTab.Match(text) { // The library's message does not say so.
			err = fmt.Errorf("%w; indent with spaces, since YAML does not allow tabs", err)
		}
		return rules.Catalog{}, err
	}
	if decoder.Decode(&second) == nil && second.Content[0].Tag != "!!null" {
		return rules.Catalog{}, fmt.Errorf("line %d: a second document begins; put all plans in one", second.Line)
	}

	var catalog rules.Catalog
	var err error
	for _, root := range document.Content {
		err = eachEntry(root, "the file", func(key string, value *yaml.Node) error {
			switch strings.ToLower(key) {
			case "default_plan":
				return value.Decode(&catalog.Default)
			case "plans":
				return eachEntry(value, "plans", func(name string, value *yaml.Node) error {
					plan, err := parsePlan(name, value)
					catalog.Plans = append(catalog.Plans, plan)
					return err
				})
			}
			return fmt.Errorf("line %d: unknown key %q; the file takes default_plan and plans", value.Line, key)
		})
	}
	if err != nil {
		return rules.Catalog{}, err
	}
	if len(catalog.Plans) == 0 {
		return rules.Catalog{}, errors.New("it lists no plans; write them as `plans: {pro: {prices: [price_1]}}`")
	}
	if _, ok := catalog.Plan(catalog.Default); catalog.Default != "" && !ok {
		return rules.Catalog{}, fmt.Errorf("default_plan is %q, but there is no such plan", catalog.Default)
	}
	return catalog, nil
}

func parsePlan(name string, node *yaml.Node) (rules.Plan, error) {
	plan := rules.Plan{Name: name, Prices: []string{}, Features: []string{}, Limits: map[string]float64{}}
	err := eachEntry(node, "plan "+name, func(key string, value *yaml.Node) (err error) {
		switch strings.ToLower(key) {
		case "prices":
			plan.Prices, err = names(value, "a price of plan "+name)
		case "features":
			plan.Features, err = names(value, "a feature of plan "+name)
		case "limits":
			err = eachEntry(value, "the limits of plan "+name, func(limit string, value *yaml.Node) error {
				var number *float64
				value.Tag, value.Style = "", 0 // A number in quotes is a number too.
				if value.Decode(&number) != nil || number == nil || math.IsInf(*number, 0) || math.IsNaN(*number) {
					return fmt.Errorf("line %d: limit %s of plan %s must be a plain number, such as 10000", value.Line, limit, name)
				}
				plan.Limits[limit] = *number
				return nil
			})
		default:
			err = fmt.Errorf("line %d: unknown key %q in plan %s; a plan takes prices, features and limits", value.Line, key, name)
		}
		return err
	})
	return plan, err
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
