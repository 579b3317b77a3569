package console

import (
	"net/http"

	"github.com/pawl/pawl/internal/platform/db"
	"github.com/pawl/pawl/schema"
)

type findingsPage struct {
	Kind     string
	Counts   []db.CountFindingsRow
	Findings []db.PawlFinding
	// Last is set if more follow it.
	Last *db.PawlFinding
}

func (c *Console) findings(r *http.Request) (_ view, err error) {
	text := func(name string) string { return db.Text(r.URL.Query().Get(name), schema.MaxKeyBytes) }
	page := findingsPage{Kind: text("kind")}
	if page.Counts, err = c.queries.CountFindings(r.Context()); err != nil {
		return view{}, err
	}
	page.Findings, err = c.queries.ListFindings(r.Context(), db.ListFindingsParams{
		Kind: page.Kind, AfterSubject: text("after"), AfterKind: text("after_kind"), PageSize: pageSize + 1,
	})
	if len(page.Findings) > pageSize {
		page.Findings, page.Last = page.Findings[:pageSize], &page.Findings[pageSize-1]
	}
	return view{template: "findings.html", title: "Findings", data: page}, err
}
