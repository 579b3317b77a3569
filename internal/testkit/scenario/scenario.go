// Package scenario holds small invented histories of Stripe events, each with the entitlement that it must give.
package scenario

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/billing/rules"
)

//go:embed histories/*.json
var histories embed.FS

// Plans is the plans file that the histories assume. They are in test mode, with the default policy.
const Plans = `
plans:
  pro: {prices: [price_pro], limits: {monthly: 10000}, features: [export]}
  basic: {prices: [price_basic], limits: {monthly: 1000}}
`

// A Scenario is one history.
type Scenario struct {
	Name  string `json:"-"`
	About string `json:"about"`
	// AnyOrder says that every order of the steps, with any repeats, gives the same answer.
	AnyOrder bool   `json:"any_order"`
	Steps    []Step `json:"steps"`
	// Expect holds some of the entitlement's fields.
	Expect jsontext.Value `json:"expect"`

	text []byte
}

// A Step is a Stripe event or, without one, a call that protects a subscription.
type Step struct {
	Event        []byte
	Subscription string
	StartedAt    *time.Time
	Days         int
}

// Metadata may hold half a surrogate pair.
var asStripeSends = jsontext.AllowInvalidUTF8(true)

// UnmarshalJSON implements json.Unmarshaler.
func (s *Step) UnmarshalJSON(text []byte) error {
	var call struct {
		Protect   string     `json:"protect"`
		StartedAt *time.Time `json:"started_at"`
		Days      int        `json:"days"`
	}
	err := json.Unmarshal(text, &call, asStripeSends)
	if *s = (Step{Subscription: call.Protect, StartedAt: call.StartedAt, Days: call.Days}); call.Protect == "" {
		s.Event = bytes.Clone(text)
	}
	return err
}

// All returns every scenario. It panics on a damaged one, since they are compiled in.
func All() (all []Scenario) {
	names, _ := fs.Glob(histories, "histories/*.json") // The pattern is well formed.
	for _, name := range names {
		text, _ := histories.ReadFile(name) // It was just listed.
		all = append(all, parse(strings.TrimSuffix(path.Base(name), ".json"), text))
	}
	return all
}

// Named returns one scenario.
func Named(name string) Scenario {
	text, _ := histories.ReadFile("histories/" + name + ".json") // parse panics on a missing one.
	return parse(name, text)
}

func parse(name string, text []byte) Scenario {
	s := Scenario{Name: name, text: text}
	if err := json.Unmarshal(text, &s, asStripeSends); err != nil {
		panic(fmt.Sprintf("scenario %s: %v", name, err))
	}
	return s
}

var ids = regexp.MustCompile(`(:\s*"(?:evt|sub|cus|user|in|inpay|pi|ch|dp|du|cs)_[A-Za-z0-9_]+)"`)

// Copy returns the scenario with a suffix on every id, so that many copies can share a database.
func (s Scenario) Copy(suffix string) Scenario {
	return parse(s.Name, Suffixed(s.text, suffix))
}

// User returns whom the scenario is about.
func (s Scenario) User() string { return gjson.GetBytes(s.Expect, "user_id").Str }

// Check compares an entitlement with the expected fields.
func (s Scenario) Check(entitlement rules.Entitlement) error {
	text, err := json.Marshal(entitlement)
	for field, want := range gjson.ParseBytes(s.Expect).Map() {
		if got := gjson.GetBytes(text, field); got.Raw != want.Raw {
			err = errors.Join(err, fmt.Errorf("%s is %s, want %s", field, got.Raw, want.Raw))
		}
	}
	return err
}

// Orders returns each order in which the steps must give the answer, as positions.
func (s Scenario) Orders() [][]int {
	orders := [][]int{nil}
	for step := range s.Steps {
		var longer [][]int
		for _, order := range orders {
			for at := len(order); at >= 0 && (s.AnyOrder || at == len(order)); at-- {
				longer = append(longer, slices.Insert(slices.Clone(order), at, step))
			}
		}
		orders = longer
	}
	return orders
}
