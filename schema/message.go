package schema

import "time"

// MaxBodyBytes is the largest message body, before compression.
const MaxBodyBytes = 1 << 20

// A Message is a stored event on its way from a stream to the database.
type Message struct {
	// Key is the subject's key, unescaped. It may hold any bytes.
	Key string
	// Token is Key as the producer wrote it in the subject. It is empty for a message that did not come from a stream.
	Token string
	Body  []byte
	// Packed is Body as an S2 block, if it was stored that way.
	Packed []byte
	// StoredAt is when the stream stored the message.
	StoredAt time.Time
}

// An Outcome says what became of an event.
type Outcome string

// The outcomes. An applied or stale event is never looked at again; an ignored
// or dead one is judged afresh if it returns.
const (
	// OutcomeApplied means that the event was taken into account.
	OutcomeApplied Outcome = "applied"
	// OutcomeStale means that the event held nothing newer than what was known.
	OutcomeStale Outcome = "stale"
	// OutcomeIgnored means that no rule concerns the event.
	OutcomeIgnored Outcome = "ignored"
	// OutcomeDead means that the event could not be applied, and is kept as a dead letter.
	OutcomeDead Outcome = "dead"
	// OutcomeHeld means that an event of a catch-up or an import met an obstacle, and is applied once that is gone.
	OutcomeHeld Outcome = "held"
)

// A Receipt is the committed result of one message.
type Receipt struct {
	// ID is the event's own id, if it could be read.
	ID      string  `json:"id"`
	Outcome Outcome `json:"outcome"`
	// Detail is the reason for any outcome but applied.
	Detail string `json:"detail,omitempty"`
	// Duplicate marks a repeat, which changed nothing and got the first result.
	Duplicate bool `json:"duplicate,omitzero"`
	// Action and Code are a task event's result.
	Action string `json:"action,omitempty"`
	Code   string `json:"code,omitempty"`
}
