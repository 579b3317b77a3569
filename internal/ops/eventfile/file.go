// Package eventfile is the work behind `pawl send`. It reads Stripe events from a file, and posts them, signed, to
// a webhook.
package eventfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/pawl/pawl/schema"
)

// MaxFileBytes bounds one file, which is read whole so that nothing is sent from a damaged one.
const MaxFileBytes = 1 << 30

// An Event is a saved event.
type Event struct {
	ID   string
	Body []byte
}

// Read returns the events in a sequence of JSON values, each of them an event, an array of events or a Stripe list.
func Read(file io.Reader) ([]Event, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), MaxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > MaxFileBytes {
		return nil, errors.New("it is over 1 GiB long; split it")
	}
	lineAt := func(offset int64) int { return 1 + bytes.Count(text[:offset], []byte("\n")) }

	var events []Event
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)); ; {
		value, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) {
			break
		}
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return nil, fmt.Errorf("line %d is not JSON: %w", lineAt(syntax.ByteOffset), syntax.Err)
		} else if err != nil {
			return nil, err
		}
		start := decoder.InputOffset() - int64(len(value))
		for _, item := range itemsOf(gjson.ParseBytes(value)) {
			offset := start + int64(item.Index)
			event, err := eventOf(text[offset:][:len(item.Raw)])
			if err != nil {
				return nil, fmt.Errorf("line %d: %w", lineAt(offset), err)
			}
			events = append(events, event)
		}
	}
	if len(events) == 0 {
		return nil, errors.New("it holds no event")
	}
	return events, nil
}

func itemsOf(value gjson.Result) (items []gjson.Result) {
	if data := value.Get("data"); data.IsArray() && !value.Get("id").Exists() {
		value = data
	}
	if !value.IsArray() {
		return []gjson.Result{value}
	}
	return value.Array()
}

func eventOf(body []byte) (Event, error) {
	route, err := schema.RouteStripeEvent(body)
	if err != nil {
		return Event{}, errors.New("this is not a Stripe event, which is an object with an id and a type")
	}
	if len(body) > schema.MaxBodyBytes {
		return Event{}, fmt.Errorf("the event %q is over 1 MiB long", route.ID)
	}
	return Event{route.ID, body}, nil
}
