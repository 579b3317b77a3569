package notify

import (
	"math/rand/v2"
	"net/http"
	"time"

	"github.com/pawl/pawl/internal/billing/notices"
)

const (
	// The gap between attempts doubles from firstGap to longestGap.
	firstGap   = 5 * time.Second
	longestGap = time.Hour
	// longestRetryAfter bounds the wait that a receiver can ask for.
	longestRetryAfter = 12 * time.Hour

	// A notice is given up once it is this old and has failed this often. The second
	// condition gives a fair chance to one that spent its days behind another, or was resent.
	retryFor       = 72 * time.Hour
	fewestAttempts = 5
)

// judge decides what becomes of a notice after an attempt.
func judge(claim notices.Claim, r reply) notices.Outcome {
	o := notices.Outcome{Claim: claim, Error: r.problem}
	switch {
	case r.problem == "":
		o.State = notices.Delivered
	case r.status == http.StatusGone: // The application has deleted the user, say. That is no reason to hold up the others.
		o.State = notices.GivenUp
	case claim.Age >= retryFor && claim.Attempts+1 >= fewestAttempts:
		o.State = notices.GivenUp
	default:
		o.State = notices.Waiting
		gap := min(firstGap<<min(claim.Attempts, 20), longestGap)
		// The jitter spreads out the users who failed together.
		o.Wait = max(gap-rand.N(gap/5), min(r.retryAfter, longestRetryAfter))
	}
	return o
}
