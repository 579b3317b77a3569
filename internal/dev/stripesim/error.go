package stripesim

import (
	"fmt"
	"net/http"
)

// Error is a refusal, in the form that Stripe's API gives it.
type Error struct {
	Status  int    `json:"-"`
	Type    string `json:"type"`
	Code    string `json:"code,omitzero"`
	Param   string `json:"param,omitzero"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return "simulated Stripe: " + e.Message }

func refuse(format string, args ...any) *Error {
	return &Error{Status: http.StatusBadRequest, Type: "invalid_request_error", Message: fmt.Sprintf(format, args...)}
}

func noSuch(kind, id string) *Error {
	return refuse("No such %s: '%s'", kind, id).withCode("resource_missing").withStatus(http.StatusNotFound)
}

// badReference is for an unknown id in a parameter, which is a 400 where one in the path is a 404.
func badReference(param, kind, id string) *Error {
	return noSuch(kind, id).about(param).withStatus(http.StatusBadRequest)
}

func missing(param string) *Error {
	return refuse("Missing required param: %s.", param).withCode("parameter_missing").about(param)
}

func unknown(param string) *Error {
	return refuse("Received unknown parameter: %s", param).withCode("parameter_unknown").about(param)
}

func (e *Error) about(param string) *Error {
	e.Param = param
	return e
}

func (e *Error) withCode(code string) *Error {
	e.Code = code
	return e
}

func (e *Error) withStatus(status int) *Error {
	e.Status = status
	return e
}

func (e *Error) withType(kind string) *Error {
	e.Type = kind
	return e
}
