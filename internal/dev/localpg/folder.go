package localpg

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/gofrs/flock"
)

// The contents of Config.Dir.
const (
	dataDir      = "data"
	draftDir     = "data.initdb"
	passwordFile = "password"
	portFile     = "port"
	logFile      = "postgres.log"
	// ownerFile is locked by the program that started the server.
	ownerFile = "owner.lock"
	// runningFile holds the id of the last process started. Its lock is
	// inherited by all that process's descendants, so it is free exactly when
	// the last of them is gone, even if nobody reaps them.
	runningFile = "running.lock"
)

// ErrInUse means that a running server holds the folder.
var ErrInUse = errors.New("in use by another local PostgreSQL")

type folder struct {
	dir   string
	owner *flock.Flock
}

func openFolder(dir string) (folder, error) {
	if dir == "" {
		return folder{}, errors.New("the local PostgreSQL needs a folder for its data")
	}
	dir, err := filepath.Abs(dir)
	if err != nil {
		return folder{}, err
	}
	if err := os.MkdirAll(dir, folderMode); err != nil {
		return folder{}, fmt.Errorf("create the folder for PostgreSQL: %w", err)
	}
	return folder{dir: dir, owner: flock.New(filepath.Join(dir, ownerFile))}, nil
}

func (f folder) path(name string) string { return filepath.Join(f.dir, name) }

func (f folder) lock() error {
	locked, err := f.owner.TryLock()
	if err != nil {
		return fmt.Errorf("lock the folder for PostgreSQL: %w", err)
	}
	if !locked {
		return fmt.Errorf("%s is %w: stop the program that started it, such as another `pawl dev`, or choose another folder", f.dir, ErrInUse)
	}
	return nil
}

func (f folder) unlock() { _ = f.owner.Close() }

// awaitIdle waits for the processes of an earlier run to end, then clears the
// postmaster.pid they left. PostgreSQL would refuse to start while that id
// names a zombie or has been reused.
func (f folder) awaitIdle(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, stopLimit)
	defer cancel()
	running := flock.New(f.path(runningFile))
	defer running.Close()
	if _, err := running.TryLockContext(ctx, pollInterval); err != nil {
		return fmt.Errorf("wait for the previous PostgreSQL in %s to exit: %w", f.dir, err)
	}
	last, err := f.read(runningFile)
	if err != nil {
		return err
	}
	// Any other id may belong to a server that was started by hand, so leave the file for PostgreSQL to check.
	if pid, _ := f.postmasterStatus(); pid != "" && pid == last {
		return os.Remove(f.path(postmasterFile))
	}
	return nil
}

// claimRunning returns runningFile, empty and locked, for a child to inherit.
// The flock package does not hand out its descriptor.
func (f folder) claimRunning() (*os.File, error) {
	file, err := os.OpenFile(f.path(runningFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	if err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		return nil, errors.Join(fmt.Errorf("lock %s: %w", file.Name(), err), file.Close())
	}
	return file, nil
}

const postmasterFile = dataDir + "/postmaster.pid"

func (f folder) postmasterStatus() (pid, status string) {
	const statusLine = 7
	text, _ := f.read(postmasterFile) // missing until the server has written it
	lines := strings.Split(text, "\n")
	if len(lines) > statusLine {
		status = lines[statusLine]
	}
	return lines[0], status
}

// ready reads the status in the data folder. Connecting to the port would prove nothing, since another program
// might be listening there.
func (f folder) ready(postmaster int) bool {
	pid, status := f.postmasterStatus()
	return pid == strconv.Itoa(postmaster) && status == "ready"
}

// majorVersion is the version that wrote the data, or anyMajor if there is none yet.
func (f folder) majorVersion() (int, error) {
	if _, err := os.Lstat(f.path(dataDir)); errors.Is(err, fs.ErrNotExist) {
		return anyMajor, nil
	}
	text, err := f.read(dataDir + "/PG_VERSION")
	if err != nil {
		return 0, fmt.Errorf("%s holds no readable PostgreSQL database; move it away or choose another folder: %w", f.path(dataDir), err)
	}
	major, err := strconv.Atoi(text)
	if err != nil || major < oldestMajor {
		return 0, fmt.Errorf("%s is from PostgreSQL %.20q, and Pawl needs %d or later; upgrade it or choose another folder", f.path(dataDir), text, oldestMajor)
	}
	return major, nil
}

// prepareInitdb makes an empty folder and a password for initdb.
func (f folder) prepareInitdb(owner account) error {
	if err := os.RemoveAll(f.path(draftDir)); err != nil {
		return err
	}
	if err := os.Mkdir(f.path(draftDir), 0o700); err != nil {
		return err
	}
	if err := f.write(passwordFile, rand.Text()); err != nil {
		return err
	}
	return errors.Join(owner.own(f.path(draftDir)), owner.own(f.path(passwordFile)))
}

func (f folder) password() (string, error) {
	password, err := f.read(passwordFile)
	if err != nil {
		return "", fmt.Errorf("the local PostgreSQL's password is lost; restore the file or choose another folder: %w", err)
	}
	return password, nil
}

// lastPort is zero if unknown.
func (f folder) lastPort() int {
	text, _ := f.read(portFile)
	port, _ := strconv.Atoi(text)
	return port
}

// logTail is the end of the server's log, to follow an error message.
func (f folder) logTail() string {
	const limit = 2000
	log, err := os.Open(f.path(logFile))
	if err != nil {
		return ""
	}
	defer log.Close()
	_, _ = log.Seek(-limit, io.SeekEnd) // fails on a shorter log, which is read whole
	tail, _ := io.ReadAll(io.LimitReader(log, limit))
	return fmt.Sprintf("\n%s ends:\n%s", log.Name(), strings.TrimSpace(string(tail)))
}

func (f folder) read(name string) (string, error) {
	content, err := os.ReadFile(f.path(name))
	return strings.TrimSpace(string(content)), err
}

// write syncs, since data that survives a power cut is no use without its password.
func (f folder) write(name, line string) error {
	file, err := os.OpenFile(f.path(name), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_SYNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(line + "\n")
	return errors.Join(err, file.Close())
}
