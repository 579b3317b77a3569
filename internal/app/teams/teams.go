// Package teams holds the routes that list, add and remove a team's members.
package teams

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

const maxPage = 1000

type handlers struct {
	pool   *pgxpool.Pool
	writer *billing.Writer
}

// Routes returns the routes.
func Routes(pool *pgxpool.Pool, writer *billing.Writer) []router.Route {
	h := handlers{pool, writer}
	return []router.Route{
		{Pattern: "GET /v1/users/{id}/members", Role: auth.Server, Handler: h.list},
		{Pattern: "PUT /v1/users/{id}/members/{member}", Role: auth.Server, Handler: h.put},
		{Pattern: "DELETE /v1/users/{id}/members/{member}", Role: auth.Server, Handler: h.remove},
	}
}

func (h handlers) list(w http.ResponseWriter, r *http.Request) error {
	owner, ownerErr := httpjson.PathID(r, "id")
	limit, limitErr := httpjson.Limit(r, maxPage, maxPage)
	after := r.URL.Query().Get("after")
	if err := cmp.Or(ownerErr, limitErr, checkOptional("after", after)); err != nil {
		return err
	}
	page, err := members.List(r.Context(), db.New(h.pool), owner, after, limit)
	if err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, page)
}

func (h handlers) put(w http.ResponseWriter, r *http.Request) error {
	owner, user, err := readPath(r)
	var request struct {
		Role string `json:"role"`
	}
	if err := cmp.Or(err, httpjson.ReadOptionalJSON(w, r, &request)); err != nil {
		return err
	}
	if err := checkOptional("role", request.Role); err != nil {
		return err
	}
	wanted := members.Member{UserID: user, Role: request.Role}
	member, err := members.Put(r.Context(), h.pool, owner, wanted)
	if errors.Is(err, members.ErrNoWorkspace) {
		if err = h.writer.MakeWorkspace(r.Context(), owner); err == nil {
			member, err = members.Put(r.Context(), h.pool, owner, wanted)
		}
	}
	if err != nil {
		return asProblem(err)
	}
	return httpjson.JSON(w, http.StatusOK, member)
}

func (h handlers) remove(w http.ResponseWriter, r *http.Request) error {
	owner, user, err := readPath(r)
	if err != nil {
		return err
	}
	if err := members.Remove(r.Context(), h.pool, owner, user); err != nil {
		return asProblem(err)
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func readPath(r *http.Request) (owner, user string, err error) {
	owner, ownerErr := httpjson.PathID(r, "id")
	user, userErr := httpjson.PathID(r, "member")
	return owner, user, cmp.Or(ownerErr, userErr)
}

func checkOptional(field, id string) error {
	if id == "" {
		return nil
	}
	return httpjson.CheckID(field, id)
}

func asProblem(err error) error {
	switch {
	case errors.Is(err, members.ErrNoSeat):
		return httpjson.Errorf(http.StatusConflict, "no_seat", "%v", err)
	case errors.Is(err, members.ErrOwner):
		return httpjson.Errorf(http.StatusConflict, "is_owner", "%v", err)
	case db.IsLockTimeout(err):
		return httpjson.Errorf(http.StatusServiceUnavailable, "busy", "another transaction holds this team; try again")
	}
	return err
}
