package console

import (
	"context"
	"net/http"

	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/ops/people"
	"github.com/pawl/pawl/internal/platform/periodic"
)

type peoplePage struct {
	Counts        *people.Counts
	Total         int64
	Plans, States []listLink
	People        []people.Person
	Next, CSV     string
}

// A listLink chooses a plan or a state, and keeps the choice of the other.
type listLink struct {
	Label, URL string
	Count      int64
	Current    bool
}

func filterOf(r *http.Request) people.Filter {
	return people.Filter{Plan: parameter(r, "plan"), State: people.State(parameter(r, "state"))}
}

func listURL(page string, filter people.Filter, after string) string {
	return pageURL(page, "plan", filter.Plan, "state", string(filter.State), "after", after)
}

func (c *Console) people(r *http.Request) (view, error) {
	filter := filterOf(r)
	counts, err := c.counter.Read(r.Context(), c.queries)
	if err != nil {
		return view{}, err
	}
	page := peoplePage{Counts: counts, Total: counts.Of(filter), CSV: listURL("/people.csv", filter, "")}
	link := func(label string, to people.Filter) listLink {
		return listLink{label, listURL("/people", to, ""), counts.Of(to), to == filter}
	}
	page.Plans = []listLink{link("All plans", people.Filter{State: filter.State})}
	for _, plan := range counts.Plans() {
		page.Plans = append(page.Plans, link(plan, people.Filter{Plan: plan, State: filter.State}))
	}
	page.States = []listLink{link("All states", people.Filter{Plan: filter.Plan})}
	for _, state := range people.States {
		if l := link(stateLabels[state].Text, people.Filter{Plan: filter.Plan, State: state}); l.Count > 0 || l.Current {
			page.States = append(page.States, l)
		}
	}
	var more bool
	if page.People, more, err = people.List(r.Context(), c.queries, filter, parameter(r, "after"), pageSize); more && err == nil {
		page.Next = listURL("/people", filter, page.People[pageSize-1].ID)
	}
	return view{template: "people.html", title: "People", data: page}, err
}

func (c *Console) exportPeople(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), longTimeout)
	defer cancel()
	w.Header().Set("Content-Type", "text/csv; charset=utf-8")
	w.Header().Set("Content-Disposition", `attachment; filename="people.csv"`)
	if err := people.WriteCSV(ctx, c.queries, filterOf(r), w); err != nil {
		zerolog.Ctx(ctx).Warn().Err(err).Msg("an export of people was cut short")
		// This breaks the connection, so that a browser does not save part of the list as if it were all.
		panic(http.ErrAbortHandler)
	}
}

// KeepCounts recounts the lists until ctx ends. With many users, the pages show its counts.
func (c *Console) KeepCounts(ctx context.Context) error {
	for err := ctx.Err(); err == nil; err = periodic.Sleep(ctx, people.RecountPause) {
		_, _ = c.counter.Recount(ctx, c.queries) // After a failure the last counts stay, and the page shows their age.
	}
	return nil
}
