package overridecsv

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
)

// OwnText is a user's own terms as an operator writes them. Limits and Features are lists such as "tokens=5000, seats=3".
type OwnText struct{ Limits, Features, WhilePlan string }

// parse returns nil if nothing is written.
func (t OwnText) parse() (*rules.OwnTerms, error) {
	if t == (OwnText{}) {
		return nil, nil
	}
	limits, limitsErr := parsePairs("limits", t.Limits, policy.ParseLimit)
	features, featuresErr := parsePairs("features", t.Features, parseTruth)
	return &rules.OwnTerms{Limits: limits, Features: features, WhilePlan: t.WhilePlan}, cmp.Or(limitsErr, featuresErr)
}

func parsePairs[V any](field, list string, parse func(string) (V, error)) (map[string]V, error) {
	if strings.TrimSpace(list) == "" {
		return nil, nil
	}
	pairs := map[string]V{}
	for pair := range strings.SplitSeq(list, ",") {
		name, text, found := strings.Cut(pair, "=")
		if !found {
			return nil, fmt.Errorf("%s has %q; write NAME=VALUE, with commas only between the pairs", field, pair)
		}
		name = strings.TrimSpace(name)
		if _, repeated := pairs[name]; repeated {
			return nil, fmt.Errorf("%s has %q twice", field, name)
		}
		value, err := parse(strings.TrimSpace(text))
		if err != nil {
			return nil, fmt.Errorf("%s has %q, which %w", field, name, err)
		}
		pairs[name] = value
	}
	return pairs, nil
}

func parseTruth(text string) (bool, error) {
	if text != "true" && text != "false" {
		return false, errors.New("must be true or false")
	}
	return text == "true", nil
}
