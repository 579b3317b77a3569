package subscriptions

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/schema"
)

// A cancellation shortens a schedule. What it cuts off goes into the schedule's own metadata, in
// the same call, so neither a crash nor a restored database can lose it before the user resumes.

const (
	cutKey = "pawl_cut_"
	// Stripe takes 50 keys of 500 characters. Some are left for the merchant.
	maxCutKeys  = 40
	maxKeyValue = 500
	maxCutBytes = 1 << 20
)

// A remainder is what was cut off a schedule. Stripe keeps its JSON form, so its names must never change.
type remainder struct {
	At schema.Time `json:"at"`
	// End is when the phase that was shortened would have ended.
	End   schema.Time `json:"end"`
	Later []phase     `json:"later"`
	Ends  bool        `json:"ends"`
}

// cut returns the phases that Stripe is to have, and puts the others into the metadata of an update.
func (c *schedule) cut(params url.Values) []phase {
	for _, key := range c.cutKeys {
		params.Set("metadata["+key+"]", "")
	}
	if c.cutAt == 0 {
		return c.phases
	}
	n := 1
	for n < len(c.phases) && c.phases[n].Start < c.cutAt {
		n++
	}
	kept := slices.Clone(c.phases[:n])
	rest := remainder{At: c.cutAt, End: max(kept[n-1].End, c.cutAt), Later: c.phases[n:], Ends: c.ends}
	kept[n-1].End = c.cutAt

	packed := rest.pack()
	if len(packed) > maxCutKeys*maxKeyValue {
		return kept // Canceling is never refused. Only the merchant can undo this one.
	}
	for i, part := range slices.Collect(slices.Chunk(packed, maxKeyValue)) {
		params.Set("metadata["+cutKey+strconv.Itoa(i)+"]", string(part))
	}
	return kept
}

// restoreCut puts back what was cut off, unless the merchant has given the schedule another end since.
func (c *schedule) restoreCut(metadata gjson.Result) {
	var packed strings.Builder
	for i := range maxCutKeys {
		key := cutKey + strconv.Itoa(i)
		if part := metadata.Get(key); part.Exists() {
			c.cutKeys = append(c.cutKeys, key)
			packed.WriteString(part.Str)
		}
	}
	rest, err := unpack(packed.String())
	if err != nil || rest.At != c.endsAt() {
		return
	}
	c.cutAt = rest.At
	c.ends = rest.Ends
	c.phases[len(c.phases)-1].End = rest.End
	c.phases = append(c.phases, rest.Later...)
}

// pack compresses, since each phase repeats most of the one before. Nothing here can fail: it writes valid text to memory.
func (r remainder) pack() []byte {
	var compressed bytes.Buffer
	writer, _ := flate.NewWriter(&compressed, flate.DefaultCompression)
	_ = json.MarshalWrite(writer, r, json.Deterministic(true))
	_ = writer.Close()
	return base64.RawURLEncoding.AppendEncode(nil, compressed.Bytes())
}

func unpack(packed string) (r remainder, err error) {
	compressed := base64.NewDecoder(base64.RawURLEncoding, strings.NewReader(packed))
	err = json.UnmarshalRead(io.LimitReader(flate.NewReader(compressed), maxCutBytes), &r)
	return r, err
}
