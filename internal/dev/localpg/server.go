// Package localpg runs a real PostgreSQL server as a child process, on Linux and macOS, for `pawl dev`, the tests
// and the load tool.
//
// The data stays on disk between runs. A watchdog process stops the server when its parent ends, even by SIGKILL.
package localpg

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"net/url"
	"os"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/rs/zerolog"
)

const (
	host      = "127.0.0.1"
	superuser = "postgres"

	startLimit = 5 * time.Minute // crash recovery on a slow disk included
	stopLimit  = time.Minute
)

// Config describes a server.
type Config struct {
	// Dir holds the data, the password and postgres.log. It is created if
	// missing and never deleted.
	Dir string
	// Port is the port on 127.0.0.1. Zero means the one used last time if it
	// is free, else any free one.
	Port int
	// Settings are extra server settings, such as "fsync": "off". They cannot
	// change where the server listens.
	Settings map[string]string
	Log      zerolog.Logger
}

// Server is a local PostgreSQL server. Its methods are safe for concurrent use. Keep a reference to it for as long
// as it should run: garbage collection closes the pipe to the watchdog, which then stops the server.
type Server struct {
	cfg      Config
	folder   folder
	account  account
	binDir   string
	password string
	port     int

	mu         sync.Mutex
	postmaster *process // nil while the server is down
}

var errNotRunning = errors.New("the local PostgreSQL is not running")

// Start creates the database if cfg.Dir has none, and returns once the server
// accepts connections. ctx bounds only the start, so that a program that is
// shutting down keeps its database until it calls Stop.
func Start(ctx context.Context, cfg Config) (_ *Server, err error) {
	if cfg.Port < 0 || cfg.Port > 65535 {
		return nil, fmt.Errorf("PostgreSQL port %d is not between 1 and 65535", cfg.Port)
	}
	cfg.Settings = maps.Clone(cfg.Settings)
	s := &Server{cfg: cfg}
	if s.folder, err = openFolder(cfg.Dir); err != nil {
		return nil, err
	}
	if err := s.folder.lock(); err != nil {
		return nil, err
	}
	defer s.unlockIfDown()

	major, err := s.folder.majorVersion()
	if err != nil {
		return nil, err
	}
	if s.account, err = accountFor(s.folder.path(dataDir)); err != nil {
		return nil, err
	}
	if s.binDir, err = systemBinaries().find(ctx, major, s.account, cfg.Log); err != nil {
		return nil, fmt.Errorf("start PostgreSQL in %s: %w", s.folder.dir, err)
	}
	if major == anyMajor {
		if err := s.initdb(ctx); err != nil {
			return nil, fmt.Errorf("create a database in %s: %w", s.folder.dir, err)
		}
	}
	if s.password, err = s.folder.password(); err != nil {
		return nil, err
	}
	if err := s.launch(ctx, s.pickPort); err != nil {
		return nil, err
	}
	return s, nil
}

// URL is the superuser's connection string, password included. It stays the
// same across Restart.
func (s *Server) URL() string {
	u := url.URL{
		Scheme:   "postgres",
		User:     url.UserPassword(superuser, s.password),
		Host:     address(s.port),
		Path:     "/postgres",
		RawQuery: "sslmode=disable",
	}
	return u.String()
}

// BinDir is the folder of the server's programs.
func (s *Server) BinDir() string { return s.binDir }

// PID is the id of the process whose children are all the server's others.
func (s *Server) PID() (pid int, err error) {
	err = s.whileRunning(func(p *process) error {
		pid = p.pid
		return nil
	})
	return pid, err
}

// Stop disconnects the clients, shuts down cleanly and unlocks the data. It
// thaws a frozen server first, and does nothing after Stop or Crash.
func (s *Server) Stop() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stop()
}

func (s *Server) stop() error {
	p := s.postmaster
	if p == nil {
		return nil
	}
	s.postmaster = nil
	defer s.unlockIfDown()

	ctx, cancel := context.WithTimeout(context.Background(), stopLimit)
	defer cancel()
	if err := errors.Join(p.thaw(), p.signal(syscall.SIGINT), p.wait(ctx), p.kill()); err != nil {
		return fmt.Errorf("stop PostgreSQL: %w%s", err, s.folder.logTail())
	}
	return nil
}

// Crash kills every process of the server with SIGKILL, waits until they are
// gone and unlocks the data. The next start runs crash recovery.
func (s *Server) Crash() error {
	return s.whileRunning(func(p *process) error {
		s.postmaster = nil
		defer s.unlockIfDown()
		return p.kill()
	})
}

// Restart starts the server again with the same data and port, stopping it
// first if it runs.
func (s *Server) Restart(ctx context.Context) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.stop(); err != nil {
		return err
	}
	if err := s.folder.lock(); err != nil {
		return err
	}
	defer s.unlockIfDown()
	return s.launch(ctx, func() error { return checkFree(s.port) })
}

// Freeze suspends every process of the server. Connections stay open and get
// no answer until Thaw.
func (s *Server) Freeze() error { return s.whileRunning((*process).freeze) }

// Thaw undoes Freeze.
func (s *Server) Thaw() error { return s.whileRunning((*process).thaw) }

func (s *Server) whileRunning(do func(*process) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.postmaster == nil {
		return errNotRunning
	}
	return do(s.postmaster)
}

func (s *Server) unlockIfDown() {
	if s.postmaster == nil {
		s.folder.unlock()
	}
}

// launch runs the postmaster. It calls settlePort only when an earlier server
// is gone, since a dying one still holds its port.
func (s *Server) launch(ctx context.Context, settlePort func() error) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	if err := s.folder.awaitIdle(ctx); err != nil {
		return err
	}
	if err := settlePort(); err != nil {
		return err
	}
	if err := s.folder.write(portFile, strconv.Itoa(s.port)); err != nil {
		return err
	}

	var args []string
	for _, name := range slices.Sorted(maps.Keys(s.cfg.Settings)) {
		args = append(args, "-c", name+"="+s.cfg.Settings[name])
	}
	// The last value wins. A unix socket would limit the length of Dir.
	args = append(args, "-h", host, "-p", strconv.Itoa(s.port), "-k", "")
	p, err := s.spawn("postgres", dataDir, nil, args...)
	if err != nil {
		return fmt.Errorf("start PostgreSQL: %w", err)
	}
	err = poll(ctx, func() bool { return p.exited() || s.folder.ready(p.pid) })
	if err == nil && p.exited() {
		err = errors.New("it exited")
	}
	if err != nil {
		return fmt.Errorf("start PostgreSQL: %w%s", errors.Join(err, p.kill()), s.folder.logTail())
	}
	s.postmaster = p
	s.cfg.Log.Debug().Str("dir", s.folder.dir).Str("binaries", s.binDir).Int("port", s.port).Msg("local PostgreSQL is ready")
	return nil
}

// initdb builds the database aside and renames it into place, so that an
// interrupted run never leaves something that looks like data.
func (s *Server) initdb(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, startLimit)
	defer cancel()
	s.cfg.Log.Info().Str("dir", s.folder.dir).Msg("creating a local PostgreSQL database")
	if err := s.folder.awaitIdle(ctx); err != nil {
		return err
	}
	if err := s.folder.prepareInitdb(s.account); err != nil {
		return err
	}
	password, err := os.Open(s.folder.path(passwordFile))
	if err != nil {
		return err
	}
	defer password.Close()

	args := []string{"--username", superuser, "--pwfile", inputPath, "--auth", "scram-sha-256", "--encoding", "UTF8", "--locale", "C", "--no-instructions"}
	if s.cfg.Settings["fsync"] == "off" {
		args = append(args, "--no-sync")
	}
	p, err := s.spawn("initdb", draftDir, password, args...)
	if err != nil {
		return err
	}
	if err := errors.Join(p.wait(ctx), p.kill()); err != nil {
		return fmt.Errorf("initdb: %w%s", err, s.folder.logTail())
	}
	return os.Rename(s.folder.path(draftDir), s.folder.path(dataDir))
}

func (s *Server) pickPort() (err error) {
	if s.port = s.cfg.Port; s.port != 0 {
		return checkFree(s.port)
	}
	s.port = s.folder.lastPort()
	for range 100 {
		if s.port != 0 {
			if err = checkFree(s.port); err == nil {
				return nil
			}
		}
		// Below the range the kernel hands out, or an outgoing connection
		// could take the port between a crash and the restart.
		s.port = 20000 + rand.IntN(12000)
	}
	return err
}

func checkFree(port int) error {
	l, err := net.Listen("tcp", address(port))
	if err != nil {
		return fmt.Errorf("PostgreSQL cannot have port %d: %w", port, err)
	}
	return l.Close()
}

func address(port int) string { return net.JoinHostPort(host, strconv.Itoa(port)) }
