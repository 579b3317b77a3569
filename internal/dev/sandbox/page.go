package sandbox

import (
	"cmp"
	_ "embed"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

const (
	pagePath  = "/sandbox"
	pageUsers = 50
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("page").Parse(pageSource))

// PageURL returns where the controls are buttons.
func (s *Sandbox) PageURL() string { return s.URL + pagePath }

type page struct {
	Now, Done, Refused, Prefix, ConsoleURL string
	Plans                                  []rules.Plan
	Users                                  []pageUser
	More                                   bool
}

type pageUser struct {
	db.ListSandboxUsersRow
	Until    string
	Declines bool
}

func (s *Sandbox) showPage(w http.ResponseWriter, r *http.Request) {
	const layout = "2 January 2006, 15:04"
	p := page{
		Now: s.Stripe.Now().Format(layout), Done: r.FormValue("done"), Refused: r.FormValue("refused"),
		Prefix: db.Text(r.FormValue("prefix"), schema.MaxKeyBytes), ConsoleURL: s.PawlURL + "/console",
	}
	stored, policyErr := policy.Load(r.Context(), s.Pool)
	rows, err := s.queries.ListSandboxUsers(r.Context(), p.Prefix, pageUsers+1)
	if err = cmp.Or(policyErr, err); err != nil {
		http.Error(w, "The database does not answer. Reload to try again.", http.StatusServiceUnavailable)
		return
	}
	p.Plans = slices.DeleteFunc(slices.Concat(stored.Catalog.Plans, stored.Catalog.AddOns), func(plan rules.Plan) bool { return len(plan.Prices) == 0 })
	p.More = len(rows) > pageUsers
	for _, row := range rows[:min(len(rows), pageUsers)] {
		user := pageUser{ListSandboxUsersRow: row, Declines: s.Stripe.Customer(row.CustomerID).Declines}
		if until := schema.Time(row.AccessUntil); until != 0 && until < rules.NoEnd {
			user.Until = time.Unix(row.AccessUntil, 0).UTC().Format(layout)
		}
		p.Users = append(p.Users, user)
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	_ = pageTemplate.Execute(w, p) // A visitor who has gone cannot be told.
}

// pressButton runs a control and redirects, so that reloading the page does not run it again.
func (s *Sandbox) pressButton(w http.ResponseWriter, r *http.Request) {
	c, ok := controls[r.PostFormValue("control")]
	if !ok {
		http.Redirect(w, r, pagePath, http.StatusSeeOther)
		return
	}
	request := Request{UserID: strings.TrimSpace(r.PostFormValue("user_id")), Plan: r.PostFormValue("plan")}
	request.Days, _ = strconv.ParseInt(r.PostFormValue("days"), 10, 64) // advance refuses the zero that a bad number gives.
	request.Quantity, _ = strconv.ParseInt(r.PostFormValue("quantity"), 10, 64)
	result, err := s.control(r.Context(), c, request)
	outcome := url.Values{"done": {result.Message}}
	if err != nil {
		outcome = url.Values{"refused": {err.Error()}}
	}
	http.Redirect(w, r, pagePath+"?"+outcome.Encode(), http.StatusSeeOther)
}
