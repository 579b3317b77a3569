package console

import (
	"context"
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
	people.Found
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
	report, err := c.explain(ctx, query)
	if err != nil {
		return view{}, err
	}
	found, err := people.Search(ctx, c.queries, query, maxPeople)
	if err != nil {
		return view{}, err
	}
	// An id may also be someone else's email: some applications use emails as ids, and a grant may have been given to one.
	var namesakes []people.Person
	if found.ByWholeEmail {
		namesakes = slices.DeleteFunc(slices.Clone(found.People), func(p people.Person) bool { return p.ID == report.ID })
	}
	isID := report.Kind != explain.KindUnknown
	switch {
	case isID && len(namesakes) > 0 && r.FormValue("as") != "id":
		named, err := people.Users(ctx, c.queries, report.ID)
		if err != nil {
			return view{}, err
		}
		found.People = slices.Concat(namesakes, named)
	case isID && r.Method == http.MethodPost: // The page of an id has an address to share.
		return view{redirect: pageOf(report.ID)}, nil
	case isID:
		return c.user(ctx, report, namesakes)
	case len(namesakes) == 1:
		return view{redirect: pageOf(namesakes[0].ID)}, nil
	}
	return c.matches(ctx, searchPage{Report: report, Found: found})
}

// explain tries the text as an id and then, if it is "Name <address>" or the like, the address.
func (c *Console) explain(ctx context.Context, text string) (explain.Report, error) {
	report, err := explain.Explain(ctx, c.config.Pool, text)
	address := people.AddressIn(text)
	hasAddress := address != report.ID && strings.Contains(address, "@")
	if err != nil || report.Kind != explain.KindUnknown || !hasAddress {
		return report, err
	}
	return explain.Explain(ctx, c.config.Pool, address)
}

func (c *Console) matches(ctx context.Context, page searchPage) (view, error) {
	stored, err := policy.Load(ctx, c.config.Pool)
	if err != nil {
		return view{}, err
	}
	page.InStripe = dashboardURL(stored, "search?query="+url.QueryEscape(page.ID))
	if !page.ByWholeEmail {
		page.IDs, err = c.queries.SearchIDs(ctx, page.ID, matchesOfKind)
	}
	return view{template: "search.html", title: "Search", data: page}, err
}
