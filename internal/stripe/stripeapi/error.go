package stripeapi

import (
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	"github.com/stripe/stripe-go/v76"
)

// An Error is a call that did not succeed.
type Error struct {
	// Call is the method and path.
	Call string
	// Status is zero if no answer could be read.
	Status int
	// Type, Code, Param and Message are Stripe's own.
	Type, Code, Param, Message string
	RequestID                  string
	// Refused reports that the call certainly had no effect. Otherwise the
	// outcome is unknown: repeat it under the same idempotency key, or look.
	Refused bool

	cause error
}

func (e *Error) Error() string {
	var text string
	switch e.Status {
	case 0:
		return fmt.Sprintf("no answer from Stripe to %s: %v", e.Call, e.cause)
	case http.StatusUnauthorized:
		// Stripe's message shows part of the key.
		text = "Stripe does not accept the API key: check --stripe-api-key against the Dashboard's API keys page"
	default:
		text = fmt.Sprintf("Stripe answered %s with %d: %s", e.Call, e.Status, strings.TrimSuffix(e.Message, "."))
	}
	if e.RequestID != "" {
		text += " (" + e.RequestID + ")"
	}
	return text
}

func (e *Error) Unwrap() error { return e.cause }

// Refused reports whether err is a call that certainly had no effect.
func Refused(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Refused
}

// NotFound reports whether err is Stripe's word that the object does not exist.
// A 404 for an unknown address, as from a wrong --stripe-api-url, is not.
func NotFound(err error) bool {
	e, ok := errors.AsType[*Error](err)
	return ok && e.Status == http.StatusNotFound && e.Code == string(stripe.ErrorCodeResourceMissing)
}

// Status returns the HTTP status that Stripe answered with, or zero.
func Status(err error) int {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Status
	}
	return 0
}

// errUnreadable replaces stripe-go's errors for a bad body, which quote the body.
var errUnreadable = errors.New("the reply is not one of Stripe's; check --stripe-api-url")

// quotedKey matches the ends of the key, which Stripe shows when it lacks a permission.
var quotedKey = regexp.MustCompile(`\b[rs]k_(live|test|org)_[\w*]+`)

func newError(call string, err error) *Error {
	answer, ok := errors.AsType[*stripe.Error](err)
	if !ok {
		if broken, ok := errors.AsType[transportError](err); ok {
			return &Error{Call: call, cause: broken.error}
		}
		return &Error{Call: call, cause: errUnreadable}
	}
	status := answer.HTTPStatusCode
	return &Error{
		Call: call, Status: status, Type: string(answer.Type), Code: string(answer.Code), Param: answer.Param,
		Message: quotedKey.ReplaceAllString(answer.Msg, "…"), RequestID: answer.RequestID,
		// A 409 says that the same key is in flight, and may yet succeed.
		Refused: status < http.StatusInternalServerError && status != http.StatusConflict,
	}
}

// NotServed reports that a list does not exist, as on a stand-in for Stripe that has only the main ones.
func NotServed(err error) bool {
	return Status(err) == http.StatusNotFound && !NotFound(err)
}

// Missing reports whether Stripe lacks the object of a call, or one that its parameters name.
func Missing(err error) bool {
	failure, ok := errors.AsType[*Error](err)
	return ok && failure.Code == string(stripe.ErrorCodeResourceMissing)
}

// Final reports whether repeating the call under its key would only fail again. Stripe replays a 500.
func (e *Error) Final() bool {
	status := e.Status
	return status >= http.StatusBadRequest && status <= http.StatusInternalServerError &&
		status != http.StatusConflict && status != http.StatusTooManyRequests
}
