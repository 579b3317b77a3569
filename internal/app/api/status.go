package api

import (
	"net/http"

	"github.com/pawl/pawl/internal/ops/status"
	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/router"
)

// StatusRoute returns the pipeline's status. It gives no figure that it could not check.
func StatusRoute(reader *status.Reader) router.Route {
	return router.Route{Pattern: "GET /v1/status", Role: auth.Server, Handler: func(w http.ResponseWriter, r *http.Request) error {
		s := reader.Read(r.Context())
		switch {
		case s.DatabaseErr != nil:
			return s.DatabaseErr
		case s.NATSErr != nil:
			return httpjson.Unavailable("NATS does not answer: %v", s.NATSErr)
		}
		return httpjson.JSON(w, http.StatusOK, s)
	}}
}
