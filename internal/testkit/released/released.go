// Package released gives a test the database and the streams that a released Pawl left behind.
// Each folder in testdata is one release, written by the program in record.
package released

import (
	"context"
	"embed"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/pawl/pawl/internal/testkit/pgtest"
)

//go:embed testdata
var recordings embed.FS

// CreateRole makes the role that the recorded application reads as. Roles belong to the server, so no dump holds it.
const CreateRole = "DO $$ BEGIN CREATE ROLE app_reader; EXCEPTION WHEN duplicate_object OR unique_violation THEN END $$;"

// A Release is the name of a recording.
type Release string

// The releases.
const (
	First  Release = "ddd9b09"
	Second Release = "312480a"
)

// All returns every release.
func All() (all []Release) {
	folders, _ := recordings.ReadDir("testdata") // It is compiled in.
	for _, folder := range folders {
		all = append(all, Release(folder.Name()))
	}
	return all
}

// File returns one of the recording's files. database.sql is a dump of the whole database, the application's part included.
func (r Release) File(t testing.TB, name string) []byte {
	t.Helper()
	content, err := recordings.ReadFile(path.Join("testdata", string(r), name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}

// NewDataDir returns a --data-dir with the release's streams.
func (r Release) NewDataDir(t testing.TB) string {
	t.Helper()
	dir := t.TempDir()
	streams, err := fs.Sub(recordings, path.Join("testdata", string(r), "nats"))
	if err == nil {
		err = os.CopyFS(filepath.Join(dir, "nats"), streams)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

// NewDatabase returns the URL of a copy of the release's database.
func (r Release) NewDatabase(t testing.TB) string {
	t.Helper()
	dump := string(r.File(t, "database.sql"))
	return pgtest.NewDatabaseFrom(t, "release_"+string(r), func(url string) error { return load(t.Context(), url, dump) })
}

var (
	psqlCommand = regexp.MustCompile(`(?m)^\\(un)?restrict .*$`)
	// The groups are the statements up to a COPY, the COPY, and its rows.
	upToCopy = regexp.MustCompile(`(?ms)(.*?)^(COPY [^\n]* FROM stdin;)\n(.*?)^\\\.$`)
)

// load does psql's work, since a downloaded PostgreSQL comes without it.
func load(ctx context.Context, url, dump string) error {
	conn, err := pgconn.Connect(ctx, url)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	rest := CreateRole + psqlCommand.ReplaceAllString(dump, "")
	for _, part := range upToCopy.FindAllStringSubmatch(rest, -1) {
		if _, err := conn.Exec(ctx, part[1]).ReadAll(); err != nil {
			return err
		}
		if _, err := conn.CopyFrom(ctx, strings.NewReader(part[3]), part[2]); err != nil {
			return err
		}
		rest = rest[len(part[0]):]
	}
	_, err = conn.Exec(ctx, rest).ReadAll()
	return err
}
