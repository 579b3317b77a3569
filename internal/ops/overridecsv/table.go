package overridecsv

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxBytes = 64 << 20
	maxRows  = 500_000
	// maxTitleRows is how far down the header may be, blank rows included.
	maxTitleRows = 100
	maxHeadBytes = 64 << 10
)

// A column is one that Pawl reads, by its usual heading.
type column string

const (
	subscriptionColumn column = "subscription_id"
	customerColumn     column = "customer_id"
	purchaseColumn     column = "checkout_session_id"
	userColumn         column = "user_id"
	planColumn         column = "plan"
	untilColumn        column = "until"
	keyColumn          column = "key"
	quantityColumn     column = "quantity"
	noteColumn         column = "note"
	startColumn        column = "started_at"
	daysColumn         column = "days"
	// idColumn counts only if no other names the row's subject: it is often an application's own key.
	idColumn column = "id"
)

var headings = map[column][]string{
	subscriptionColumn: {"subscriptionid", "subscription", "subid"},
	customerColumn:     {"customerid", "customer"},
	userColumn:         {"userid", "user", "ownerid", "owner"},
	startColumn:        {"startedat", "started", "start", "startdate", "startsat", "protectionstart", "protectionstartedat"},
	daysColumn:         {"days", "protectiondays"},
	purchaseColumn:     {"checkoutsessionid", "checkoutsession", "purchaseid", "purchase"},
	planColumn:         {"plan", "planname", "addon"},
	untilColumn:        {"until", "accessuntil", "validuntil", "end", "enddate", "endsat", "expires", "expiresat", "expiry"},
	keyColumn:          {"key", "grantkey"},
	quantityColumn:     {"quantity", "qty", "seats"},
	noteColumn:         {"note", "notes", "comment"},
	idColumn:           {"id"},
}

// Stripe's exports add (UTC) and (metadata), and applications add stripe_.
var headingNoise = regexp.MustCompile(`^stripe|\((utc|metadata)\)|[^\pL\pN]`)

func columnOf(heading string, wanted []column) column {
	heading = headingNoise.ReplaceAllString(strings.ToLower(heading), "")
	for _, c := range wanted {
		if slices.Contains(headings[c], heading) {
			return c
		}
	}
	return ""
}

// A table is the part of a file from its header down.
type table struct {
	header    []string
	headerRow int
	delimiter rune
	positions map[column]int
	rows      []row
}

type row struct {
	// number is the line on which the row starts.
	number int
	cells  []string
}

func (t *table) has(c column) bool {
	_, ok := t.positions[c]
	return ok
}

// noValue matches what databases, data frames, programs and people put in a cell that has no value.
var noValue = regexp.MustCompile(`^(?i:null|\(null\)|\[null\]|<null>|\\n|n/a|<na>|undefined|<nil>|\pP+)$|^(NA|NaN|nan|NaT|nil)$`)

// cell returns a value, or "" if the row has none there.
func (t *table) cell(r row, c column) string {
	i, ok := t.positions[c]
	if !ok || i >= len(r.cells) || noValue.MatchString(r.cells[i]) {
		return ""
	}
	return r.cells[i]
}

// ignored lists the headings of the columns that are not read.
func (t *table) ignored() (names []string) {
	read := map[int]bool{}
	for _, i := range t.positions {
		read[i] = true
	}
	for i, heading := range t.header {
		if heading != "" && !read[i] {
			names = append(names, heading)
		}
	}
	return names
}

// readTable reads a file whose header has one of the subjects, or id, and may have the others.
func readTable(file io.Reader, subjects []column, others ...column) (*table, error) {
	bytes, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(bytes) > maxBytes {
		return nil, fmt.Errorf("it is over %d MiB long; split it", maxBytes>>20)
	}
	text := strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(string(bytes))
	lines := strings.SplitN(text, "\n", maxTitleRows+1)

	t := findHeader(lines[:min(len(lines), maxTitleRows)], subjects, others)
	if t == nil {
		return nil, fmt.Errorf("no header names the column %s; it must be a CSV file in UTF-8, with a header in its first %d rows", subjects[0], maxTitleRows)
	}
	if err := t.placeColumns(subjects, others); err != nil {
		return nil, err
	}
	return t, t.readRows(strings.Join(lines[t.headerRow:], "\n"))
}

// findHeader takes the row and the delimiter that give the most known headings, since a title may give one.
func findHeader(lines []string, subjects, others []column) (best *table) {
	subjects = append(slices.Clone(subjects), idColumn)
	wanted, most := slices.Concat(subjects, others), 0
	for i, line := range lines {
		for _, delimiter := range ",;\t|" {
			cells, err := newReader(line[:min(len(line), maxHeadBytes)], delimiter).Read()
			found := map[column]bool{}
			for _, cell := range trim(cells) {
				found[columnOf(cell, wanted)] = true
			}
			delete(found, "")
			if err == nil && len(found) > most && slices.ContainsFunc(subjects, func(c column) bool { return found[c] }) {
				best, most = &table{header: cells, headerRow: i + 1, delimiter: delimiter}, len(found)
			}
		}
	}
	return best
}

func (t *table) placeColumns(subjects, others []column) error {
	wanted := slices.Concat(subjects, others)
	if !slices.ContainsFunc(t.header, func(heading string) bool { return columnOf(heading, subjects) != "" }) {
		wanted = append(wanted, idColumn)
	}
	t.positions = map[column]int{}
	for i, heading := range t.header {
		c := columnOf(heading, wanted)
		if t.has(c) {
			return fmt.Errorf("row %d: both %q and %q could be the column %s; remove or rename one", t.headerRow, t.header[t.positions[c]], heading, c)
		} else if c != "" {
			t.positions[c] = i
		}
	}
	return nil
}

func (t *table) readRows(text string) error {
	header := withoutEmptyEnd(t.header)
	for reader := newReader(text, t.delimiter); ; {
		cells, err := reader.Read()
		if broken, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("row %d: a quote is out of place or never closed; put a cell that holds quotes in quotes, and double those inside", t.headerRow+broken.StartLine)
		} else if err != nil {
			return nil //nolint:nilerr // A string has no other error than its end.
		}
		line, _ := reader.FieldPos(0)
		switch r := (row{t.headerRow + line, withoutEmptyEnd(trim(cells))}); {
		case len(r.cells) == 0, slices.Equal(r.cells, header): // Joined files repeat the header.
		case len(r.cells) > len(t.header):
			return fmt.Errorf("row %d: it has %d cells and the header has %d; put a cell that holds %q in quotes", r.number, len(r.cells), len(t.header), t.delimiter)
		case len(t.rows) == maxRows:
			return fmt.Errorf("it has over %d rows; split it", maxRows)
		default:
			t.rows = append(t.rows, r)
		}
	}
}

func newReader(text string, delimiter rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	// Between tabs, trimming would swallow an empty cell.
	reader.Comma, reader.FieldsPerRecord, reader.TrimLeadingSpace = delimiter, -1, delimiter != '\t'
	return reader
}

// trim also removes the invisible characters that come along when an id is copied from a page.
func trim(cells []string) []string {
	for i, cell := range cells {
		cells[i] = strings.Trim(cell, " \t\n\u00A0\u202F\u3000\u200B\u200E\u200F\uFEFF")
	}
	return cells
}

func withoutEmptyEnd(cells []string) []string {
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}
