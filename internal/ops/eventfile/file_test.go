package eventfile_test

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/pawl/pawl/internal/ops/eventfile"
)

const a, b = `{"id":"evt_a","type":"t","data":{"object":{}}}`, `{"id": "evt_b", "type": "é"}`

func TestEveryFormOfSavedEvents(t *testing.T) {
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(a + "\r\n" + b)
	for name, text := range map[string]string{
		"JSON Lines":      "\n" + a + "\r\n\r\n" + b + "\n",
		"an array":        " [\n" + a + " ,\n" + b + "\n]",
		"a Stripe list":   `{"object": "list", "data": [ ` + a + `, ` + b + `], "has_more": false}`,
		"pages of a list": `{"object":"list","data":[` + a + "]}\n  " + `{"object":"list","data":[` + b + `]}{"object":"list","data":[]}`,
		"with a BOM":      "\uFEFF[" + a + "," + b + "]",
		"from PowerShell": utf16,
	} {
		events, err := eventfile.Read(strings.NewReader(text))
		if err != nil || len(events) != 2 || string(events[0].Body) != a || string(events[1].Body) != b || events[1].ID != "evt_b" {
			t.Errorf("%s: got %q, %v", name, events, err)
		}
	}
}

func TestADamagedFileNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                "no event",
		"[]":                              "no event",
		a + "\n" + b[:12]:                 "line 2 is not JSON",
		a + "\n\nhello":                   "line 3 is not JSON",
		"[" + a + ",\n{\"id\":\"in_1\"}]": "line 2: this is not a Stripe event",
		a + "\n7":                         "line 2: this is not a Stripe event",
	} {
		if _, err := eventfile.Read(strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
