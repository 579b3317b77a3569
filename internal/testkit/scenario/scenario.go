// Package scenario holds small invented histories of Stripe events, each with the entitlement that it must give.
package scenario

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/billing/rules"
)

//go:embed histories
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
	AnyOrder bool `json:"any_order"`
	// At is when the entitlement is judged. Only the access scenarios have one.
	At    time.Time `json:"at"`
	Steps []Step    `json:"steps"`
	// Expect holds some of the entitlement's fields.
	Expect jsontext.Value `json:"expect"`

	text []byte
}

// A Step is a Stripe event or, without one, a call that protects a subscription or gives a manual grant.
type Step struct {
	Event        []byte
	Subscription string
	StartedAt    *time.Time
	Days         int

	GrantKey, User, Plan string
	Until                *time.Time
}

// Metadata may hold half a surrogate pair.
var asStripeSends = jsontext.AllowInvalidUTF8(true)

// UnmarshalJSON implements json.Unmarshaler.
func (s *Step) UnmarshalJSON(text []byte) error {
	var call struct {
		Protect   string     `json:"protect"`
		StartedAt *time.Time `json:"started_at"`
		Days      int        `json:"days"`
		Grant     string     `json:"grant"`
		User      string     `json:"user_id"`
		Plan      string     `json:"plan"`
		Until     *time.Time `json:"until"`
	}
	err := json.Unmarshal(text, &call, asStripeSends)
	*s = Step{Subscription: call.Protect, StartedAt: call.StartedAt, Days: call.Days, GrantKey: call.Grant, User: call.User, Plan: call.Plan, Until: call.Until}
	if call.Protect+call.Grant == "" {
		s.Event = bytes.Clone(text)
	}
	return err
}

// AccessPlans is the plans file of the access scenarios.
//
//go:embed histories/access/plans.yaml
var AccessPlans string

// All returns the scenarios that assume Plans.
func All() []Scenario { return load("histories/*.json") }

// Access returns the scenarios that assume AccessPlans: add-ons, debts, purchases and manual grants.
func Access() []Scenario { return load("histories/access/*.json") }

// load panics on a damaged scenario, since they are compiled in.
func load(pattern string) (all []Scenario) {
	names, _ := fs.Glob(histories, pattern) // The pattern is well formed.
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

var ids = regexp.MustCompile(`(:\s*"(?:evt|sub|cus|user|in|inpay|pi|ch|dp|du|cs|re|si)_[A-Za-z0-9_]+)"`)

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
		got := gjson.GetBytes(text, field)
		right := reflect.DeepEqual(got.Value(), want.Value())
		if bounds := want.Array(); field == "access_until" && want.IsArray() {
			right = bounds[0].Str <= got.Str && got.Str <= bounds[1].Str
		}
		if !right && field != "finding" {
			err = errors.Join(err, fmt.Errorf("%s is %s, want %s", field, got.Raw, want.Raw))
		}
	}
	return err
}

// Finding returns whether an open finding must name the user, if the scenario says.
func (s Scenario) Finding() (open, said bool) {
	want := gjson.GetBytes(s.Expect, "finding")
	return want.Bool(), want.Exists()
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
