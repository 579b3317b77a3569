package rig

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/dev/localpg"
)

// A Standby is a second PostgreSQL server, which follows the Rig's asynchronously.
type Standby struct {
	// Link carries the replication. Once it is closed, the standby falls behind.
	Link *Proxy
	// Database is the standby's copy.
	Database *Database

	server *localpg.Server
}

// StartStandby copies the database's server and starts the copy. Close must follow.
func (d *Database) StartStandby(ctx context.Context) (_ *Standby, err error) {
	r := d.rig
	s := &Standby{}
	if s.Link, err = StartProxy(d.Address(), 0); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.Close()
		}
	}()
	dir := r.NewPath("standby")
	if err := os.Mkdir(dir, 0o755); err != nil {
		return nil, err
	}
	backup := exec.CommandContext(ctx, filepath.Join(r.Postgres.BinDir(), "pg_basebackup"),
		"--dbname", d.URLVia(s.Link.Address()), "--pgdata", filepath.Join(dir, "data"), "--write-recovery-conf", "--checkpoint=fast", "--no-sync")
	if output, err := backup.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("pg_basebackup: %w\n%s", err, output)
	}
	if err := os.WriteFile(filepath.Join(dir, "password"), []byte(d.Config().ConnConfig.Password), 0o600); err != nil {
		return nil, err
	}
	if s.server, err = localpg.Start(ctx, localpg.Config{Dir: dir, Settings: r.settings}); err != nil {
		return nil, err
	}
	address, err := url.Parse(s.server.URL())
	if err != nil {
		return nil, err
	}
	replica := &Database{Name: d.Name, URL: d.URLVia(address.Host), rig: r}
	if replica.Pool, err = pgxpool.New(ctx, replica.URL); err != nil {
		return nil, err
	}
	s.Database = replica
	return s, nil
}

// Promote kills the Rig's server, and makes the standby the Rig's server. Its Database is then the caller's to close.
func (s *Standby) Promote(ctx context.Context) error {
	r := s.Database.rig
	if err := r.Postgres.Crash(); err != nil {
		return err
	}
	var promoted bool
	if err := s.Database.QueryRow(ctx, "SELECT pg_promote()").Scan(&promoted); err != nil {
		return err
	}
	if !promoted {
		return errors.New("the standby was not promoted within a minute")
	}
	r.Postgres = s.server
	s.server = nil
	return nil
}

// Close stops a standby that was not promoted.
func (s *Standby) Close() {
	s.Link.Close()
	if s.server == nil {
		return
	}
	if s.Database != nil {
		s.Database.Close()
	}
	_ = s.server.Stop() // Its watchdog ends it otherwise.
}
