package console

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/explain"
	"github.com/pawl/pawl/internal/ops/people"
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
	// InStripe is the address of the same search in Stripe's dashboard.
	InStripe string
}

// Offer returns the action that can help when nothing matches.
func (p searchPage) Offer() *button {
	switch {
	case strings.HasPrefix(p.ID, "cus_"), strings.HasPrefix(p.ID, "sub_"):
		return &button{"Fetch this id from Stripe", actionURL("fetch", "id", p.ID)}
	case strings.ContainsAny(p.ID, "@ "): // A grant to an email or a name would reach nobody, so the form asks for the user.
		return &button{"Give a user a grant", actionURL("grant")}
	}
	return &button{"Give this user a grant", actionURL("grant", "user", p.ID)}
}

// search shows the page of whoever an id or a whole email leads to, and otherwise what matches.
func (c *Console) search(r *http.Request) (view, error) {
	ctx := r.Context()
	r.Body = http.MaxBytesReader(nil, r.Body, maxFormBytes)
	query := r.FormValue("q")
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
	case report.Kind != explain.KindUnknown && r.Method == http.MethodPost: // The page of an id has an address to share.
		return view{redirect: pageURL("/search", "q", report.ID)}, nil
	case report.Kind != explain.KindUnknown:
		// An application may use emails as its ids, and a payment that reached no user may carry the same one.
		return c.user(ctx, report, slices.DeleteFunc(page.People, func(p people.Person) bool {
			return p.ID == report.ID || !strings.EqualFold(p.Email, report.ID)
		}))
	case len(page.People) == 1 && strings.EqualFold(page.People[0].Email, report.ID):
		return view{redirect: pageURL("/search", "q", page.People[0].ID)}, nil
	}
	stored, err := policy.Load(ctx, c.config.Pool)
	if err != nil {
		return view{}, err
	}
	page.InStripe = dashboardURL(stored, "search?query="+url.QueryEscape(report.ID))
	page.IDs, err = c.queries.SearchIDs(ctx, report.ID, matchesOfKind)
	return view{template: "search.html", title: "Search", data: page}, err
}
