package localpg

import (
	"archive/tar"
	"compress/gzip"
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
	"github.com/rs/zerolog"
)

// install writes programs that only tell their version.
func install(t *testing.T, dir, version string, programs ...string) string {
	t.Helper()
	must(t, os.MkdirAll(dir, 0o700))
	for _, name := range programs {
		script := "#!/bin/sh\necho '" + name + " (PostgreSQL) " + version + "'\n"
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(script), 0o700))
	}
	dir, err := filepath.EvalSymlinks(dir)
	must(t, err)
	return dir
}

// mirrored looks in dirs, then on a loopback mirror.
func mirrored(t *testing.T, mirror http.HandlerFunc, dirs ...string) binaries {
	server := httptest.NewServer(mirror)
	t.Cleanup(server.Close)
	t.Setenv(mirrorVariable, server.URL)
	cache := t.TempDir()
	return binaries{installed: slices.Values(dirs), provider: downloader, cacheDir: func() (string, error) { return cache, nil }}
}

func TestFindPicksAFittingServer(t *testing.T) {
	client := install(t, t.TempDir(), "17.2", "psql", "pg_config")
	libpq := install(t, t.TempDir(), "17.2", "psql", "initdb")
	partial := install(t, t.TempDir(), "17.2", "postgres")
	v14 := install(t, t.TempDir(), "14.9", "postgres", "initdb")
	v16 := install(t, t.TempDir(), "16.4 (Debian 16.4-1)", "postgres", "initdb")
	v19 := install(t, t.TempDir(), "19beta1", "postgres", "initdb")
	links := t.TempDir()
	must(t, os.Symlink(filepath.Join(v16, "postgres"), filepath.Join(links, "postgres")))

	bins := mirrored(t, http.NotFound, client, libpq, partial, v14, links, v19)
	for major, want := range map[int]string{anyMajor: v16, 16: v16, 19: v19} {
		if got, err := bins.find(t.Context(), major, account{}, zerolog.Nop()); got != want {
			t.Errorf("version %d: found %q, %v; want %s", major, got, err, want)
		}
	}
	_, err := bins.find(t.Context(), 15, account{}, zerolog.Nop())
	wantError(t, err, "data is from PostgreSQL 15", "postgresql-15", v16+" is version 16", string(embedded.V15))

	bins.installed = slices.Values([]string{client, partial, v14})
	_, err = bins.find(t.Context(), anyMajor, account{}, zerolog.Nop())
	wantError(t, err, installCommand, "has no initdb", "is version 14", mirrorVariable, "404")
}

func TestInstalledDirsAskPathThenPgConfig(t *testing.T) {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "pg_config"), []byte("#!/bin/sh\necho /from/pg_config\n"), 0o700))
	t.Setenv("PATH", ".:"+dir)
	if got := slices.Collect(installedDirs); !slices.Equal(got[:2], []string{dir, "/from/pg_config"}) {
		t.Errorf("folders = %q", got)
	}
}

// The provider pins each archive's checksum, so no archive made here can pass.
func TestMirrorCannotSupplyOtherBinaries(t *testing.T) {
	asked := make(chan string, 10)
	bins := mirrored(t, func(w http.ResponseWriter, r *http.Request) {
		asked <- r.URL.Path
		root := t.TempDir()
		name := strings.TrimSuffix(filepath.Base(r.URL.Path), ".tar.gz")
		install(t, filepath.Join(root, name, "bin"), "17.0", "postgres", "initdb", "pg_ctl", "psql", "createdb")
		zip := gzip.NewWriter(w)
		defer zip.Close()
		archive := tar.NewWriter(zip)
		defer archive.Close()
		if err := archive.AddFS(os.DirFS(root)); err != nil {
			t.Error(err)
		}
	})
	_, err := bins.find(t.Context(), anyMajor, account{}, zerolog.Nop())
	wantError(t, err, "SHA-256 mismatch", installCommand)
	if len(asked) != 1 || !strings.HasPrefix(<-asked, "/"+string(embedded.V17)+"/postgresql-") {
		t.Error("the mirror was not asked once for version 17")
	}
}

// The provider leaves its cache private to the caller, who may be root.
func TestDownloadedServerRunsAsTheAccount(t *testing.T) {
	cache, err := os.MkdirTemp("/tmp", "pawl-cache-") // t.TempDir is private too
	must(t, err)
	defer os.RemoveAll(cache)
	must(t, os.Chmod(cache, 0o755))
	a, err := accountFor(filepath.Join(cache, "no data"))
	must(t, err)

	bins := binaries{
		installed: slices.Values([]string{}),
		cacheDir:  func() (string, error) { return cache, nil },
		provider: func(cache string) embedded.BinaryProvider {
			return embedded.ProviderFunc(func(_ context.Context, r embedded.BinaryRequest) (*embedded.Installation, error) {
				dir := filepath.Join(cache, "postgresql-"+string(r.Version))
				install(t, filepath.Join(dir, "bin"), string(r.Version), "postgres", "initdb")
				return &embedded.Installation{Dir: dir}, nil
			})
		},
	}
	got, err := bins.find(t.Context(), 16, a, zerolog.Nop())
	must(t, err)
	if want := filepath.Join(cache, "pawl-postgres", "postgresql-"+string(embedded.V16), "bin"); got != want {
		t.Errorf("found %s, want %s", got, want)
	}
}
