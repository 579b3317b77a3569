package schema

import (
	"bytes"
	"errors"
	"io"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// envelope is the part of an event that is the same for every type. Its values point into the body.
type envelope struct {
	id, eventType, account, context, relatedID string
	livemode, thin                             bool
	created, object, previous                  jsontext.Value
}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// readEnvelope checks and splits a body in one pass, since every event is read by the ingress and again by its consumer.
func readEnvelope(body []byte) (env envelope, err error) {
	decoder := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset(bytes.NewBuffer(body), tolerantText)

	var id, kind, eventType, livemode, account, context, related jsontext.Value
	keep := func(in *jsontext.Value) error {
		value, err := decoder.ReadValue()
		if in != nil {
			*in = body[int(decoder.InputOffset())-len(value):][:len(value)]
		}
		return err
	}
	top := map[string]*jsontext.Value{
		"id": &id, "object": &kind, "type": &eventType, "created": &env.created,
		"livemode": &livemode, "account": &account, "context": &context, "related_object": &related,
	}
	data := map[string]*jsontext.Value{"object": &env.object, "previous_attributes": &env.previous}
	err = eachMember(decoder, func(name string) error {
		if name == "data" {
			return eachMember(decoder, func(name string) error { return keep(data[name]) })
		}
		return keep(top[name])
	})
	if _, end := decoder.ReadToken(); err != nil || !errors.Is(end, io.EOF) {
		return envelope{}, errors.New("the body is not JSON")
	}
	text := func(value jsontext.Value) string { return gjson.ParseBytes(value).Str }
	env.id = text(id)
	env.eventType = text(eventType)
	env.account = text(account)
	env.relatedID = gjson.GetBytes(related, "id").Str
	env.livemode = livemode.Kind() == 't'
	env.thin = text(kind) == "v2.core.event"
	env.context = text(context)
	if env.id == "" || env.eventType == "" {
		return envelope{}, errors.New("the body is not a Stripe event: it needs an id and a type")
	}
	return env, nil
}

// eachMember has read consume the value of each of an object's members. Any other value has none.
func eachMember(decoder *jsontext.Decoder, read func(name string) error) error {
	if decoder.PeekKind() != '{' {
		return decoder.SkipValue()
	}
	_, err := decoder.ReadToken()
	for err == nil {
		var token jsontext.Token
		token, err = decoder.ReadToken()
		if err != nil || token.Kind() == '}' {
			break
		}
		err = read(token.String())
	}
	return err
}
