package console

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/schema"
)

// Every action takes the same three steps. It shows its form and, once that is filled in, a preview from a dry run.
// Confirming sends that same form, plans again, and acts only if the values and the plan are the ones that were shown.
// It then redirects to a page that shows the result from the record of actions, so a reload repeats nothing.

const maxFormBytes = 16 << 10

// An action is one thing that an operator can do. Its parameters come as values.
type action struct {
	// form describes the page. It fills in the values that have defaults.
	form func(c *Console, ctx context.Context, values url.Values) (form, error)
	// plan works out what would happen, and changes nothing.
	plan func(c *Console, ctx context.Context, values url.Values) (plan, error)
}

var actions = map[string]action{
	"link":              {(*Console).linkForm, (*Console).planLink},
	"grant":             {(*Console).grantForm, (*Console).planGrant},
	"protect":           {(*Console).protectForm, (*Console).planProtection},
	"erase":             {(*Console).eraseForm, (*Console).planErasure},
	"fetch":             {(*Console).fetchForm, (*Console).planFetch},
	"resolve-duplicate": {(*Console).duplicateForm, (*Console).planResolution},
	"discount":          {(*Console).discountForm, (*Console).planDiscount},
	"end-trial":         {(*Console).endTrialForm, (*Console).planEndOfTrial},
	"cancel":            {(*Console).cancelForm, (*Console).planCancellation},
	"cancel-later":      {(*Console).cancelLaterForm, (*Console).planLaterCancellation},
	"resume":            {(*Console).resumeForm, (*Console).planResumption},
	"change":            {(*Console).changeForm, (*Console).planChange},
	"retry":             {(*Console).retryForm, (*Console).planRetry},
	"discard":           {(*Console).discardForm, (*Console).planDiscard},
	"resend":            {(*Console).resendForm, (*Console).planResend},
}

func callsStripe(action string) bool {
	return slices.Contains([]string{"fetch", "resolve-duplicate", "discount", "end-trial", "cancel", "cancel-later", "resume", "change"}, action)
}

type form struct {
	Title, Help string
	// Fields are what the operator chooses. With none, the preview is shown at once.
	Fields []field
	// Back is the page that the action was started from.
	Back string
}

type field struct {
	Name, Label, Hint string
	// Options make it a choice.
	Options []option
	// Optional lets it stay empty.
	Optional bool
}

type option struct{ Value, Label string }

type plan struct {
	// Actions are what goes on record. Steps and Changes say what will happen, and Warnings what to think about first.
	Actions         []audit.Action
	Steps, Warnings []string
	Changes         []change
	// Instead offers what may be closer to what the operator means.
	Instead []button
	// run carries it out, with the operator's note.
	run func(ctx context.Context, note string) (result string, err error)
}

func (p *plan) say(format string, args ...any) {
	p.Steps = append(p.Steps, fmt.Sprintf(format, args...))
}

func (p *plan) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}

type actionPage struct {
	form
	Name string
	// Values are all that the plan is made from. Fixed are those of them that came with the link, and have no field.
	Values, Fixed url.Values
	Plan          *plan
	Problem       string
	Request, Note string
}

// Digest identifies what the page shows: the values, and their preview.
func (page *actionPage) Digest() string {
	p := page.Plan
	shown := fmt.Appendf(nil, "%q%q%q%q%q", page.Values.Encode(), p.Actions, p.Steps, p.Warnings, p.Changes)
	return fmt.Sprintf("%x", sha256.Sum256(shown))
}

func (page *actionPage) view() view {
	return view{template: "action.html", title: page.Title, data: page}
}

func (page *actionPage) refuse(status int, problem string) view {
	page.Problem = problem
	shown := page.view()
	shown.status = status
	return shown
}

// act serves all three steps of every action.
func (c *Console) act(r *http.Request) (view, error) {
	a, known := actions[r.PathValue("name")]
	r.Body = http.MaxBytesReader(nil, r.Body, maxFormBytes)
	switch {
	case !known:
		return view{}, errNoSuchPage
	case !mayAct(r):
		return view{}, pageError{http.StatusForbidden, "You signed in with the viewer token, which can look and cannot change anything."}
	case callsStripe(r.PathValue("name")) && c.config.Stripe == nil:
		return view{}, pageError{http.StatusConflict, "This needs to call Stripe, and Pawl was started without --stripe-api-key."}
	case r.ParseForm() != nil:
		return view{}, pageError{http.StatusBadRequest, "The form is too large, or cannot be read."}
	}
	page, err := c.fillIn(r, a)
	if err != nil {
		return view{}, err
	}
	switch {
	case r.Form.Has("preview"):
	case r.Method == http.MethodPost:
		return c.confirm(r, a, page)
	case len(page.Fields) > 0:
		return page.view(), nil
	}
	p, err := a.plan(c, r.Context(), page.Values)
	if err != nil {
		return page.failure(err)
	}
	page.Plan = &p
	return page.view(), nil
}

func (c *Console) confirm(r *http.Request, a action, page *actionPage) (view, error) {
	page.Request = r.PostForm.Get("request")
	if schema.CheckID(page.Request) != nil {
		return view{}, pageError{http.StatusBadRequest, "An action is confirmed from its preview."}
	}
	p, planErr := a.plan(c, r.Context(), page.Values)
	if r.Context().Err() != nil && planErr != nil {
		return page.failure(planErr)
	}
	// An earlier submission of this form may have changed the plan, even a moment ago, so this is asked after planning.
	earlier, err := audit.OfRequest(r.Context(), c.queries, page.Request)
	if err != nil || len(earlier) > 0 {
		return resultAt(page.Back, page.Request), err
	}
	if planErr != nil {
		return page.failure(planErr)
	}
	page.Plan = &p
	if err := audit.CheckNote(page.Note); err != nil {
		return page.refuse(http.StatusUnprocessableEntity, fmt.Sprintf("The note %v.", err)), nil
	}
	if r.PostForm.Get("digest") != page.Digest() {
		return page.refuse(http.StatusConflict,
			"Nothing was done, because the form was edited or things have changed since the preview. This is what would happen now."), nil
	}
	return c.carryOut(r, page)
}

// failure shows why there is no plan. Stripe is asked first, because a broken connection to it looks like one to PostgreSQL.
func (page *actionPage) failure(err error) (view, error) {
	call, fromStripe := errors.AsType[*stripeapi.Error](err)
	switch {
	case fromStripe && (call.Status == 0 || call.Status >= http.StatusInternalServerError):
		return page.refuse(http.StatusBadGateway, "Stripe does not answer, and nothing was done. Try again later. "+sentence(err)), nil
	case errors.Is(err, context.DeadlineExceeded):
		return page.refuse(http.StatusGatewayTimeout, "Working this out took too long, and nothing was done. "+sentence(err)), nil
	case !fromStripe && db.IsOutage(err):
		return view{}, err
	}
	return page.refuse(http.StatusUnprocessableEntity, sentence(err)), nil
}

// fillIn returns the page with its form, and with the values exactly as the form will show them.
func (c *Console) fillIn(r *http.Request, a action) (*actionPage, error) {
	page := &actionPage{
		Name:    r.PathValue("name"),
		Values:  url.Values{},
		Fixed:   url.Values{},
		Request: rand.Text(),
		Note:    strings.TrimSpace(r.PostForm.Get("note")),
	}
	for name, values := range r.Form {
		if slices.Contains([]string{"preview", "request", "digest", "note"}, name) {
			continue
		}
		for _, value := range values {
			meant, err := c.meant(r.Context(), value)
			if err != nil {
				return nil, err
			}
			page.Values.Add(name, meant)
			page.Fixed.Add(name, meant)
		}
	}
	var err error
	page.form, err = a.form(c, r.Context(), page.Values)
	for i := range page.Fields {
		f := &page.Fields[i]
		page.Fixed.Del(f.Name)
		page.Values.Set(f.Name, f.choose(page.Values.Get(f.Name)))
	}
	return page, err
}

// meant drops the spaces that pasting leaves around a value, unless they are part of a known id.
func (c *Console) meant(ctx context.Context, value string) (string, error) {
	trimmed := strings.TrimSpace(value)
	if err := schema.CheckID(trimmed); trimmed != "" && err != nil {
		return "", pageError{http.StatusBadRequest, fmt.Sprintf("A value %v.", err)}
	}
	couldBeID := schema.CheckID(value) == nil
	if trimmed == value || !couldBeID {
		return trimmed, nil
	}
	meanings, err := c.queries.Identify(ctx, value)
	if len(meanings) > 0 {
		return value, err
	}
	return trimmed, err
}

// choose returns the value that the field shows. A browser shows a choice's first option if none is selected.
func (f *field) choose(value string) string {
	offered := slices.ContainsFunc(f.Options, func(o option) bool { return o.Value == value })
	switch {
	case offered || len(f.Options) == 0:
	case value == "":
		return f.Options[0].Value
	default:
		f.Options = append(f.Options, option{value, value})
	}
	return value
}

func (c *Console) carryOut(r *http.Request, page *actionPage) (view, error) {
	// Closing the tab must not stop an action halfway.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), longTimeout)
	defer cancel()
	actor, _, _ := r.BasicAuth()
	if c.config.IsAdminToken(actor) { // Someone pasted the password into both boxes.
		actor = ""
	}
	var began bool
	by := audit.Origin{Via: audit.Console, Actor: actor, Note: page.Note, Request: page.Request}
	err := audit.Do(ctx, c.queries, by, page.Plan.Actions, func() (string, error) {
		began = true
		return page.Plan.run(ctx, page.Note)
	})
	if !began && !errors.Is(err, audit.ErrRepeated) {
		return view{}, err
	}
	// The record holds any failure, and the next page shows it.
	return resultAt(page.Back, page.Request), nil
}

func resultAt(address, request string) view {
	separator := "?"
	if strings.Contains(address, "?") {
		separator = "&"
	}
	return view{redirect: address + separator + "done=" + url.QueryEscape(request)}
}

// sentence makes a sentence of an error's text.
func sentence(err error) string {
	text := err.Error()
	if text != "" && 'a' <= text[0] && text[0] <= 'z' {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.TrimSuffix(text, ".") + "."
}
