package api

import (
	"errors"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/checkout"
)

// What a request for a Checkout is counted as if it gets no destination.
const (
	checkoutConflict checkout.Result = "conflict"
	checkoutInvalid  checkout.Result = "invalid"
	checkoutFailed   checkout.Result = "failed"
)

func newCheckoutCounter(registry prometheus.Registerer) *prometheus.CounterVec {
	counter := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{
		Name: "pawl_checkout_requests_total",
		Help: "Requests for a Checkout, by what they got.",
	}, []string{"result"})
	results := []checkout.Result{checkout.Created, checkout.Reused, checkout.Portal, checkout.Update, checkoutConflict, checkoutInvalid, checkoutFailed}
	for _, result := range results {
		counter.WithLabelValues(string(result))
	}
	return counter
}

func (s sellingAPI) checkout(w http.ResponseWriter, r *http.Request) error {
	var request checkout.Request
	if err := httpjson.ReadJSON(w, r, &request); err != nil {
		return err
	}
	to, err := s.guard.Checkout(r.Context(), request)
	if err != nil {
		return err
	}
	s.checkouts.WithLabelValues(string(to.Result)).Inc()
	return httpjson.JSON(w, http.StatusOK, to)
}

// countFailures counts the requests for a Checkout that end in an error, by the answer that they get.
func (s sellingAPI) countFailures(handler httpjson.Func) httpjson.Func {
	return func(w http.ResponseWriter, r *http.Request) error {
		err := stripeProblem(r.Context(), handler(w, r))
		if err != nil {
			s.checkouts.WithLabelValues(string(failureResult(err))).Inc()
		}
		return err
	}
}

func failureResult(err error) checkout.Result {
	problem, ok := errors.AsType[*httpjson.Problem](err)
	switch {
	case !ok || problem.Status >= http.StatusInternalServerError:
		return checkoutFailed
	case problem.Status == http.StatusConflict:
		return checkoutConflict
	}
	return checkoutInvalid
}

func (s sellingAPI) sync(w http.ResponseWriter, r *http.Request) error {
	id, err := httpjson.PathID(r, "session_id")
	if err != nil {
		return err
	}
	user, err := s.guard.Sync(r.Context(), id)
	if err != nil {
		return err
	}
	return s.answerEntitlement(w, r, user)
}

func (s sellingAPI) portal(w http.ResponseWriter, r *http.Request) error {
	var request struct {
		UserID    string `json:"user_id"`
		ReturnURL string `json:"return_url"`
	}
	if err := httpjson.ReadJSON(w, r, &request); err != nil {
		return err
	}
	address, err := s.guard.OpenOwnPortal(r.Context(), request.UserID, request.ReturnURL)
	if err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, struct {
		URL string `json:"url"`
	}{address})
}

func (s sellingAPI) putCustomer(w http.ResponseWriter, r *http.Request) error {
	user, err := httpjson.PathID(r, "id")
	if err != nil {
		return err
	}
	var request checkout.CustomerRequest
	if err := httpjson.ReadOptionalJSON(w, r, &request); err != nil {
		return err
	}
	customer, err := s.guard.SetCustomer(r.Context(), user, request)
	if err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, customer)
}
