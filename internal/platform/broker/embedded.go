// Package broker gives Pawl its connection to NATS. Without --nats-url it runs a server
// inside the process, which keeps its streams in --data-dir and syncs every write.
package broker

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/pawl/pawl/schema"
)

// ProducerUser is the NATS user of task producers on the embedded server.
const ProducerUser = "producer"

// ErrInUse reports that another process runs the embedded server on this folder.
var ErrInUse = errors.New("another Pawl process is using it")

// Producers have an account of their own, not just permissions. Within one
// account, a reply subject could aim the stream's acknowledgement at any subject.
const accounts = `
accounts {
	PAWL {
		jetstream: enabled
		users: [{user: pawl, password: unset}]
		exports: [{service: "pawl.tasks.*"}, {stream: "pawl.receipts.*"}]
	}
	PRODUCERS {
		users: [{
			user: producer, password: unset
			permissions: {publish: "pawl.tasks.*", subscribe: ["_INBOX.>", "pawl.receipts.*"]}
		}]
		imports: [
			{service: {account: PAWL, subject: "pawl.tasks.*"}}
			{stream: {account: PAWL, subject: "pawl.receipts.*"}}
		]
	}
}`

const startTimeout = time.Minute

func (b *Broker) embed() ([]nats.Option, error) {
	dir := b.Dir()
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, fmt.Errorf("--data-dir: %w", err)
	}
	// The server does not lock its store, and two would corrupt it.
	b.lock = flock.New(filepath.Join(dir, "lock"))
	if locked, err := b.lock.TryLock(); err != nil || !locked {
		return nil, fmt.Errorf("--data-dir %s: %w", b.config.DataDir, cmp.Or(err, ErrInUse))
	}
	b.password = rand.Text()
	return []nats.Option{nats.InProcessServer(b), nats.UserInfo("pawl", b.password)}, b.start()
}

// InProcessConn connects to the embedded server that runs now. It implements nats.InProcessConnProvider.
func (b *Broker) InProcessConn() (net.Conn, error) { return b.server.Load().InProcessConn() }

func (b *Broker) stop() {
	if running := b.server.Load(); running != nil {
		running.Shutdown()
		running.WaitForShutdown()
	}
}

func (b *Broker) start() (err error) {
	config := b.config
	opts := &server.Options{}
	if err := opts.ProcessConfigString(accounts); err != nil {
		return err
	}
	opts.ServerName, opts.NoSigs, opts.DontListen = "pawl", true, config.Listen == ""
	// SyncAlways is what makes an acknowledgement mean "on disk".
	opts.JetStream, opts.StoreDir, opts.SyncAlways = true, b.Dir(), true
	// The streams have limits of their own. The server's would shrink with the
	// free space, and could then refuse to reopen a stream that it holds.
	opts.JetStreamMaxStore, opts.JetStreamMaxMemory = math.MaxInt64/2, 1<<30
	opts.MaxPayload = 2 * schema.MaxBodyBytes // a full body and its headers
	passwords := map[string]string{"pawl": b.password, ProducerUser: cmp.Or(config.ProducerPassword, rand.Text())}
	for _, user := range opts.Users {
		user.Password = passwords[user.Username]
	}
	if config.Listen != "" {
		if opts.Host, opts.Port, err = splitAddress(config.Listen); err != nil {
			return fmt.Errorf("--nats-listen: %w", err)
		}
	}

	running, err := server.NewServer(opts)
	if err != nil {
		return fmt.Errorf("start the embedded NATS server: %w", err)
	}
	log := serverLog{config.Log.With().Str("component", "nats").Logger(), make(chan error, 1)}
	running.SetLogger(log, false, false)
	running.Start()
	defer b.server.Store(running)
	for deadline := time.Now().Add(startTimeout); !running.ReadyForConnections(50 * time.Millisecond); {
		if len(log.fatal) > 0 {
			break
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("start the embedded NATS server: not ready after %s", startTimeout)
		}
	}
	if len(log.fatal) > 0 {
		return fmt.Errorf("start the embedded NATS server (see --data-dir and --nats-listen): %w", <-log.fatal)
	}
	if address, ok := running.Addr().(*net.TCPAddr); ok {
		b.config.Listen = address.String() // A restart keeps a port that was picked at random.
	}
	return nil
}

func splitAddress(address string) (host string, port int, err error) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return "", 0, err
	}
	number, err := strconv.ParseUint(portText, 10, 16)
	if err != nil {
		return "", 0, fmt.Errorf("%q is not a port", portText)
	}
	return host, cmp.Or(int(number), server.RANDOM_PORT), nil
}

// serverLog passes the server's log on, and keeps it from ending the process.
type serverLog struct {
	zerolog.Logger
	fatal chan error
}

func (l serverLog) Noticef(format string, args ...any) { l.Debug().Msgf(format, args...) }
func (l serverLog) Errorf(format string, args ...any)  { l.Error().Msgf(format, args...) }
func (l serverLog) Debugf(string, ...any)              {}
func (l serverLog) Tracef(string, ...any)              {}

func (l serverLog) Warnf(format string, args ...any) {
	// The passwords are in memory only, so there is no file to hash them in.
	if !strings.HasPrefix(format, "Plaintext passwords") {
		l.Warn().Msgf(format, args...)
	}
}

func (l serverLog) Fatalf(format string, args ...any) {
	l.Error().Msgf(format, args...)
	select {
	case l.fatal <- fmt.Errorf(format, args...):
	default:
	}
}
