package schema_test

import (
	"bytes"
	"errors"
	"maps"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/pawl/pawl/schema"
)

const switchEvent = `{"id":"r1","type":"task.switch","user_id":"u1","day":"2026-10-01","task":"Review"}`

func TestTaskEventRoundTrip(t *testing.T) {
	body := "\uFEFF" + `{"id":"r1","type":"task.insert","user_id":"u1","day":"2026-10-01","task":" Review ",
		"occurred_at":null,"started_at":"2026-10-01t11:30:00.1234569+02:00","ended_at":"2026-10-01T10:00:00z"}`
	want := schema.TaskEvent{
		ID: "r1", Type: schema.TaskInsert, UserID: "u1", Day: "2026-10-01", Task: " Review ",
		StartedAt: time.Date(2026, 10, 1, 9, 30, 0, 123456000, time.UTC), EndedAt: time.Date(2026, 10, 1, 10, 0, 0, 0, time.UTC),
	}
	encoded, err := json.Marshal(want)
	if err != nil {
		t.Fatal(err)
	}
	for _, body := range []string{body, string(encoded)} {
		if got, err := schema.DecodeTaskEvent([]byte(body), ""); err != nil || got != want {
			t.Errorf("%s: got %+v, %v", body, got, err)
		}
	}
}

func TestTaskEventAsUser(t *testing.T) {
	for _, body := range []string{switchEvent, strings.Replace(switchEvent, `"user_id":"u1",`, "", 1)} {
		if got, err := schema.DecodeTaskEvent([]byte(body), "u2"); err != nil || got.UserID != "u2" {
			t.Errorf("%s: got %+v, %v", body, got, err)
		}
	}
}

// These are the faults that JSON Schema cannot see, or that lie in no one field.
func TestMalformedTaskBodies(t *testing.T) {
	replace := func(old, with string) string { return strings.Replace(switchEvent, old, with, 1) }
	for body, want := range map[string]string{
		``:                                       "a task event is not valid JSON",
		switchEvent + switchEvent:                "a task event is not valid JSON",
		`[` + switchEvent + `]`:                  "a task event must be one JSON object",
		`null`:                                   "id is required",
		switchEvent + strings.Repeat(" ", 16384): "a task event must be at most 16384 bytes",
		replace(`"id":"r1"`, `"task":"x"`):       "task is given twice",
		replace(`Review`, "\xff"):                "task is not valid JSON in UTF-8",
		replace(`Review`, `\ud800`):              "task is not valid JSON in UTF-8",
		replace(`u1`, strings.Repeat("é", 128)):  "user_id must be 1 to 255 bytes",
		replace(`}`, `,"occurred_at":"1970-01-01T00:00:00+01:00"}`): "occurred_at must be an RFC 3339 time from 1970",
		replace(`"task"`, `"a\n\u0000"`):                            `a\n\x00 is not a field`,
	} {
		if _, err := schema.DecodeTaskEvent([]byte(body), ""); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.100q: got %v, want %s", body, err, want)
		}
	}
}

// Every value is tried in every field of every type.
func TestTaskSchemaAgreesWithDecoder(t *testing.T) {
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	published, err := compiler.Compile("task_event.json")
	if err != nil {
		t.Fatal(err)
	}
	quote := func(s string) string { return `"` + s + `"` }
	values := []string{"", `null`, `7`, `true`, `[]`, `{}`}
	for _, s := range []string{
		"", " ", "x", `a\u0000b`, `a\nb`, strings.Repeat("x", 255), strings.Repeat("x", 256),
		strings.Repeat("😀", 500), strings.Repeat("x", 501), "TASK.SWITCH",
		"2026-10-01", "2028-02-29", "2026-02-29", "2026-13-01", "2026-1-1", "01/10/2026", "1969-12-31", "3000-01-01",
		"2026-10-01T09:30:00Z", "2026-10-01t09:30:00z", "2026-10-01T09:30:00.123456789012-23:59", "2999-12-31T23:59:59Z",
		"2026-10-01T09:30:00", "2026-10-01 09:30:00Z", "2026-10-01T9:30:00Z", "2026-10-01T09:30:00,5Z", "2026-10-01T24:00:00Z",
		"2026-12-31T23:59:60Z", "2026-10-01T09:30:00+24:00", "2026-02-30T09:30:00Z", "0001-01-01T00:00:00Z", `2026-10-01T09:30:00Z\n`,
	} {
		values = append(values, quote(s))
	}

	at := jsontext.Value(`"2026-10-01T09:30:00Z"`)
	accepted := 0
	for kind, valid := range map[string]map[string]jsontext.Value{
		"day.clock_in":  {},
		"day.clock_out": {},
		"task.switch":   {"task": []byte(`"Review"`)},
		"task.insert":   {"task": []byte(`"Review"`), "started_at": at, "ended_at": at},
		"task.delete":   {"started_at": at, "ended_at": at},
	} {
		maps.Copy(valid, map[string]jsontext.Value{
			"id": []byte(`"r1"`), "type": []byte(quote(kind)), "user_id": []byte(`"u1"`), "day": []byte(`"2026-10-01"`),
		})
		for _, field := range []string{"id", "type", "user_id", "day", "task", "occurred_at", "started_at", "ended_at", "Task"} {
			for _, value := range values {
				event := maps.Clone(valid)
				if event[field] = []byte(value); value == "" {
					delete(event, field)
				}
				body, err := json.Marshal(event)
				if err != nil {
					t.Fatal(err)
				}
				document, err := jsonschema.UnmarshalJSON(bytes.NewReader(body))
				if err != nil {
					t.Fatal(err)
				}
				bySchema := published.Validate(document)
				_, byDecoder := schema.DecodeTaskEvent(body, "")
				if (bySchema == nil) != (byDecoder == nil) {
					t.Errorf("%s\nschema: %v\ndecoder: %v", body, bySchema, byDecoder)
				}
				if byDecoder == nil {
					accepted++
				} else if fault, ok := errors.AsType[*schema.TaskEventError](byDecoder); !ok || fault.Field != field {
					t.Errorf("%s: %q does not name %s", body, byDecoder, field)
				}
			}
		}
	}
	if accepted == 0 {
		t.Error("both refuse everything")
	}
}
