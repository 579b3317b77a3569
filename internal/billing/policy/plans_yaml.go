package policy

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/pawl/pawl/schema"
)

var twoStripeIDs = regexp.MustCompile(`^(price|prod)_\w+[\s;]|[\s;](price|prod)_`)

func parseBool(node *yaml.Node, what string) (bool, error) {
	switch scalar(node) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("line %d: %s must be true or false", node.Line, what)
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
