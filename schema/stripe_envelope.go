package schema

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// envelope is the part of an event that is the same for every type. Its values point into the body.
type envelope struct {
	id, eventType, account, context, relatedID string
	livemode, thin                             bool
	created                                    jsontext.Value
	object, previous                           object
}

// An object is an event's data.object or previous_attributes, with the values of its linkFields.
type object struct {
	raw   jsontext.Value
	links [len(linkFields)]jsontext.Value
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// readEnvelope checks and splits a body in one pass, since every event is read by the ingress and again by its consumer.
func readEnvelope(body []byte) (env envelope, _ error) {
	s := scanner{decoder: decoders.Get().(*jsontext.Decoder), body: body}
	defer decoders.Put(s.decoder)
	s.decoder.Reset(bytes.NewBuffer(body), tolerantText)

	for name := range s.members() {
		if string(name) == "data" {
			env.readData(&s)
		} else {
			env.set(name, s.value())
		}
	}
	if _, end := s.decoder.ReadToken(); s.err != nil || !errors.Is(end, io.EOF) {
		return envelope{}, errors.New("the body is not JSON")
	}
	if env.id == "" || env.eventType == "" {
		return envelope{}, errors.New("the body is not a Stripe event: it needs an id and a type")
	}
	return env, nil
}

func (env *envelope) set(name []byte, value jsontext.Value) {
	switch string(name) {
	case "id":
		env.id = gjson.ParseBytes(value).Str
	case "type":
		env.eventType = gjson.ParseBytes(value).Str
	case "account":
		env.account = gjson.ParseBytes(value).Str
	case "context":
		env.context = gjson.ParseBytes(value).Str
	case "related_object":
		env.relatedID = gjson.GetBytes(value, "id").Str
	case "object":
		env.thin = gjson.ParseBytes(value).Str == "v2.core.event"
	case "livemode":
		env.livemode = value.Kind() == 't'
	case "created":
		env.created = value
	}
}

func (env *envelope) readData(s *scanner) {
	for name := range s.members() {
		switch string(name) {
		case "object":
			env.object = s.object()
		case "previous_attributes":
			env.previous = s.object()
		default:
			s.value()
		}
	}
}

// A scanner walks through a body without copying it. It reads nothing after its first error.
type scanner struct {
	decoder *jsontext.Decoder
	body    []byte
	err     error
}

func (s *scanner) value() jsontext.Value {
	if s.err != nil {
		return nil
	}
	var value jsontext.Value
	value, s.err = s.decoder.ReadValue()
	end := int(s.decoder.InputOffset())
	return s.body[end-len(value) : end]
}

// members yields the names in an object, and the caller must read each one's value. Any other value is skipped.
// Names are not unescaped, since Stripe's have no escapes.
func (s *scanner) members() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if s.decoder.PeekKind() != '{' {
			s.value()
			return
		}
		_, s.err = s.decoder.ReadToken()
		for s.err == nil && s.decoder.PeekKind() != '}' {
			if quoted := s.value(); s.err != nil || !yield(quoted[1:len(quoted)-1]) {
				return
			}
		}
		if s.err == nil {
			_, s.err = s.decoder.ReadToken()
		}
	}
}

func (s *scanner) object() (o object) {
	start := s.decoder.InputOffset()
	for name := range s.members() {
		value := s.value()
		if i := slices.Index(linkFields[:], string(name)); i >= 0 {
			o.links[i] = value
		}
	}
	o.raw = bytes.TrimLeft(s.body[start:s.decoder.InputOffset()], ": \t\r\n")
	return o
}
