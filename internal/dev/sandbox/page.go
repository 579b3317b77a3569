package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	_ "embed"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/schema"
)

const (
	pagePath  = "/sandbox"
	pageUsers = 50
	// keptPresses is how many of the last presses are told from their repeats.
	keptPresses  = 256
	maxFormBytes = 16 << 10
)

//go:embed page.html
var pageSource string

var pageTemplate = template.Must(template.New("page").Parse(pageSource))

// PageURL returns where the controls are buttons.
func (s *Sandbox) PageURL() string { return s.URL + pagePath }

type page struct {
	Now, Done, Refused, Prefix, ConsoleURL string
	// View is new each time that the page is shown. Its forms repeat it.
	View  string
	Plans []rules.Plan
	Users []pageUser
	More  bool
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
		Prefix: db.Text(r.FormValue("prefix"), schema.MaxKeyBytes), ConsoleURL: s.PawlURL + "/console", View: rand.Text(),
	}
	stored, policyErr := policy.Load(r.Context(), s.Pool)
	rows, err := s.queries.ListSandboxUsers(r.Context(), p.Prefix, pageUsers+1)
	if err = cmp.Or(policyErr, err); err != nil {
		http.Error(w, "The database does not answer. Reload to try again.", http.StatusServiceUnavailable)
		return
	}
	p.Plans = slices.DeleteFunc(slices.Concat(stored.Catalog.Plans, stored.Catalog.AddOns), func(plan rules.Plan) bool { return len(plan.AllPrices()) == 0 })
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
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	c, ok := controls[r.PostFormValue("control")]
	if !ok {
		http.Redirect(w, r, pagePath, http.StatusSeeOther)
		return
	}
	request := Request{UserID: strings.TrimSpace(r.PostFormValue("user_id")), Price: r.PostFormValue("price")}
	request.Days, _ = strconv.ParseInt(r.PostFormValue("days"), 10, 64) // advance refuses the zero that a bad number gives.
	request.Quantity, _ = strconv.ParseInt(r.PostFormValue("quantity"), 10, 64)
	outcome := s.presses.once(r.PostForm, func() url.Values {
		// At a second click the browser drops its first request, whose outcome the second one is to show.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), controlTimeout)
		defer cancel()
		result, err := s.control(ctx, c, request)
		if err != nil {
			return url.Values{"refused": {err.Error()}}
		}
		return url.Values{"done": {result.Message}}
	})
	http.Redirect(w, r, pagePath+"?"+outcome.Encode(), http.StatusSeeOther)
}

// presses holds the forms that were sent last, oldest first. A double click sends the same form from the same view.
type presses struct {
	mu     sync.Mutex
	recent []press
}

type press struct {
	form    string
	outcome url.Values
}

// once runs a form's control, or returns the outcome that the same form had before.
func (p *presses) once(form url.Values, run func() url.Values) url.Values {
	p.mu.Lock()
	defer p.mu.Unlock()
	sent := form.Encode()
	i := slices.IndexFunc(p.recent, func(earlier press) bool { return earlier.form == sent })
	if i >= 0 && form.Has("view") {
		return p.recent[i].outcome
	}
	outcome := run()
	p.recent = append(p.recent, press{sent, outcome})
	p.recent = p.recent[max(0, len(p.recent)-keptPresses):]
	return outcome
}
