package restore

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxLine bounds one row of the dump. The largest is a dead letter, in hexadecimal.
const maxLine = 64 << 20

// A dump says where Pawl's rows lie in what pg_dump wrote. The rest of it is never run.
type dump struct {
	// version is the last migration that the dumped database had.
	version int64
	tables  map[string]block
	// sequences holds the last id that each gave.
	sequences map[string]int64
}

// A block is one table's rows, in the text format of COPY.
type block struct {
	columns string
	rows    *io.SectionReader
}

var (
	anyCopy    = regexp.MustCompile(`^COPY .* FROM stdin;$`)
	pawlCopy   = regexp.MustCompile(`^COPY "?pawl"?\."?(\w+)"? \(([\w", ]+)\) FROM stdin;$`)
	pawlSetval = regexp.MustCompile(`^SELECT pg_catalog\.setval\('"?pawl"?\."?(\w+)"?', (\d{1,18}), true\);$`)

	errArchive = errors.New("it is an archive, not SQL; pipe it in: pg_restore --file=- FILE | pawl restore -")
	errNoRows  = errors.New("it holds none of Pawl's rows; give the SQL that pg_dump or `pg_restore --file=-` writes, uncompressed and without --inserts")
	errCut     = errors.New("it is cut short: pg_dump's closing line is missing")
)

// lines reads a file line by line, and knows its position.
type lines struct {
	*bufio.Scanner
	start, end int64
}

func newLines(file io.ReaderAt) *lines {
	l := &lines{Scanner: bufio.NewScanner(io.NewSectionReader(file, 0, math.MaxInt64))}
	l.Buffer(make([]byte, 1<<20), maxLine)
	l.Split(func(data []byte, atEOF bool) (int, []byte, error) {
		length, line, err := bufio.ScanLines(data, atEOF)
		l.start, l.end = l.end, l.end+int64(length)
		return length, line, err
	})
	return l
}

func readDump(file io.ReaderAt) (*dump, error) {
	d := &dump{tables: map[string]block{}, sequences: map[string]int64{}}
	complete := false
	l := newLines(file)
	for l.Scan() {
		switch line := l.Text(); {
		case l.start == 0 && strings.HasPrefix(line, "PGDMP"):
			return nil, errArchive
		case line == "-- PostgreSQL database dump complete":
			complete = true
		case anyCopy.MatchString(line):
			complete = false
			first := l.end
			for l.Scan() && !bytes.Equal(l.Bytes(), []byte(`\.`)) { //nolint:revive // The rows are read later.
			}
			if header := pawlCopy.FindStringSubmatch(line); header != nil {
				if _, twice := d.tables[header[1]]; twice {
					return nil, fmt.Errorf("it holds pawl.%s twice; give the dump of one database", header[1])
				}
				d.tables[header[1]] = block{header[2], io.NewSectionReader(file, first, l.start-first)}
			}
		default:
			if setval := pawlSetval.FindStringSubmatch(line); setval != nil {
				d.sequences[setval[1]], _ = strconv.ParseInt(setval[2], 10, 64) // The pattern lets only what fits through.
			}
		}
	}
	switch {
	case l.Err() != nil:
		return nil, l.Err()
	case len(d.tables) == 0:
		return nil, errNoRows
	case !complete:
		return nil, errCut
	}
	return d, d.readVersion()
}

func (d *dump) readVersion() error {
	applied, found := d.tables["migrations"]
	column := slices.Index(strings.Split(strings.ReplaceAll(applied.columns, `"`, ""), ", "), "version_id")
	if !found || column < 0 {
		return lacks("migrations")
	}
	for l := newLines(applied.rows); l.Scan(); {
		if cells := strings.Split(l.Text(), "\t"); column < len(cells) {
			version, _ := strconv.ParseInt(cells[column], 10, 64) // A wrong version is caught by the tables that it leads to.
			d.version = max(d.version, version)
		}
	}
	if d.version == 0 {
		return lacks("migrations")
	}
	return nil
}

func lacks(table string) error {
	return fmt.Errorf("it lacks the rows of pawl.%s; a backup must hold all of the schema pawl", table)
}
