package schema

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// A StripeEvent is an event of any API version, reduced to what Pawl keeps.
// Either one of its objects is set, or Ignored is.
type StripeEvent struct {
	ID       string
	Type     string
	Created  Time
	Livemode bool
	// Account is the connected account that the event is from, if any.
	Account string
	// Context is the account that the event is from, if it came through an organization's event destination.
	Context string
	// Ignored says why no rule concerns the event.
	Ignored string
	Links   Links

	Subscription *Subscription
	// Previous is the subscription with the event's previous_attributes put back.
	Previous       *Subscription
	Schedule       *Schedule
	Invoice        *Invoice
	InvoicePayment *InvoicePayment
	Checkout       *Checkout
	Purchase       *Purchase
	Charge         *Charge
	Refund         *Refund
	Dispute        *Dispute
	CreditNote     *CreditNote
	Customer       *Customer
	// Related is the object that a thin event points at.
	Related *RelatedObject
}

// ThinPrefix, before the type of a snapshot event, gives the type of the same event in thin form.
const ThinPrefix = "v1."

// A RelatedObject is an object that has to be fetched from Stripe's API.
type RelatedObject struct {
	// Kind is Stripe's name for the type of object, such as "checkout.session".
	Kind string
	ID   string
}

// Fetched reports whether the event is one that Pawl made to carry an object
// read from Stripe's API.
func (e *StripeEvent) Fetched() bool { return strings.HasSuffix(e.Type, ".fetched") }

// objectKind returns the kind of object in the events that Pawl has a rule for.
func objectKind(eventType string) string {
	switch eventType {
	case "checkout.session.completed", "checkout.session.async_payment_succeeded",
		"checkout.session.async_payment_failed", "checkout.session.expired", "checkout.session.fetched":
		return "checkout.session"
	case "invoice.paid", "invoice.payment_succeeded", "invoice.payment_failed", "invoice.payment_action_required",
		"invoice.finalized", "invoice.finalization_failed", "invoice.sent", "invoice.overdue",
		"invoice.voided", "invoice.marked_uncollectible", "invoice.updated", "invoice.fetched":
		return "invoice"
	case "credit_note.created", "credit_note.updated", "credit_note.voided", "credit_note.fetched":
		return "credit_note"
	case "invoice_payment.paid", "invoice_payment.fetched":
		return "invoice_payment"
	case "charge.refunded", "charge.fetched":
		return "charge"
	case "refund.created", "refund.updated", "refund.failed", "charge.refund.updated", "refund.fetched":
		return "refund"
	case "customer.created", "customer.updated", "customer.deleted", "customer.fetched":
		return "customer"
	case "subscription_schedule.created", "subscription_schedule.updated", "subscription_schedule.fetched":
		return "subscription_schedule"
	}
	switch {
	case strings.HasPrefix(eventType, "customer.subscription."):
		return "subscription"
	case strings.HasPrefix(eventType, "charge.dispute."):
		return "dispute"
	}
	return ""
}

// DecodeStripeEvent reads an event. With an error it still returns what it could
// read of the envelope, so that the event can be recorded under its id.
func DecodeStripeEvent(body []byte) (StripeEvent, error) {
	env, err := readEnvelope(body)
	if err != nil {
		return StripeEvent{}, err
	}
	if err := CheckID(env.id); err != nil {
		return StripeEvent{}, fmt.Errorf("the event's id %w", err)
	}
	event := StripeEvent{ID: env.id, Type: label(env.eventType), Livemode: env.livemode, Account: label(env.account), Context: label(env.context)}
	event.Links = env.links()
	timeErr := unmarshal(env.created, &event.Created)

	kind := objectKind(env.eventType)
	if env.thin {
		kind = objectKind(strings.TrimPrefix(env.eventType, ThinPrefix))
	}
	switch {
	case kind == "":
		event.Ignored = "no rule concerns this type of event"
		return event, nil
	case timeErr != nil || event.Created == 0:
		return event, errors.New("the event's created is missing or is not a time between 1970 and 9999")
	case env.thin:
		if err := CheckID(env.relatedID); err != nil {
			return event, fmt.Errorf("related_object.id %w", err)
		}
		event.Related = &RelatedObject{Kind: kind, ID: env.relatedID}
		return event, nil
	case env.object.raw.Kind() != '{':
		return event, errors.New("the event has no data.object")
	}

	whole := event
	if err := whole.decodeObject(kind, env.object.raw, env.previous.raw); err != nil {
		return event, fmt.Errorf("%s: %w", kind, err)
	}
	return whole, nil
}

func (e *StripeEvent) decodeObject(kind string, object, previous jsontext.Value) (err error) {
	switch kind {
	case "subscription":
		e.Subscription, e.Previous, err = decodeSubscription(object, previous)
	case "subscription_schedule":
		e.Schedule, err = decodeSchedule(object)
		e.ignoreIf(e.Schedule == nil, "the schedule manages no subscription")
	case "invoice":
		e.Invoice, e.Ignored, err = decodeInvoice(object, e.Type)
	case "invoice_payment":
		e.InvoicePayment, err = decodeInvoicePayment(object)
		e.ignoreIf(e.InvoicePayment == nil, "the payment did not pass through Stripe")
	case "credit_note":
		e.CreditNote, err = decodeCreditNote(object)
		e.ignoreIf(e.CreditNote == nil, "the credit note sends no money back outside Stripe")
	case "checkout.session":
		e.Checkout, e.Purchase, err = decodeCheckout(object, e.Type)
		e.ignoreIf(e.Checkout == nil && e.Purchase == nil, "the session's mode is not subscription, and it is no payment for a plan")
	case "charge":
		e.Charge, err = decodeCharge(object)
	case "refund":
		e.Refund, err = decodeRefund(object)
		e.ignoreIf(e.Refund == nil, "the refund names no charge")
	case "dispute":
		e.Dispute, err = decodeDispute(object)
	case "customer":
		e.Customer, err = decodeCustomer(object, e.Type)
	}
	return err
}

func (e *StripeEvent) ignoreIf(ignored bool, why string) {
	if ignored {
		e.Ignored = why
	}
}

// A signed payload is never refused for its text: a lone surrogate in a
// customer's name must not cost them their access.
var tolerantText = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))

func unmarshal[T any](raw []byte, into *T) error {
	err := json.Unmarshal(raw, into, tolerantText)
	semantic, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return err
	}
	// The library's message quotes the value, and causes are logged.
	field := strings.ReplaceAll(strings.TrimPrefix(string(semantic.JSONPointer), "/"), "/", ".")
	if problem, ok := errors.AsType[valueError](err); ok {
		return fmt.Errorf("%s %w", label(field), problem)
	}
	return fmt.Errorf("%s has the wrong type or is out of range", label(field))
}
