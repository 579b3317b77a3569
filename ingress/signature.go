package ingress

import (
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stripe/stripe-go/v76/webhook"

	"github.com/pawl/pawl/internal/platform/httpjson"
)

const (
	codeMissingSignature = "missing_signature"
	codeBadSignature     = "bad_signature"
	codeStaleSignature   = "stale_signature"
	codeFutureSignature  = "future_signature"
)

// verify checks the signature before its age, so that a wrong secret and a wrong clock are told apart.
func verify(body []byte, header string, secrets []string, now time.Time) error {
	refuse := func(code, detail string) error { return httpjson.Errorf(http.StatusBadRequest, code, "%s", detail) }
	if header == "" {
		return refuse(codeMissingSignature, "the request has no Stripe-Signature header")
	}
	if !slices.ContainsFunc(secrets, func(secret string) bool {
		return webhook.ValidatePayloadIgnoringTolerance(body, header, secret) == nil
	}) {
		return refuse(codeBadSignature, "the signature matches none of Pawl's signing secrets")
	}
	// stripe-go would accept any time in the future, and with it a request that can be replayed for ever.
	switch signed := signedAt(header); {
	case signed < now.Add(-webhook.DefaultTolerance).Unix():
		return refuse(codeStaleSignature, "the signature is over 5 minutes old")
	case signed > now.Add(webhook.DefaultTolerance).Unix():
		return refuse(codeFutureSignature, "the signature's time is over 5 minutes ahead of Pawl's clock")
	}
	return nil
}

// signedAt returns the last t of the header, which is the one that stripe-go verified.
func signedAt(header string) (seconds int64) {
	for pair := range strings.SplitSeq(header, ",") {
		if text, ok := strings.CutPrefix(pair, "t="); ok {
			seconds, _ = strconv.ParseInt(text, 10, 64) // One that is not a number counts as none.
		}
	}
	return seconds
}
