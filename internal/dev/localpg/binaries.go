package localpg

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	embedded "github.com/fergusstrange/embedded-postgres/v2"
	"github.com/rs/zerolog"
)

const (
	anyMajor      = 0
	oldestMajor   = 15
	downloadMajor = 17 // for a new database

	mirrorVariable = "PAWL_POSTGRES_MIRROR"
	downloadLimit  = 15 * time.Minute
	probeLimit     = time.Minute
)

var downloadable = map[int]embedded.PostgresVersion{15: embedded.V15, 16: embedded.V16, 17: embedded.V17, 18: embedded.V18}

// packagedDirs are where packages put a server without adding it to PATH.
var packagedDirs = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

// binaries says where to look for PostgreSQL's programs.
type binaries struct {
	installed iter.Seq[string] // folders, best first
	provider  func(cacheDir string) embedded.BinaryProvider
	cacheDir  func() (string, error)
}

func systemBinaries() binaries {
	return binaries{installed: installedDirs, provider: downloader, cacheDir: cacheDir}
}

func installedDirs(yield func(string) bool) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) && !yield(dir) {
			return
		}
	}
	ctx, cancel := context.WithTimeout(context.Background(), probeLimit)
	defer cancel()
	if dir, err := exec.CommandContext(ctx, "pg_config", "--bindir").Output(); err == nil && !yield(strings.TrimSpace(string(dir))) {
		return
	}
	for _, pattern := range packagedDirs {
		dirs, _ := filepath.Glob(pattern) // fails only on a malformed pattern
		for _, dir := range slices.Backward(dirs) {
			if !yield(dir) {
				return
			}
		}
	}
}

func downloader(cacheDir string) embedded.BinaryProvider {
	return embedded.DownloadProvider{CacheDir: cacheDir, BaseURL: os.Getenv(mirrorVariable), Client: &http.Client{Timeout: downloadLimit}}
}

// cacheDir keeps root's downloads out of its home: PostgreSQL finds its own
// files by their real path, which the unprivileged account must be able to walk.
func cacheDir() (string, error) {
	if os.Geteuid() == 0 {
		return rootCacheDir, nil
	}
	return os.UserCacheDir()
}

// find returns a folder with a server of the given major version that the
// account can run.
func (b binaries) find(ctx context.Context, major int, a account, log zerolog.Logger) (string, error) {
	var reasons []error
	var tried []string
	for dir := range b.installed {
		// A link on PATH leads to the folder that has all the programs.
		postgres, err := filepath.EvalSymlinks(filepath.Join(dir, "postgres"))
		dir = filepath.Dir(postgres)
		if err != nil || slices.Contains(tried, dir) {
			continue // client-only installs end here
		}
		if err = probe(ctx, dir, major, a); err == nil {
			return dir, nil
		}
		tried, reasons = append(tried, dir), append(reasons, err)
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}

	dir, err := b.download(ctx, major, a, log)
	if err == nil {
		return dir, nil
	}
	why := errors.Join(append(reasons, fmt.Errorf("download (%s names a mirror): %w", mirrorVariable, err))...)
	if major != anyMajor {
		return "", fmt.Errorf("the data is from PostgreSQL %[1]d, and no other version can open it: install it (`sudo apt-get install postgresql-%[1]d`, `brew install postgresql@%[1]d`) or choose another folder\n%[2]w", major, why)
	}
	return "", fmt.Errorf("found no PostgreSQL server of version %d or later: install one with %s\n%w", oldestMajor, installCommand, why)
}

func probe(ctx context.Context, dir string, want int, a account) error {
	ctx, cancel := context.WithTimeout(ctx, probeLimit)
	defer cancel()
	if _, err := os.Stat(filepath.Join(dir, "initdb")); err != nil {
		return fmt.Errorf("%s has no initdb", dir)
	}
	out, err := a.confine(exec.CommandContext(ctx, filepath.Join(dir, "postgres"), "--version")).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%s does not run: %w %.300s", dir, err, strings.TrimSpace(string(out)))
	}
	_, version, _ := strings.Cut(string(out), "(PostgreSQL)")
	var major int
	if _, err := fmt.Sscanf(version, "%d", &major); err != nil {
		return fmt.Errorf("%s gives its version as %.80q", dir, out)
	}
	if major < oldestMajor || want != anyMajor && major != want {
		return fmt.Errorf("%s is version %d", dir, major)
	}
	return nil
}

func (b binaries) download(ctx context.Context, major int, a account, log zerolog.Logger) (string, error) {
	if major == anyMajor {
		major = downloadMajor
	}
	version, ok := downloadable[major]
	if !ok {
		return "", fmt.Errorf("version %d is not on offer", major)
	}
	cache, err := b.cacheDir()
	if err != nil {
		return "", err
	}
	cache = filepath.Join(cache, "pawl-postgres")
	log.Info().Str("version", string(version)).Str("cache", cache).Msg("no suitable PostgreSQL is installed; downloading one unless it is cached")
	installation, err := b.provider(cache).Acquire(ctx, embedded.BinaryRequest{Version: version, GOOS: runtime.GOOS, GOARCH: runtime.GOARCH})
	if err != nil {
		return "", err
	}
	if installation.Release != nil {
		// The lease guards only against pruning, and nothing prunes this cache.
		defer func() { _ = installation.Release() }()
	}
	if a.isOther() {
		if err := shareCache(cache); err != nil {
			return "", err
		}
	}
	dir := filepath.Join(installation.Dir, "bin")
	return dir, probe(ctx, dir, major, a)
}

// shareCache lets the account read and run what root has downloaded. The
// cache holds nothing but public programs.
func shareCache(cache string) error {
	return filepath.WalkDir(cache, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.Type() == fs.ModeSymlink {
			return err
		}
		if filepath.Dir(path) == cache && !strings.HasPrefix(entry.Name(), "postgresql-") {
			if entry.IsDir() {
				return fs.SkipDir // another download in progress
			}
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		if info.Mode()&0o100 != 0 {
			return os.Chmod(path, 0o755)
		}
		return os.Chmod(path, 0o644)
	})
}
