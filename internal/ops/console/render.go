package console

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"html/template"
	"net/http"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/platform/db"
	"github.com/pawl/pawl/internal/platform/deadletter"
)

var templates = template.Must(template.New("").Funcs(template.FuncMap{
	"when": when, "ago": ago, "join": strings.Join, "describe": deadletter.Describe,
	"words": func(name string) string { return strings.ReplaceAll(name, "_", " ") },
	// prose splits text at backticks. The parts at odd positions are commands, which the template shows as code.
	"prose": func(text string) []string { return strings.Split(text, "`") },
	"odd":   func(i int) bool { return i%2 == 1 },
}).ParseFS(files, "pages/*.html"))

// A view is a template and its data.
type view struct {
	template, title string
	data            any
	status          int
}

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
}

func (c *Console) page(build func(*http.Request) (view, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		v, err := build(r)
		if err != nil {
			failure := pageErrorOf(r, err)
			v = view{"error.html", http.StatusText(failure.status), failure.text, failure.status}
		}
		f := frame{
			Page: strings.TrimSuffix(v.template, ".html"), Title: v.title, Query: r.URL.Query().Get("q"), Version: c.config.Version,
			Live: r.URL.Query().Has("live"), Now: time.Now(),
		}
		var page bytes.Buffer
		if err := cmp.Or(
			templates.ExecuteTemplate(&page, "top", f), templates.ExecuteTemplate(&page, v.template, v.data), templates.ExecuteTemplate(&page, "bottom", f),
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

func when(t *time.Time) string {
	if t == nil {
		return "none"
	}
	return t.UTC().Format(time.DateTime)
}

func ago(t *time.Time) string {
	if t == nil {
		return "never"
	}
	switch past := max(0, time.Since(*t)); {
	case past < 2*time.Minute:
		return fmt.Sprintf("%d s ago", past/time.Second)
	case past < 2*time.Hour:
		return fmt.Sprintf("%d min ago", past/time.Minute)
	case past < 48*time.Hour:
		return fmt.Sprintf("%d h ago", past/time.Hour)
	default:
		return fmt.Sprintf("%d days ago", past/(24*time.Hour))
	}
}
