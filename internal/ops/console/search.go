package console

import (
	"net/http"
	"slices"
	"strings"

	"github.com/pawl/pawl/internal/ops/explain"
	"github.com/pawl/pawl/internal/ops/people"
	"github.com/pawl/pawl/internal/platform/db"
	"github.com/pawl/pawl/schema"
)

// A search offers this many people, and this many ids of each kind.
const (
	maxPeople     = 50
	matchesOfKind = 10
)

type searchPage struct {
	explain.Report
	People []people.Person
	More   bool
	// IDs are those that begin with the text.
	IDs []db.SearchIDsRow
}

// search shows the page of whoever an id or a whole email leads to, and otherwise what matches.
func (c *Console) search(r *http.Request) (view, error) {
	ctx, query := r.Context(), r.URL.Query().Get("q")
	if err := schema.CheckID(strings.TrimSpace(query)); err != nil {
		return view{}, pageError{http.StatusBadRequest, "The search " + err.Error() + ". Give an email, a name, or the id of a user or of anything in Stripe."}
	}
	report, err := explain.Explain(ctx, c.config.Pool, query)
	if err != nil {
		return view{}, err
	}
	page := searchPage{Report: report}
	if page.People, page.More, err = people.Search(ctx, c.queries, query, maxPeople); err != nil {
		return view{}, err
	}
	switch {
	case report.Kind != explain.KindUnknown:
		// An application may use emails as its ids, and a payment that reached no user may carry the same one.
		return c.user(ctx, report, slices.DeleteFunc(page.People, func(p people.Person) bool {
			return p.ID == report.ID || !strings.EqualFold(p.Email, report.ID)
		}))
	case len(page.People) == 1 && strings.EqualFold(page.People[0].Email, report.ID):
		return view{redirect: pageURL("/search", "q", page.People[0].ID)}, nil
	}
	page.IDs, err = c.queries.SearchIDs(ctx, report.ID, matchesOfKind)
	return view{template: "search.html", title: "Search", data: page}, err
}
