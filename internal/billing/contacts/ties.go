package contacts

import (
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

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
func Ties(body []byte, policy *rules.Policy) []string {
	var found ties
	gjson.GetBytes(body, "data").ForEach(func(name, object gjson.Result) bool {
		// A detached payment method has its customer only among its previous attributes.
		if name.Str == "object" || name.Str == "previous_attributes" {
			found.read(object, policy, name.Str == "object")
		}
		return true
	})
	return found
}

type ties []string

func (t *ties) read(object gjson.Result, policy *rules.Policy, current bool) {
	named := schema.Metadata{}
	object.ForEach(func(field, value gjson.Result) bool {
		switch field.Str {
		case "id", "customer", "subscription", "invoice", "payment_intent", "setup_intent", "charge", "latest_charge", "payment_method":
			t.addID(value)
		case "parent":
			t.addID(value.Get("subscription_details.subscription"))
		case "payment":
			t.addID(value.Get("payment_intent"))
		case schema.ClientReferenceID:
			named[field.Str] = value.Str
		case "metadata":
			for key, text := range value.Map() {
				named[key] = text.String()
			}
		}
		return true
	})
	user := named[schema.ClientReferenceID]
	if policy != nil {
		user = policy.User(named)
	}
	if current && schema.CheckID(user) == nil {
		t.add(UserTie(user))
	}
}

func (t *ties) addID(value gjson.Result) {
	if value.IsObject() {
		value = value.Get("id")
	}
	if schema.CheckID(value.Str) == nil && !strings.ContainsAny(value.Str, " :") {
		t.add(value.Str)
	}
}

func (t *ties) add(tie string) {
	if !slices.Contains(*t, tie) {
		*t = append(*t, tie)
	}
}
