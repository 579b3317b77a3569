// Record runs a released Pawl through the histories in this folder, and saves the database
// and the streams that it leaves. It needs pg_dump. From the repository's root:
//
//	go run ./internal/testkit/released/record BINARY internal/testkit/released/testdata/VERSION
//
// Then write changes.json in that folder: the users whose answer the next version changes, and those of the backlog.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/tidwall/gjson"

	"github.com/pawl/pawl/internal/dev/localpg"
	"github.com/pawl/pawl/internal/ops/eventfile"
	"github.com/pawl/pawl/internal/platform/periodic"
	"github.com/pawl/pawl/internal/testkit/released"
)

const secret = "whsec_record"

func main() {
	if len(os.Args) != 3 {
		fmt.Fprintln(os.Stderr, "usage: record BINARY FOLDER")
		os.Exit(2)
	}
	if err := record(os.Args[1], os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "record:", err)
		os.Exit(1)
	}
}

// A recorder drives the release from outside, by its flags and routes alone.
type recorder struct {
	binary, dir, databaseURL string
	// url is where the running process serves both the webhook and /v1.
	url string
}

func record(binary, folder string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	dir, err := os.MkdirTemp("", "pawl-record")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	// Under root, PostgreSQL runs as another user, who must get through this folder.
	if err := errors.Join(os.Chmod(dir, 0o755), os.WriteFile(filepath.Join(dir, "plans.yaml"), []byte(plans), 0o600)); err != nil {
		return err
	}
	server, err := localpg.Start(ctx, localpg.Config{Dir: filepath.Join(dir, "postgres")})
	if err != nil {
		return err
	}
	defer server.Stop() //nolint:errcheck // Its folder is removed next.
	conn, err := pgx.Connect(ctx, server.URL())
	if err != nil {
		return err
	}
	defer conn.Close(ctx)

	r := &recorder{binary: binary, dir: dir, databaseURL: server.URL()}
	pruned := func() error {
		return await(ctx, func() (done bool) {
			return conn.QueryRow(ctx, "SELECT count(payload) = 0 FROM pawl.stripe_events WHERE type <> ''").Scan(&done) == nil && done
		})
	}
	hold := func() error {
		if _, err := conn.Exec(ctx, obstacle); err != nil {
			return err
		}
		if err := r.play(ctx, obstructed(), false); err != nil {
			return err
		}
		return await(ctx, func() (done bool) {
			return conn.QueryRow(ctx, "SELECT count(*) = $1 FROM pawl.held_events", len(obstructed())).Scan(&done) == nil && done
		})
	}
	for _, phase := range []struct {
		flag string
		work func() error
	}{
		{"--retention=0", func() error { return r.play(ctx, longAgo(), true) }},
		{"--retention=1s", pruned},
		{"--retention=0", func() error { return r.play(ctx, lately(), true) }},
		{"--retention=0", hold},
	} {
		if err := r.serve(ctx, phase.flag, phase.work); err != nil {
			return err
		}
	}
	if _, err := conn.Exec(ctx, "ALTER TABLE pawl.workspaces DROP CONSTRAINT obstacle;"+released.CreateRole+application); err != nil {
		return err
	}
	if err := r.saveDatabase(ctx, folder); err != nil {
		return err
	}
	// With PostgreSQL down, the release stores events and cannot apply them.
	if err := server.Stop(); err != nil {
		return err
	}
	if err := r.serve(ctx, "--retention=0", func() error { return r.play(ctx, backlog(), false) }); err != nil {
		return err
	}
	streams := filepath.Join("nats", "jetstream")
	return os.CopyFS(filepath.Join(folder, streams), os.DirFS(filepath.Join(dir, streams)))
}

// serve runs the release for as long as work takes.
func (r *recorder) serve(ctx context.Context, flag string, work func() error) error {
	free, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	r.url = "http://" + free.Addr().String()
	pawl := exec.CommandContext(ctx, r.binary, "serve", flag, "--listen="+free.Addr().String(), "--private-listen=127.0.0.1:0", "--public-api",
		"--database-url="+r.databaseURL, "--data-dir="+r.dir, "--plans="+filepath.Join(r.dir, "plans.yaml"), "--stripe-mode=test",
		"--stripe-webhook-secret="+secret, "--api-token="+secret, "--log-level=warn")
	pawl.Stderr = os.Stderr
	if err := errors.Join(free.Close(), pawl.Start()); err != nil {
		return err
	}
	if err = await(ctx, func() bool { _, err := r.call(ctx, "GET /readyz", ""); return err == nil }); err == nil {
		err = work()
	}
	return errors.Join(err, pawl.Process.Signal(syscall.SIGTERM), pawl.Wait())
}

func (r *recorder) play(ctx context.Context, steps []step, waitForEach bool) (err error) {
	for _, s := range steps {
		if s.route == "" {
			err = eventfile.Deliver(ctx, http.DefaultClient, r.url+"/webhooks/stripe", secret, []byte(s.body))
		} else {
			_, err = r.call(ctx, s.route, s.body)
		}
		if err == nil && waitForEach {
			err = await(ctx, func() bool {
				status, _ := r.call(ctx, "GET /v1/status", "") // A failure has no such field.
				return gjson.Get(status, "pending").Raw == "0"
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *recorder) call(ctx context.Context, route, body string) (string, error) {
	method, path, _ := strings.Cut(route, " ")
	request, err := http.NewRequestWithContext(ctx, method, r.url+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+secret)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode/100 != 2 {
		return "", fmt.Errorf("%s: %s %s", route, response.Status, answer)
	}
	return string(answer), err
}

func await(ctx context.Context, condition func() bool) error {
	for !condition() {
		if err := periodic.Sleep(ctx, 20*time.Millisecond); err != nil {
			return err
		}
	}
	return nil
}

func (r *recorder) saveDatabase(ctx context.Context, folder string) error {
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return err
	}
	dump := exec.CommandContext(ctx, "pg_dump", "--no-owner", "--file="+filepath.Join(folder, "database.sql"), r.databaseURL)
	dump.Stderr = os.Stderr
	return dump.Run()
}
