package schema

import (
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/tidwall/gjson"
)

// Time is Stripe's time: whole seconds since 1970. Zero means none.
type Time int64

// MaxTime is the last second that RFC 3339 can write.
const MaxTime Time = 253402300799

// TimeOf is the inverse of Time.UTC.
func TimeOf(t *time.Time) Time {
	if t == nil {
		return 0
	}
	return Time(t.Unix())
}

// UTC returns the time, or nil for none.
func (t Time) UTC() *time.Time {
	if t == 0 {
		return nil
	}
	return new(time.Unix(int64(t), 0).UTC())
}

// Add returns t+d, but no later than MaxTime. None stays none.
func (t Time) Add(d time.Duration) Time {
	if t == 0 {
		return 0
	}
	return min(t+Time(d/time.Second), MaxTime)
}

func (t Time) String() string {
	if t == 0 {
		return "none"
	}
	return t.UTC().Format(time.RFC3339)
}

// UnmarshalJSON reads seconds, null, or the RFC 3339 string of a thin event.
func (t *Time) UnmarshalJSON(raw []byte) error {
	const problem = valueError("is not a time between 1970 and 9999")
	var seconds int64
	var err error
	switch raw[0] {
	case 'n':
	case '"':
		var parsed time.Time
		err = parsed.UnmarshalJSON(raw)
		seconds = parsed.Unix()
	default:
		seconds, err = strconv.ParseInt(string(raw), 10, 64)
	}
	inRange := seconds >= 0 && Time(seconds) <= MaxTime
	if err != nil || !inRange {
		return problem
	}
	*t = Time(seconds)
	return nil
}

// A valueError completes a sentence that begins with a field's name.
type valueError string

func (e valueError) Error() string { return string(e) }

// CheckID reports whether id can be stored as the id of an event, an object or a
// user. Its error completes a sentence that begins with the field's name.
func CheckID(id string) error {
	switch {
	case id == "":
		return valueError("is missing")
	case len(id) > MaxKeyBytes:
		return valueError("is over 255 bytes long")
	case strings.IndexByte(id, 0) >= 0 || !utf8.ValidString(id):
		return valueError("holds a NUL or is not UTF-8")
	}
	return nil
}

// label makes text storable that is shown but identifies nothing.
func label(text string) string {
	text = strings.ReplaceAll(text, "\x00", "\uFFFD")
	return strings.ToValidUTF8(text[:min(len(text), MaxKeyBytes)], "")
}

// ref is an id that may come as a string, an expanded object or null.
type ref string

func (r *ref) UnmarshalJSON(raw []byte) error {
	value := gjson.ParseBytes(raw)
	if value.IsObject() {
		value = value.Get("id")
	}
	if value.Type != gjson.String && value.Type != gjson.Null {
		return valueError("is not an id")
	}
	*r = ref(value.Str)
	if *r == "" {
		return nil
	}
	return CheckID(value.Str)
}

// Metadata holds those of an object's metadata entries that could name a user or a plan.
type Metadata map[string]string

// ClientReferenceID is the Metadata key for the Checkout field of that name.
const ClientReferenceID = "client_reference_id"

// wireMetadata adds to what it holds, because previous_attributes lists only
// the keys that changed, with null for a new one.
type wireMetadata Metadata

func (m *wireMetadata) UnmarshalJSON(raw []byte) error {
	entries := gjson.ParseBytes(raw)
	if !entries.IsObject() { // PHP writes an empty map as []
		*m = nil
	}
	m.add(entries)
	return nil
}

func (m *wireMetadata) add(entries gjson.Result) {
	entries.ForEach(func(key, value gjson.Result) bool {
		text := value.Str
		if value.Type == gjson.Number {
			text = value.Raw
		}
		// A value that cannot be stored is dropped, not mended: mended, it might name another user.
		storable := CheckID(key.Str) == nil && CheckID(text) == nil
		if !storable || key.Str == ClientReferenceID {
			delete(*m, key.Str)
			return true
		}
		if *m == nil {
			*m = wireMetadata{}
		}
		(*m)[key.Str] = text
		return true
	})
}

// list is an embedded list: an object with data or, in the oldest versions, an array.
type list[T any] struct {
	Data    []T  `json:"data"`
	HasMore bool `json:"has_more"`
}

func (l *list[T]) UnmarshalJSONFrom(dec *jsontext.Decoder) error {
	if dec.PeekKind() == '[' {
		return json.UnmarshalDecode(dec, &l.Data)
	}
	return json.UnmarshalDecode(dec, (*listObject[T])(l))
}

type listObject[T any] list[T]
