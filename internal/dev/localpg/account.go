package localpg

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
)

// account is who PostgreSQL runs as. The zero value is the current user.
type account struct {
	credential *syscall.Credential
}

// accountFor picks an unprivileged user when this is root, which PostgreSQL
// refuses to run as: the owner of the data if it has one.
func accountFor(data string) (account, error) {
	if os.Geteuid() != 0 {
		return account{}, nil
	}
	info, err := os.Stat(data)
	if err != nil {
		return unprivilegedAccount()
	}
	if owner := info.Sys().(*syscall.Stat_t); owner.Uid != 0 {
		return account{&syscall.Credential{Uid: owner.Uid, Gid: owner.Gid}}, nil
	}
	// Root has copied or restored the data.
	a, err := unprivilegedAccount()
	if err != nil {
		return account{}, err
	}
	return a, a.own(data)
}

func unprivilegedAccount() (account, error) {
	for _, name := range []string{"postgres", "nobody"} {
		u, err := user.Lookup(name)
		if err != nil {
			continue
		}
		// Signed, because nobody is -2 on macOS.
		uid, uidErr := strconv.ParseInt(u.Uid, 10, 64)
		gid, gidErr := strconv.ParseInt(u.Gid, 10, 64)
		if err := errors.Join(uidErr, gidErr); err != nil {
			return account{}, fmt.Errorf("look up the user %s: %w", name, err)
		}
		return account{&syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}}, nil
	}
	return account{}, errors.New("PostgreSQL does not run as root and there is no user postgres or nobody: add one, or run as another user")
}

func (a account) isOther() bool { return a.credential != nil }

// own gives path and all below it to the account. Path itself goes last, so
// its owner tells whether the job was finished.
func (a account) own(path string) error {
	if !a.isOther() {
		return nil
	}
	uid, gid := int(a.credential.Uid), int(a.credential.Gid)
	err := filepath.WalkDir(path, func(name string, _ fs.DirEntry, err error) error {
		if err != nil || name == path {
			return err
		}
		return os.Lchown(name, uid, gid)
	})
	if err == nil {
		err = os.Lchown(path, uid, gid)
	}
	if err != nil {
		return fmt.Errorf("PostgreSQL does not run as root, and its files cannot be given to another user; choose a folder on a local disk: %w", err)
	}
	return nil
}

// confine makes cmd run as the account, in a session of its own that the
// terminal's Ctrl-C does not reach, and without the parent's secrets, locale
// and PG variables.
func (a account) confine(cmd *exec.Cmd) *exec.Cmd {
	cmd.Dir = "/"
	cmd.Env = []string{"LC_ALL=C", "TZ=UTC", "PATH=" + os.Getenv("PATH")}
	if libraries, ok := os.LookupEnv("LD_LIBRARY_PATH"); ok {
		cmd.Env = append(cmd.Env, "LD_LIBRARY_PATH="+libraries)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: a.credential}
	return cmd
}
