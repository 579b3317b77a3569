package localpg

import (
	"bytes"
	"os"
	"strconv"
)

const (
	installCommand = "`sudo apt-get install postgresql` or `sudo dnf install postgresql-server`"
	rootCacheDir   = "/var/cache"
	folderMode     = 0o700
)

// pathForAccount names the data by the descriptor that the server inherits.
// The account thereby reaches that one folder, even under /root, and no
// permission above it has to change.
func pathForAccount(account, string) (string, error) { return "/proc/self/fd/3", nil }

// children reads /proc, as small images have neither ps nor pgrep.
func children(parent int) ([]int, error) {
	entries, err := os.ReadDir("/proc")
	if err != nil {
		return nil, err
	}
	var pids []int
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		stat, _ := os.ReadFile("/proc/" + entry.Name() + "/stat") // empty if it has just exited
		// "pid (name) state parent ...", where the name may hold anything.
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		if len(fields) > 1 && string(fields[1]) == strconv.Itoa(parent) {
			pids = append(pids, pid)
		}
	}
	return pids, nil
}
