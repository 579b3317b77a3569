package stripesim

import (
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Shape is one side of the API's great divide, version 2025-03-31.basil.
type Shape int

const (
	// Basil keeps periods on subscription items, and links payments to invoices only through invoice payments.
	Basil Shape = iota
	// BeforeBasil is the shape of 2023-10-16, which stripe-go v76 asks for.
	BeforeBasil
)

// APIVersion is the version that payloads of this shape carry.
func (s Shape) APIVersion() string {
	if s == BeforeBasil {
		return "2023-10-16"
	}
	return "2025-07-30.basil"
}

// Format says how an event is written.
type Format struct {
	Shape    Shape
	Thin     bool // Name the object instead of holding it.
	FullSize bool // Indented, with the many fields that real payloads have: 4 to 5 kB for a subscription or an invoice.
	CutLists bool // Items and lines are left out, and their lists say has_more.
	// InvoiceSite is the address of the [Server] that hosts the invoices' pages. Without one their URLs lead nowhere.
	InvoiceSite string
}

// Event is something that happened. It keeps the object as it then was, and is rendered only on demand.
type Event struct {
	ID      string
	Type    string
	Created time.Time
	Format  Format // The account's at the time. Change it to write the same event another way.
	Object  Object

	Before Object // For previous_attributes; may be nil.
	Live   bool
}

// Object is what an event is about: a [Subscription], [Invoice], [Checkout], [Customer], [Charge] and so on.
type Object interface {
	wire(v view) any
	identity() (id, kind, collection string)
}

// Events returns the events so far, oldest first.
func (a *Account) Events() []Event { return snapshots(a, &a.events) }

// TakeEvents returns the events so far and forgets them, so the API no longer lists them.
func (a *Account) TakeEvents() []Event {
	a.mu.Lock()
	defer a.mu.Unlock()
	taken := values(a.events.rows)
	a.events = table[Event]{}
	return taken
}

func (a *Account) emit(eventType string, object Object) { a.emitChange(eventType, nil, object) }

func (a *Account) emitChange(eventType string, before, after Object) {
	e := &Event{ID: a.newID("evt"), Type: eventType, Created: a.ownTime(), Format: a.format, Object: after, Before: before, Live: a.live}
	a.events.add(e.ID, e)
	for _, endpoint := range a.endpoints.rows {
		endpoint.enqueue(*e)
	}
}

// Payload renders the body of the event's webhook.
func (e Event) Payload() []byte {
	if e.Format.Thin {
		return marshal(e.thin(), false)
	}
	return marshal(e.wire(), e.Format.FullSize)
}

// matchesType reports whether a pattern such as "invoice.paid", "invoice.*" or "*" covers the event.
func (e Event) matchesType(pattern string) bool {
	prefix, wild := strings.CutSuffix(pattern, "*")
	return pattern == e.Type || wild && strings.HasPrefix(e.Type, prefix)
}

type wireEvent struct {
	ID         string `json:"id"`
	Object     string `json:"object"`
	APIVersion string `json:"api_version"`
	Created    stamp  `json:"created"`
	Data       struct {
		Object   any `json:"object"`
		Previous any `json:"previous_attributes,omitzero"`
	} `json:"data"`
	Livemode bool           `json:"livemode"`
	Rest     jsontext.Value `json:",embed"`
	Type     string         `json:"type"`
}

// wire ignores the version that a request asks for: an event keeps the shape it was born with.
func (e Event) wire() wireEvent {
	v := view{shape: e.Format.Shape, fullSize: e.Format.FullSize, invoiceSite: e.Format.InvoiceSite, live: e.Live, cutAt: when(e.Format.CutLists, new(0))}
	w := wireEvent{
		ID: e.ID, Object: "event", APIVersion: v.shape.APIVersion(), Created: stampOf(e.Created), Livemode: e.Live,
		Rest: v.rest(restOfEvent), Type: e.Type,
	}
	w.Data.Object = e.Object.wire(v)
	switch before := e.Before.(type) {
	case Subscription:
		w.Data.Previous = v.subscriptionChanges(before, e.Object.(Subscription))
	case Invoice:
		w.Data.Previous = invoiceChanges(before, e.Object.(Invoice))
	case Refund:
		w.Data.Previous = wireRefundChanges{before.Status}
	case Charge:
		w.Data.Previous = chargeChanges(before, e.Object.(Charge))
	case Customer:
		w.Data.Previous = customerChanges(before, e.Object.(Customer))
	}
	return w
}

// thinPrefix makes a thin event's type from a snapshot's.
const thinPrefix = "v1."

type wireThinEvent struct {
	ID       string `json:"id"`
	Object   string `json:"object"`
	Type     string `json:"type"`
	Created  string `json:"created"`
	Livemode bool   `json:"livemode"`
	Related  struct {
		ID   string `json:"id"`
		Type string `json:"type"`
		URL  string `json:"url"`
	} `json:"related_object"`
}

func (e Event) thin() wireThinEvent {
	w := wireThinEvent{
		ID: e.ID, Object: "v2.core.event", Type: thinPrefix + e.Type, Created: e.Created.Format("2006-01-02T15:04:05.000Z"), Livemode: e.Live,
	}
	id, kind, collection := e.Object.identity()
	w.Related.ID, w.Related.Type, w.Related.URL = id, kind, "/v1/"+collection+"/"+id
	return w
}

var (
	// Names are unique by construction, and checking them is slow.
	compact  = json.JoinOptions(json.Deterministic(true), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	indented = json.JoinOptions(compact, jsontext.WithIndent("  "))
)

// marshal takes only this package's wire types, which cannot fail to encode.
func marshal(wire any, indent bool) []byte {
	if indent {
		return Must(json.Marshal(wire, indented))
	}
	return Must(json.Marshal(wire, compact))
}
