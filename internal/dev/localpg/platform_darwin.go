package localpg

import (
	"errors"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
)

const (
	installCommand = "`brew install postgresql@17`"
	rootCacheDir   = "/Library/Caches"
	folderMode     = 0o711 // root's unprivileged account must pass through
)

// pathForAccount checks that the account can reach the data: macOS has no way
// to name a folder by its descriptor.
func pathForAccount(a account, data string) (string, error) {
	if err := a.confine(exec.Command("/bin/test", "-x", data)).Run(); err != nil {
		return "", fmt.Errorf("PostgreSQL does not run as root, and its user cannot reach %s: run without sudo, or choose a folder under /Users/Shared", data)
	}
	return data, nil
}

func children(parent int) ([]int, error) {
	out, err := exec.Command("/usr/bin/pgrep", "-P", strconv.Itoa(parent)).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.ExitCode() == 1 {
		return nil, nil // no match
	}
	var pids []int
	for field := range strings.FieldsSeq(string(out)) {
		if pid, err := strconv.Atoi(field); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids, err
}
