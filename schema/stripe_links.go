package schema

import (
	"slices"

	"github.com/tidwall/gjson"
)

// Links say whose an event is. An event of any type has them, whether or not a rule reads it.
type Links struct {
	// IDs are those of the event's object, and of the buyer's other objects that it points to, or did before the event.
	IDs []string
	// Names holds the object's metadata and its client_reference_id.
	Names Metadata
}

// linkFields are the fields from which an event's Links and its route are read.
var linkFields = [...]string{
	"id", "customer", "subscription", "invoice", "payment_intent", "setup_intent", "charge", "latest_charge", "payment_method",
	"parent", "payment", "metadata", ClientReferenceID,
}

// ReadLinks reads nothing but an event's links. A body that is no event has none.
func ReadLinks(body []byte) Links {
	env, _ := readEnvelope(body)
	return env.links()
}

func (env *envelope) links() (links Links) {
	// A detached payment method has its customer only among its previous attributes.
	for _, field := range linkFields {
		for _, id := range [...]string{env.object.id(field), env.previous.id(field)} {
			if CheckID(id) == nil {
				links.IDs = append(links.IDs, id)
			}
		}
	}
	names := wireMetadata{}
	names.add(env.object.link("metadata"))
	if user := env.object.link(ClientReferenceID).Str; user != "" {
		names[ClientReferenceID] = user
	}
	links.Names = Metadata(names)
	return links
}

func (o *object) link(field string) gjson.Result {
	return gjson.ParseBytes(o.links[slices.Index(linkFields[:], field)])
}

// id returns the id of the object that a field leads to, if any.
func (o *object) id(field string) string {
	switch field {
	case "metadata", ClientReferenceID:
		return ""
	case "parent":
		return idOf(o.link(field).Get("subscription_details.subscription"))
	case "payment":
		return idOf(o.link(field).Get("payment_intent"))
	}
	return idOf(o.link(field))
}

// idOf reads an id, which may have been expanded into its object.
func idOf(value gjson.Result) string {
	if value.IsObject() {
		return value.Get("id").Str
	}
	return value.Str
}
