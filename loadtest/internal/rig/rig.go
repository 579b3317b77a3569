// Package rig sets up what a run needs on this machine: a scratch folder, a
// PostgreSQL server with fsync on, and real processes on loopback.
package rig

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/internal/dev/localpg"
)

// Config describes a Rig.
type Config struct {
	// Parent is where the scratch folder goes. Empty means the system's temporary folder.
	Parent string
	// Pawl is the binary to run. Without it, one is built from this module.
	Pawl string
	// Wrapper is a command, such as strace, that Pawl is started through.
	Wrapper []string
	// Settings are laid over PostgreSQL's.
	Settings map[string]string
}

// A Rig is safe for concurrent use.
type Rig struct {
	Dir      string
	Postgres *localpg.Server
	pawl     string
	wrapper  []string
	settings map[string]string
	names    atomic.Int64
}

// New builds Pawl and starts PostgreSQL. Close must follow.
func New(ctx context.Context, config Config) (_ *Rig, err error) {
	r := &Rig{pawl: config.Pawl, wrapper: config.Wrapper}
	if r.Dir, err = os.MkdirTemp(config.Parent, "pawl-load-"); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, r.Close())
		}
	}()
	if r.pawl == "" {
		r.pawl = filepath.Join(r.Dir, "pawl")
		if output, err := exec.CommandContext(ctx, "go", "build", "-o", r.pawl, "github.com/pawl/pawl/cmd/pawl").CombinedOutput(); err != nil {
			return nil, fmt.Errorf("build Pawl (run this inside its checkout, or give --pawl): %w\n%s", err, output)
		}
	}
	r.settings = map[string]string{"fsync": "on", "shared_buffers": "1GB", "max_wal_size": "4GB", "max_connections": "200"}
	maps.Copy(r.settings, config.Settings)
	r.Postgres, err = localpg.Start(ctx, localpg.Config{Dir: filepath.Join(r.Dir, "postgres"), Settings: r.settings})
	return r, err
}

// SaveLogs copies the output of every process that Start has started to a folder.
func (r *Rig) SaveLogs(dir string) error {
	names, err := fs.Glob(os.DirFS(r.Dir), "*.log")
	for _, name := range names {
		text, readErr := os.ReadFile(filepath.Join(r.Dir, name))
		err = errors.Join(err, readErr, os.WriteFile(filepath.Join(dir, name), text, 0o600))
	}
	return err
}

// PostgresProcessorTime returns what all of the server's processes have used so far.
func (r *Rig) PostgresProcessorTime() (time.Duration, error) {
	pid, err := r.Postgres.PID()
	if err != nil {
		return 0, err
	}
	return processorTime(pid)
}

// Close stops PostgreSQL and deletes the scratch folder.
func (r *Rig) Close() (err error) {
	if r.Postgres != nil {
		err = r.Postgres.Stop()
	}
	return errors.Join(err, os.RemoveAll(r.Dir))
}

func (r *Rig) uniqueName(prefix string) string { return fmt.Sprintf("%s_%d", prefix, r.names.Add(1)) }

// NewPath returns a path in the scratch folder that is not in use.
func (r *Rig) NewPath(prefix string) string { return filepath.Join(r.Dir, r.uniqueName(prefix)) }

// A Database is one on the Rig's server, with a pool for setting it up and auditing it.
type Database struct {
	*pgxpool.Pool
	Name, URL string
	rig       *Rig
}

// NewDatabase creates an empty database.
func (r *Rig) NewDatabase(ctx context.Context) (*Database, error) {
	d := &Database{Name: r.uniqueName("load"), rig: r}
	address, err := url.Parse(r.Postgres.URL())
	if err != nil {
		return nil, err
	}
	address.Path = d.Name
	d.URL = address.String()
	if err := r.Exec(ctx, "CREATE DATABASE "+d.Name); err != nil {
		return nil, err
	}
	d.Pool, err = pgxpool.New(ctx, d.URL)
	return d, err
}

// Drop deletes the database.
func (d *Database) Drop(ctx context.Context) error {
	d.Close()
	return d.rig.Exec(context.WithoutCancel(ctx), "DROP DATABASE "+d.Name+" WITH (FORCE)")
}

// Exec runs a statement as the superuser, outside the runs' databases.
func (r *Rig) Exec(ctx context.Context, statement string) error {
	conn, err := pgx.Connect(ctx, r.Postgres.URL())
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	_, err = conn.Exec(ctx, statement)
	return err
}

// Address returns where the database's server listens.
func (d *Database) Address() string {
	config := d.Config().ConnConfig
	return fmt.Sprint(config.Host, ":", config.Port)
}

// URLVia returns the database's URL by way of a proxy or a pooler.
func (d *Database) URLVia(address string) string {
	u, _ := url.Parse(d.URL) // The Rig has connected with it.
	u.Host = address
	return u.String()
}
