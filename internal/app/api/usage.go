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
		{Pattern: "GET /v1/users/{id}/usage/{limit}", Role: auth.User, Handler: u.history},
	}
}

func (u usageAPI) consume(w http.ResponseWriter, r *http.Request) error {
	use, err := readUse(w, r)
	if err != nil {
		return err
	}
	figures, err := u.counter.Consume(r.Context(), use)
	if err != nil {
		return usageProblem(err, use.Limit)
	}
	return httpjson.JSON(w, http.StatusOK, figures)
}

func usageProblem(err error, limit string) error {
	switch {
	case errors.Is(err, usage.ErrIDReused):
		problem := httpjson.Errorf(http.StatusConflict, "id_reused", "%v", err)
		problem.Field = "id"
		return problem
	case errors.Is(err, usage.ErrUnknownLimit):
		problem := httpjson.NotFound("no plan or add-on has the limit %s", limit)
		problem.Field = "limit"
		return problem
	case errors.Is(err, usage.ErrSeats):
		return httpjson.Invalid("limit", "cannot be counted: %v", err)
	case errors.Is(err, usage.ErrBusy):
		return httpjson.Errorf(http.StatusServiceUnavailable, "busy", "%v", err)
	case db.IsLockTimeout(err):
		return httpjson.Errorf(http.StatusServiceUnavailable, "busy", "another transaction holds this count; try again")
	}
	return err
}

func readUse(w http.ResponseWriter, r *http.Request) (usage.Use, error) {
	user, userErr := httpjson.PathID(r, "id")
	limit, limitErr := httpjson.PathID(r, "limit")
	var request struct {
		Amount    *int64  `json:"amount"`
		ID        *string `json:"id"`
		Done      bool    `json:"done"`
		GivesBack *string `json:"gives_back"`
	}
	if err := cmp.Or(userErr, limitErr, httpjson.ReadOptionalJSON(w, r, &request)); err != nil {
		return usage.Use{}, err
	}
	use := usage.Use{User: user, Limit: limit, Amount: *cmp.Or(request.Amount, new(int64(1))), Done: request.Done}
	if request.GivesBack != nil && use.Amount > 0 {
		return usage.Use{}, httpjson.Invalid("amount", "must be negative beside gives_back")
	}
	var idErr, givesBackErr error
	use.ID, idErr = optionalID("id", request.ID)
	use.GivesBack, givesBackErr = optionalID("gives_back", request.GivesBack)
	return use, cmp.Or(idErr, givesBackErr)
}

func optionalID(field string, id *string) (string, error) {
	if id == nil {
		return "", nil
	}
	return *id, httpjson.CheckID(field, *id)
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

func (u usageAPI) history(w http.ResponseWriter, r *http.Request) error {
	user, userErr := auth.PathUser(r)
	limit, limitErr := httpjson.PathID(r, "limit")
	if err := cmp.Or(userErr, limitErr); err != nil {
		return err
	}
	windows, err := usage.History(r.Context(), u.queries, user, limit)
	if err != nil {
		return usageProblem(err, limit)
	}
	return httpjson.JSON(w, http.StatusOK, struct {
		Windows []usage.Window `json:"windows"`
	}{windows})
}
