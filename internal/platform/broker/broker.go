package broker

import (
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"
)

// Config says which NATS to use.
type Config struct {
	// URL names an existing server, or several, comma-separated. Without it, one is embedded.
	URL string
	// These are named as in the nats tool. Creds, NKey and the TLS settings are paths.
	User, Password, Token, Creds, NKey string
	TLSCert, TLSKey, TLSCA             string

	// DataDir holds the embedded server's streams.
	DataDir string
	// Listen, if set, is where task producers reach the embedded server, as ProducerUser.
	Listen           string
	ProducerPassword string

	Log zerolog.Logger
}

// A Broker is a connection to NATS and, if it is embedded, the server behind it.
type Broker struct {
	Conn   *nats.Conn
	config Config
	// These are for the embedded server, which Mend may replace.
	server   atomic.Pointer[server.Server]
	failure  atomic.Pointer[error]
	lock     *flock.Flock
	password string
}

// Open connects to NATS. Once connected, it reconnects without limit.
func Open(config Config) (_ *Broker, err error) {
	b := &Broker{config: config}
	defer func() {
		if err != nil {
			b.Close()
		}
	}()
	var options []nats.Option
	if config.URL == "" {
		options, err = b.embed()
	} else {
		options, err = config.credentials()
	}
	if err != nil {
		return nil, err
	}

	log := config.Log
	b.Conn, err = nats.Connect(config.URL, append(options,
		nats.Name("pawl"), nats.MaxReconnects(-1), nats.ReconnectWait(250*time.Millisecond), nats.IgnoreAuthErrorAbort(),
		// A publish must fail at once while disconnected, not wait in a buffer.
		nats.ReconnectBufSize(-1),
		// A frozen server keeps its connections open, and only pings show it.
		nats.PingInterval(time.Second), nats.MaxPingsOutstanding(3), nats.FlusherTimeout(3*time.Second),
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(_ *nats.Conn, err error) { log.Warn().Err(err).Msg("lost the connection to NATS") }),
		nats.ReconnectHandler(func(*nats.Conn) { log.Info().Msg("connected to NATS again") }),
		nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) { log.Warn().Err(err).Msg("NATS reported an error") }),
	)...)
	if _, malformed := errors.AsType[*url.Error](err); malformed { // Its text quotes the URL, password and all.
		return nil, errors.New("--nats-url: not a NATS URL; write it as nats://host:4222")
	}
	if err != nil {
		return nil, fmt.Errorf("--nats-url: connect: %w", err)
	}
	if err := checkVersion(b.Conn.ConnectedServerVersion()); err != nil {
		return nil, err
	}
	return b, nil
}

// checkVersion refuses a server that would create a stream without its metadata and its partitions, and not say so.
func checkVersion(version string) error {
	var major, minor int
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor) // It is empty if the connection has just been lost.
	tooOld := major == 1 || major == 2 && minor < 10
	if tooOld {
		return fmt.Errorf("--nats-url: the server is NATS %s, and Pawl needs 2.10 or later; upgrade it, or leave out --nats-url to embed one", version)
	}
	return nil
}

func (c Config) credentials() (options []nats.Option, err error) {
	if c.User != "" {
		options = append(options, nats.UserInfo(c.User, c.Password))
	}
	if c.Token != "" {
		options = append(options, nats.Token(c.Token))
	}
	if c.Creds != "" {
		options = append(options, nats.UserCredentials(c.Creds))
	}
	if c.NKey != "" {
		option, err := nats.NkeyOptionFromSeed(c.NKey)
		if err != nil {
			return nil, fmt.Errorf("--nats-nkey: %w", err)
		}
		options = append(options, option)
	}
	if c.TLSCert != "" || c.TLSKey != "" {
		options = append(options, nats.ClientCert(c.TLSCert, c.TLSKey))
	}
	if c.TLSCA != "" {
		options = append(options, nats.RootCAs(c.TLSCA))
	}
	return options, nil
}

// Embedded reports whether the server runs in this process.
func (b *Broker) Embedded() bool { return b.config.URL == "" }

// Dir returns the embedded server's folder.
func (b *Broker) Dir() string { return filepath.Join(b.config.DataDir, "nats") }

// ProducerURL returns where task producers reach the embedded server, if they can.
func (b *Broker) ProducerURL() string {
	if running := b.server.Load(); running != nil && running.Addr() != nil {
		return "nats://" + running.Addr().String()
	}
	return ""
}

// Close closes the connection and stops the embedded server.
func (b *Broker) Close() {
	if b.Conn != nil {
		b.Conn.Close()
	}
	b.stop()
	if b.lock != nil {
		_ = b.lock.Unlock() // The process's end releases it anyway.
	}
}
