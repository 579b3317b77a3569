package api

import (
	"cmp"
	"errors"
	"net/http"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/billing/usage"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/router"
)

type usageAPI struct {
	queries *db.Queries
	counter *usage.Counter
}

// UsageRoutes returns the routes that count against limits. Only a server may count, since a user could give everything back.
func UsageRoutes(pool *pgxpool.Pool) []router.Route {
	u := usageAPI{db.New(pool), usage.NewCounter(pool)}
	return []router.Route{
		{Pattern: "POST /v1/users/{id}/usage/{limit}", Role: auth.Server, Handler: u.consume},
		{Pattern: "GET /v1/users/{id}/usage", Role: auth.User, Handler: u.read},
	}
}

func (u usageAPI) consume(w http.ResponseWriter, r *http.Request) error {
	use, err := readUse(w, r)
	if err != nil {
		return err
	}
	figures, err := u.counter.Consume(r.Context(), use)
	switch {
	case errors.Is(err, usage.ErrUnknownLimit):
		problem := httpjson.NotFound("no plan or add-on has the limit %s", use.Limit)
		problem.Field = "limit"
		return problem
	case errors.Is(err, usage.ErrSeats):
		return httpjson.Invalid("limit", "cannot be counted: %v", err)
	case errors.Is(err, usage.ErrBusy):
		return httpjson.Errorf(http.StatusServiceUnavailable, "busy", "%v", err)
	case db.IsLockTimeout(err):
		return httpjson.Errorf(http.StatusServiceUnavailable, "busy", "another transaction holds this count; try again")
	case err != nil:
		return err
	}
	return httpjson.JSON(w, http.StatusOK, figures)
}

func readUse(w http.ResponseWriter, r *http.Request) (usage.Use, error) {
	user, userErr := httpjson.PathID(r, "id")
	limit, limitErr := httpjson.PathID(r, "limit")
	var request struct {
		Amount *int64  `json:"amount"`
		ID     *string `json:"id"`
	}
	if err := cmp.Or(userErr, limitErr, httpjson.ReadOptionalJSON(w, r, &request)); err != nil {
		return usage.Use{}, err
	}
	use := usage.Use{User: user, Limit: limit, Amount: *cmp.Or(request.Amount, new(int64(1)))}
	if request.ID == nil {
		return use, nil
	}
	use.ID = *request.ID
	return use, httpjson.CheckID("id", use.ID)
}

func (u usageAPI) read(w http.ResponseWriter, r *http.Request) error {
	user, err := auth.PathUser(r)
	if err != nil {
		return err
	}
	figures, err := usage.Read(r.Context(), u.queries, user)
	if err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, struct {
		Usage map[string]usage.Figures `json:"usage"`
	}{figures})
}
