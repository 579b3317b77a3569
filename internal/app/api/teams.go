package api

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/internal/billing/members"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/router"
)

type teamsAPI struct {
	pool   *pgxpool.Pool
	writer *billing.Writer
}

// TeamRoutes returns the routes that list, add and remove a team's members.
func TeamRoutes(pool *pgxpool.Pool, writer *billing.Writer) []router.Route {
	t := teamsAPI{pool, writer}
	return []router.Route{
		{Pattern: "GET /v1/users/{id}/members", Role: auth.Server, Handler: t.list},
		{Pattern: "GET /v1/users/{id}/members/{member}", Role: auth.Server, Handler: t.get},
		{Pattern: "PUT /v1/users/{id}/members/{member}", Role: auth.Server, Handler: t.put},
		{Pattern: "DELETE /v1/users/{id}/members/{member}", Role: auth.Server, Handler: t.remove},
	}
}

func (t teamsAPI) list(w http.ResponseWriter, r *http.Request) error {
	owner, ownerErr := httpjson.PathID(r, "id")
	limit, limitErr := httpjson.Limit(r, maxPage, maxPage)
	after := r.URL.Query().Get("after")
	if err := cmp.Or(ownerErr, limitErr, checkOptionalID("after", after)); err != nil {
		return err
	}
	page, err := members.List(r.Context(), db.New(t.pool), owner, after, limit)
	if err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, page)
}

func (t teamsAPI) get(w http.ResponseWriter, r *http.Request) error {
	owner, user, err := memberInPath(r)
	if err != nil {
		return err
	}
	member, err := members.Get(r.Context(), db.New(t.pool), owner, user)
	if err != nil {
		return teamProblem(err)
	}
	return httpjson.JSON(w, http.StatusOK, member)
}

func (t teamsAPI) put(w http.ResponseWriter, r *http.Request) error {
	owner, user, err := memberInPath(r)
	var request struct {
		Role string `json:"role"`
	}
	if err := cmp.Or(err, httpjson.ReadOptionalJSON(w, r, &request)); err != nil {
		return err
	}
	if err := checkOptionalID("role", request.Role); err != nil {
		return err
	}
	member, err := members.Put(r.Context(), t.pool, owner, user, request.Role)
	if errors.Is(err, members.ErrNoWorkspace) {
		err = t.writer.MakeWorkspace(r.Context(), owner)
		if err == nil {
			member, err = members.Put(r.Context(), t.pool, owner, user, request.Role)
		}
	}
	if err != nil {
		return teamProblem(err)
	}
	return httpjson.JSON(w, http.StatusOK, member)
}

func (t teamsAPI) remove(w http.ResponseWriter, r *http.Request) error {
	owner, user, err := memberInPath(r)
	if err != nil {
		return err
	}
	if err := members.Remove(r.Context(), t.pool, owner, user); err != nil {
		return teamProblem(err)
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func memberInPath(r *http.Request) (owner, user string, err error) {
	owner, ownerErr := httpjson.PathID(r, "id")
	user, userErr := httpjson.PathID(r, "member")
	return owner, user, cmp.Or(ownerErr, userErr)
}

func checkOptionalID(field, id string) error {
	if id == "" {
		return nil
	}
	return httpjson.CheckID(field, id)
}

func teamProblem(err error) error {
	switch {
	case errors.Is(err, members.ErrNoSeat):
		return httpjson.Errorf(http.StatusConflict, "no_seat", "%v", err)
	case errors.Is(err, members.ErrNoMember):
		return httpjson.Errorf(http.StatusNotFound, "no_member", "%v", err)
	case errors.Is(err, members.ErrOwner):
		return httpjson.Errorf(http.StatusConflict, "is_owner", "%v", err)
	case db.IsLockTimeout(err):
		return httpjson.Errorf(http.StatusServiceUnavailable, "busy", "another transaction holds this team; try again")
	}
	return err
}
