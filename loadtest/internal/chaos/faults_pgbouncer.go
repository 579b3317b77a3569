package chaos

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"syscall"

	"github.com/jackc/pgx/v5"

	"github.com/pawl/pawl/loadtest/internal/rig"
)

func (t *trial) usePgBouncer(ctx context.Context) error {
	address, err := rig.FreeAddress()
	if err != nil {
		return err
	}
	url := t.database.URLVia(address)
	bouncer, err := t.startPgBouncer(ctx, address, url)
	if err != nil {
		return err
	}
	defer bouncer.Kill()
	if err := t.restartPawls(ctx, "--database-url", url); err != nil {
		return err
	}
	if err := t.whole(ctx); err != nil {
		return err
	}
	if t.toDatabase.InUse() {
		return errors.New("a Pawl still reaches PostgreSQL without PgBouncer")
	}
	if err := losePawl(syscall.SIGSTOP)(t, ctx); err != nil {
		return err
	}

	bouncer.Kill()
	if bouncer, err = t.startPgBouncer(ctx, address, url); err != nil {
		return err
	}
	defer bouncer.Kill()
	if err := t.resumes(ctx); err != nil {
		return err
	}
	return t.restartPawls(ctx)
}

func (t *trial) startPgBouncer(ctx context.Context, address, url string) (*rig.Process, error) {
	host, port, _ := net.SplitHostPort(address) // FreeAddress made it.
	server, settings, passwords := t.database.Config().ConnConfig, t.rig.NewPath("pgbouncer"), t.rig.NewPath("passwords")
	// With fewer server connections than the Pawls have, each client gets now one and now another.
	if err := errors.Join(os.WriteFile(passwords, fmt.Appendf(nil, "%q %q\n", server.User, server.Password), 0o600),
		os.WriteFile(settings, fmt.Appendf(nil, `[databases]
* = host=%s port=%d
[pgbouncer]
listen_addr = %s
listen_port = %s
unix_socket_dir =
auth_type = scram-sha-256
auth_file = %s
pool_mode = transaction
default_pool_size = 12
log_connections = 0
log_disconnections = 0
`, server.Host, server.Port, host, port, passwords), 0o600)); err != nil {
		return nil, err
	}
	cmd := exec.Command("pgbouncer", settings)
	// It does not run as root, and reads its files before it changes its user.
	if os.Geteuid() == 0 {
		cmd.Args = append(cmd.Args, "--user=nobody")
	}
	bouncer, err := t.rig.Start("pgbouncer", cmd)
	if err != nil {
		return nil, err
	}
	if err := await(ctx, "PgBouncer", func(ctx context.Context) error {
		conn, err := pgx.Connect(ctx, url)
		if err != nil {
			return err
		}
		return conn.Close(ctx)
	}); err != nil {
		bouncer.Kill()
		return nil, fmt.Errorf("%w\n%s", err, bouncer.LogTail())
	}
	return bouncer, nil
}
