package api

import (
	"errors"
	"net/http"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/audit"
	"github.com/pawl/pawl/internal/ops/erasure"
	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/router"
)

// erasurePatience is most of the time that a request has.
const erasurePatience = 7 * time.Second

type erasureAPI struct{ queries *db.Queries }

// ErasureRoute returns the route behind an application's "delete my account".
func ErasureRoute(queries *db.Queries) router.Route {
	return router.Route{Pattern: "POST /v1/users/{id}/erasure", Role: auth.Server, Handler: erasureAPI{queries}.erase}
}

func (e erasureAPI) erase(w http.ResponseWriter, r *http.Request) error {
	user, err := httpjson.PathID(r, "id")
	if err != nil {
		return err
	}
	by, err := originOf(r)
	if err != nil {
		return err
	}
	var progress erasure.Progress
	err = audit.Do(r.Context(), e.queries, by, erasure.Actions(user), func() (_ string, err error) {
		progress, err = erasure.Erase(r.Context(), e.queries, user, erasurePatience)
		return "", err
	})
	if refusal, refused := errors.AsType[erasure.Refusal](err); refused {
		return httpjson.Errorf(http.StatusConflict, "still_billed", "%s", refusal)
	}
	if err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, struct {
		UserID string `json:"user_id"`
		Done   bool   `json:"done"`
	}{user, progress.Done})
}
