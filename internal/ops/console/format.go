package console

import (
	"cmp"
	"fmt"
	"html/template"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/ops/explain"
	"github.com/pawl/pawl/internal/ops/people"
	"github.com/pawl/pawl/internal/ops/revenue"
	"github.com/pawl/pawl/schema"
)

var functions = template.FuncMap{
	"when": when, "until": until, "ago": ago, "dates": dates, "words": words, "join": strings.Join, "money": explain.Money,
	"state": func(s people.State) label { return stateLabels[s] }, "actionURL": actionURL,
	"pageOf": pageOf, "monthly": revenue.Monthly, "count": explain.Count, "upper": strings.ToUpper,
	// prose splits text at backticks. The parts at odd positions are commands, which the template shows as code.
	"prose": func(text string) []string { return strings.Split(dates(text), "`") },
	"odd":   func(i int) bool { return i%2 == 1 },
}

// A label is a word for people, and the class that colors it.
type label struct{ Text, Tone string }

var stateLabels = map[people.State]label{
	"active": {"Paying", "good"}, "trial": {"On trial", "good"}, "canceling": {"Canceling", "warn"}, "past_due": {"Payment failing", "warn"},
	"purchase": {"Bought once", "good"}, "granted": {"Granted", "good"}, "protected": {"Protected", "good"},
	"unpaid": {"Unpaid", "bad"}, "revoked": {"Money went back", "bad"}, "ended": {"Ended", ""}, people.StateNone: {"Never had access", ""},
}

func words(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") }

func when(t *time.Time) string {
	switch {
	case t == nil:
		return "none"
	case schema.TimeOf(t) >= rules.NoEnd:
		return "no end"
	}
	return t.UTC().Format("2 Jan 2006, 15:04")
}

func until(t time.Time) string {
	if schema.TimeOf(&t) >= rules.NoEnd {
		return "with no end"
	}
	return "until " + when(&t)
}

var timestamp = regexp.MustCompile(`\b\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`)

// dates rewrites the RFC 3339 times in a sentence that was written for the commands and the API too.
func dates(text string) string {
	return timestamp.ReplaceAllStringFunc(text, func(match string) string {
		if t, err := time.Parse(time.RFC3339, match); err == nil {
			return when(&t)
		}
		return match
	})
}

func ago(t *time.Time) string {
	if t == nil {
		return "never"
	}
	switch past := max(0, time.Since(*t)); {
	case past < 2*time.Minute:
		return fmt.Sprintf("%d s ago", past/time.Second)
	case past < 2*time.Hour:
		return fmt.Sprintf("%d min ago", past/time.Minute)
	case past < 48*time.Hour:
		return fmt.Sprintf("%d h ago", past/time.Hour)
	default:
		return fmt.Sprintf("%d days ago", past/(24*time.Hour))
	}
}

// pageURL returns the address of a page, given its parameters' names and values in turn. Empty values are left out.
func pageURL(page string, pairs ...string) string {
	values := url.Values{}
	for i := 0; i < len(pairs); i += 2 {
		if pairs[i+1] != "" {
			values.Add(pairs[i], pairs[i+1])
		}
	}
	return strings.TrimSuffix(Path+page+"?"+values.Encode(), "?")
}

func actionURL(name string, pairs ...string) string { return pageURL("/actions/"+name, pairs...) }

// dashboardURL returns the address of a page in Stripe's dashboard, in the mode that Pawl follows.
func dashboardURL(policy *rules.Policy, page string) string {
	if !policy.Livemode {
		page = "test/" + page
	}
	return "https://dashboard.stripe.com/" + page
}

// titleOf returns what people call a plan or an add-on.
func titleOf(catalog rules.Catalog, plan string) string {
	listed, _ := catalog.PlanOrAddOn(plan)
	return cmp.Or(listed.Title, plan)
}
