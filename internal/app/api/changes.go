package api

import (
	"context"
	"errors"
	"net/http"

	"github.com/pawl/pawl/internal/billing/changes"
	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/router"
)

// ChangesRoute returns the change feed's route. Its long polls end early once serving does.
func ChangesRoute(serving context.Context, feed *changes.Feed) router.Route {
	handler := func(w http.ResponseWriter, r *http.Request) error {
		limit, err := httpjson.Limit(r, maxPage, maxPage)
		if err != nil {
			return err
		}
		wait, err := httpjson.Wait(r)
		if err != nil {
			return err
		}
		var page changes.Page
		if after := r.URL.Query().Get("after"); wait == 0 {
			page, err = feed.Read(r.Context(), after, limit)
		} else {
			patience, cancel := context.WithTimeout(r.Context(), wait)
			defer cancel()
			defer context.AfterFunc(serving, cancel)()
			page, err = feed.Await(r.Context(), patience.Done(), after, limit)
		}
		switch {
		case errors.Is(err, changes.ErrMalformed):
			return httpjson.Invalid("after", "%v", err)
		case errors.Is(err, changes.ErrGone):
			return httpjson.Errorf(http.StatusGone, "cursor_gone", "%v", err)
		case errors.Is(err, changes.ErrBusy):
			return httpjson.Errorf(http.StatusServiceUnavailable, "busy", "%v", err)
		case err != nil:
			return err
		}
		return httpjson.JSON(w, http.StatusOK, page)
	}
	return router.Route{Pattern: "GET /v1/changes", Role: auth.Server, Handler: handler, Timeout: httpjson.MaxWait + router.Timeout}
}
