package console

import (
	"net/http"
	"strings"

	"github.com/pawl/pawl/internal/ops/explain"
	"github.com/pawl/pawl/internal/platform/db"
	"github.com/pawl/pawl/schema"
)

// matchesOfKind is how many ids of each kind a search offers.
const matchesOfKind = 10

type searchPage struct {
	explain.Report
	Timeline *timeline
	// Matches are the ids that begin like one that is not known.
	Matches []db.SearchIDsRow
}

func (c *Console) search(r *http.Request) (view, error) {
	query := r.URL.Query().Get("q")
	if err := schema.CheckID(strings.TrimSpace(query)); err != nil {
		return view{}, pageError{http.StatusBadRequest, "The id " + err.Error() + ". Search for a user, customer, subscription, invoice, payment or event."}
	}
	report, err := explain.Explain(r.Context(), c.config.Pool, query)
	if err != nil {
		return view{}, err
	}
	page := searchPage{Report: report, Timeline: timelineOf(report)}
	if report.Kind == explain.KindUnknown {
		page.Matches, err = c.queries.SearchIDs(r.Context(), report.ID, matchesOfKind)
	}
	return view{template: "search.html", title: report.ID, data: page}, err
}
