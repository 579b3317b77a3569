package console

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/schema"
)

// Every action takes the same three steps. A GET shows its form and, once that is filled in, a preview
// from a dry run. The preview's POST plans again, and acts only if the plan is still the one that was shown.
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
	"retry":             {(*Console).retryForm, (*Console).planRetry},
	"discard":           {(*Console).discardForm, (*Console).planDiscard},
	"resend":            {(*Console).resendForm, (*Console).planResend},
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
}

type option struct{ Value, Label string }

type plan struct {
	// Actions are what goes on record. Steps and Changes say what will happen, and Warnings what to think about first.
	Actions         []audit.Action
	Steps, Warnings []string
	Changes         []change
	// run carries it out, with the operator's note.
	run func(ctx context.Context, note string) (result string, err error)
}

// Digest identifies what the preview showed.
func (p plan) Digest() string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q%q%q%q", p.Actions, p.Steps, p.Warnings, p.Changes)))
}

type actionPage struct {
	form
	Name   string
	Values url.Values
	// Fixed holds the values that came with the link, and Chosen all that the plan was made from.
	Fixed, Chosen url.Values
	Plan          *plan
	Problem       string
	Request, Note string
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
	case r.ParseForm() != nil:
		return view{}, pageError{http.StatusBadRequest, "The form is too large, or cannot be read."}
	}
	page := &actionPage{Name: r.PathValue("name"), Values: r.Form, Request: rand.Text(), Note: strings.TrimSpace(r.PostForm.Get("note"))}
	if err := c.fillIn(r.Context(), a, page); err != nil {
		return view{}, err
	}
	shown := view{template: "action.html", title: page.Title, data: page}
	confirmed := r.Method == http.MethodPost
	if confirmed {
		if page.Request = r.PostForm.Get("request"); schema.CheckID(page.Request) != nil {
			return view{}, pageError{http.StatusBadRequest, "An action is confirmed from its preview."}
		}
	}
	if !confirmed && len(page.Fields) > 0 && !r.Form.Has("preview") {
		return shown, nil
	}

	p, err := a.plan(c, r.Context(), page.Values)
	if confirmed {
		// An earlier submission of this form may have changed the plan, even a moment ago, so this is asked after planning.
		if earlier, err := audit.OfRequest(r.Context(), c.queries, page.Request); err != nil || len(earlier) > 0 {
			return resultAt(page.Back, page.Request), err
		}
	}
	switch {
	case db.IsOutage(err):
		return view{}, err
	case err != nil:
		page.Problem, shown.status = sentence(err), http.StatusUnprocessableEntity
		return shown, nil
	}
	switch page.Plan = &p; {
	case !confirmed:
	case audit.CheckNote(page.Note) != nil:
		page.Problem, shown.status = fmt.Sprintf("The note %v.", audit.CheckNote(page.Note)), http.StatusUnprocessableEntity
	case r.PostForm.Get("digest") != p.Digest():
		page.Problem, shown.status = "Nothing was done, because things have changed since the preview. This is what would happen now.", http.StatusConflict
	default:
		return c.carryOut(r, page)
	}
	return shown, nil
}

// fillIn gives the page its form, and sorts its values.
func (c *Console) fillIn(ctx context.Context, a action, page *actionPage) (err error) {
	page.Fixed, page.Chosen = url.Values{}, url.Values{}
	for name, values := range page.Values {
		if name == "preview" || name == "request" || name == "digest" || name == "note" {
			continue
		}
		for i, value := range values {
			if values[i] = strings.TrimSpace(value); values[i] != "" && schema.CheckID(values[i]) != nil {
				return pageError{http.StatusBadRequest, fmt.Sprintf("A value %v.", schema.CheckID(values[i]))}
			}
		}
		page.Fixed[name], page.Chosen[name] = values, values
	}
	page.form, err = a.form(c, ctx, page.Values)
	for _, f := range page.Fields {
		page.Fixed.Del(f.Name)
		page.Chosen.Set(f.Name, page.Values.Get(f.Name))
	}
	return err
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
