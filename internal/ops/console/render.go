package console

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/platform/deadletter"
	"github.com/pawl/pawl/schema"
)

// An offering says which buttons a page may show.
type offering struct{ mayAct, hasStripeKey bool }

// templates holds the pages for each offering. Whoever may only look is offered nothing.
var templates = map[offering]*template.Template{
	{}: parsePages(offering{}), {mayAct: true}: parsePages(offering{mayAct: true}), {true, true}: parsePages(offering{true, true}),
}

func parsePages(o offering) *template.Template {
	return template.Must(template.New("").Funcs(functions).Funcs(template.FuncMap{
		"mayAct":        func() bool { return o.mayAct },
		"mayCallStripe": func() bool { return o.hasStripeKey },
	}).ParseFS(files, "pages/*.html"))
}

// A view is a template and its data, or else a redirect.
type view struct {
	template, title string
	data            any
	status          int
	redirect        string
}

var errNoSuchPage = pageError{http.StatusNotFound, "The console has no such page."}

// A pageError is an error whose text is meant for the operator, and is shown as the page.
type pageError struct {
	status int
	text   string
}

func (e pageError) Error() string { return e.text }

// frame is what the top and the bottom of every page need.
type frame struct {
	Page, Title, Query, Version string
	Live                        bool
	Now                         time.Time
	// Done is the record of the action that led to this page.
	Done []audit.Record
}

func (c *Console) page(timeout time.Duration, build func(*http.Request) (view, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), timeout)
		defer cancel()
		r = r.WithContext(ctx)
		v, err := build(r)
		var done []audit.Record
		if request := parameter(r, "done"); request != "" && err == nil {
			done, err = audit.OfRequest(ctx, c.queries, request)
		}
		switch {
		case err != nil:
			failure := pageErrorOf(r, err)
			v = view{template: "error.html", title: http.StatusText(failure.status), data: failure.text, status: failure.status}
		case v.redirect != "":
			http.Redirect(w, r, v.redirect, http.StatusSeeOther)
			return
		}
		f := frame{
			Page: strings.TrimSuffix(v.template, ".html"), Title: v.title, Query: r.Form.Get("q"), Version: c.config.Version,
			Live: v.template == "overview.html" && r.URL.Query().Has("live"), Now: time.Now(), Done: done,
		}
		pages := templates[offering{mayAct: mayAct(r), hasStripeKey: mayAct(r) && c.config.Stripe != nil}]
		var page bytes.Buffer
		if err := cmp.Or(
			pages.ExecuteTemplate(&page, "top", f), pages.ExecuteTemplate(&page, v.template, v.data), pages.ExecuteTemplate(&page, "bottom", f),
		); err != nil {
			http.Error(w, pageErrorOf(r, err).text, http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(cmp.Or(v.status, http.StatusOK))
		_, _ = w.Write(bytes.ToValidUTF8(page.Bytes(), []byte("\uFFFD"))) // A reader who has gone cannot be told.
	}
}

func pageErrorOf(r *http.Request, err error) pageError {
	if meant, ok := errors.AsType[pageError](err); ok {
		return meant
	}
	switch {
	case errors.Is(err, deadletter.ErrUnknown):
		return pageError{http.StatusNotFound, "There is " + err.Error() + "."}
	case db.IsOutage(err) || r.Context().Err() != nil:
		return pageError{http.StatusServiceUnavailable, "PostgreSQL does not answer, and this page needs it. The overview shows what is still known."}
	}
	zerolog.Ctx(r.Context()).Error().Err(err).Str("route", r.Pattern).Msg("a console page failed")
	return pageError{http.StatusInternalServerError, "The page failed; Pawl's log has the cause."}
}

// parameter returns a value from the address, as text that PostgreSQL can compare.
func parameter(r *http.Request, name string) string {
	return db.Text(r.URL.Query().Get(name), schema.MaxKeyBytes)
}

func number(r *http.Request, name string, otherwise int64) (int64, error) {
	if parameter(r, name) == "" {
		return otherwise, nil
	}
	n, err := strconv.ParseInt(parameter(r, name), 10, 64)
	if err != nil {
		return 0, pageError{http.StatusBadRequest, fmt.Sprintf("The address has %s, which must be a number.", name)}
	}
	return n, nil
}
