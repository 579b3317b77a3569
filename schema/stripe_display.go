package schema

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"
)

// The types in this file read fields that Pawl only shows. No access depends on them, so a
// value of the wrong type is read as missing and never makes its event a dead letter.

// shownNumber is a whole number that may be missing.
type shownNumber struct {
	value int64
	known bool
}

func (n *shownNumber) UnmarshalJSON(raw []byte) error {
	*n = shownNumber{}
	if value, err := strconv.ParseInt(string(raw), 10, 64); err == nil {
		*n = shownNumber{value, true}
	}
	return nil
}

// shownText is a short string, such as a currency.
type shownText string

func (t *shownText) UnmarshalJSON(raw []byte) error {
	*t = shownText(label(gjson.ParseBytes(raw).Str))
	return nil
}

const maxURLBytes = 2000

// shownURL is a web address. An application will make a link of it, so no other scheme is kept.
type shownURL string

func (u *shownURL) UnmarshalJSON(raw []byte) error {
	text := gjson.ParseBytes(raw).Str
	web := strings.HasPrefix(text, "https://") || strings.HasPrefix(text, "http://")
	storable := len(text) <= maxURLBytes && utf8.ValidString(text) && !strings.Contains(text, "\x00")
	*u = ""
	if web && storable {
		*u = shownURL(text)
	}
	return nil
}

// present reports whether a field has a value other than null.
type present bool

func (p *present) UnmarshalJSON(raw []byte) error {
	*p = raw[0] != 'n'
	return nil
}
