package contacts

import (
	"net/url"
	"slices"
	"strings"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/schema"
)

const userPrefix = "user:"

// UserTie returns the tie of the events that name a user. It has no space, and is unlike any id of Stripe's.
func UserTie(user string) string { return userPrefix + url.QueryEscape(user) }

// IsUserTie tells a UserTie from an id.
func IsUserTie(tie string) bool { return strings.HasPrefix(tie, userPrefix) }

// Ties returns what leads from a buyer to an event of any type, whether or not a rule reads it: the id of its
// object, the ids of the buyer's other objects that this points to, and the user whom it names. For example, a
// session names ann and a payment intent, and a charge, which holds her email, names only that payment intent.
//
// No tie has a space. With a nil policy, only a client_reference_id names a user.
func Ties(links schema.Links, policy *rules.Policy) (ties []string) {
	for _, id := range links.IDs {
		if !strings.ContainsAny(id, " :") && !slices.Contains(ties, id) {
			ties = append(ties, id)
		}
	}
	user := links.Names[schema.ClientReferenceID]
	if policy != nil {
		user = policy.User(links.Names)
	}
	if schema.CheckID(user) == nil {
		ties = append(ties, UserTie(user))
	}
	return ties
}
