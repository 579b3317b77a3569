package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/billing/policy"
	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/platform/broker"
	"github.com/pawl/pawl/internal/stripe/stripeaccount"
	"github.com/pawl/pawl/internal/stripe/stripeapi"
	"github.com/pawl/pawl/migrations"
)

// The flags in this file are shared by several commands.

type databaseFlags struct {
	DatabaseURL string `placeholder:"URL" help:"PostgreSQL, as postgres://user:password@host:5432/database."`
	DataDir     string `placeholder:"DIR" help:"Holds the embedded stream and the local database. It must be on a lasting disk."`

	// pool is the command's. AfterRun closes it.
	pool *pgxpool.Pool
	// used is set once the command has reached the database.
	used bool
}

func (f *databaseFlags) connect(ctx context.Context) (*pgxpool.Pool, error) {
	if f.DatabaseURL == "" {
		return nil, errors.New("--database-url is missing; give it, or the --data-dir of a running `pawl dev`")
	}
	pool, err := db.Open(ctx, f.DatabaseURL)
	if err != nil {
		return nil, fmt.Errorf("--database-url: %w", err)
	}
	f.pool = pool
	return pool, nil
}

// open connects to a database that is at this binary's version.
func (f *databaseFlags) open(ctx context.Context) (*pgxpool.Pool, error) {
	pool, err := f.connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := migrations.Check(ctx, pool); err != nil {
		return nil, fmt.Errorf("--database-url: %w", err)
	}
	f.used = true
	return pool, nil
}

type stripeAPIFlags struct {
	StripeAPIKey string `name:"stripe-api-key" placeholder:"KEY" help:"A secret or restricted key. Needed only for checkout, import, reconciliation and fetches."`
	StripeAPIURL string `name:"stripe-api-url" placeholder:"URL" help:"Replaces Stripe's own address."`
}

// client returns a client for the mode that the database is in.
func (f stripeAPIFlags) client(ctx context.Context, pool *pgxpool.Pool) (*stripeapi.Client, error) {
	stored, err := policy.Load(ctx, pool)
	if err != nil {
		return nil, err
	}
	return stripeaccount.Connect(db.New(pool), stripeapi.Config{Key: f.StripeAPIKey, URL: f.StripeAPIURL, Livemode: stored.Livemode}, "")
}

type natsFlags struct {
	URL      string `name:"nats-url" placeholder:"URL" help:"An existing NATS server, or several, comma-separated. Without it, one is embedded."`
	User     string `name:"nats-user" placeholder:"USER" help:"The user at --nats-url."`
	Password string `name:"nats-password" placeholder:"PASSWORD" help:"That user's password."`
	Token    string `name:"nats-token" placeholder:"TOKEN" help:"A token for --nats-url."`
	Creds    string `name:"nats-creds" placeholder:"FILE" help:"A credentials file."`
	NKey     string `name:"nats-nkey" placeholder:"FILE" help:"An NKey seed file."`
	TLSCert  string `name:"nats-tlscert" placeholder:"FILE" help:"A client certificate."`
	TLSKey   string `name:"nats-tlskey" placeholder:"FILE" help:"That certificate's key."`
	TLSCA    string `name:"nats-tlsca" placeholder:"FILE" help:"The authority that signed the server's certificate."`
}

func (f natsFlags) config(dataDir string) broker.Config {
	return broker.Config{
		URL: f.URL, User: f.User, Password: f.Password, Token: f.Token, Creds: f.Creds, NKey: f.NKey,
		TLSCert: f.TLSCert, TLSKey: f.TLSKey, TLSCA: f.TLSCA, DataDir: dataDir,
	}
}

type logFlags struct {
	LogLevel  string `default:"info" enum:"debug,info,warn,error" help:"One of ${enum}."`
	LogFormat string `default:"" enum:",json,text" placeholder:"FORMAT" help:"json or text. By default serve logs JSON, and dev text."`
}

func (f logFlags) logger(usualFormat string) zerolog.Logger {
	level, _ := zerolog.ParseLevel(f.LogLevel) // The flag's enum has checked it.
	zerolog.TimestampFunc = func() time.Time { return time.Now().UTC() }
	log := zerolog.New(os.Stderr)
	if cmp.Or(f.LogFormat, usualFormat) == "text" {
		log = zerolog.New(zerolog.ConsoleWriter{Out: os.Stderr, NoColor: true, TimeFormat: time.TimeOnly})
	}
	return log.Level(level).With().Timestamp().Logger()
}

func publicAddress(given string) string {
	if port := os.Getenv("PORT"); given == "" && port != "" {
		return ":" + port
	}
	return cmp.Or(given, "127.0.0.1:8080")
}

// localURL returns the URL at which this machine reaches a listener.
func localURL(address string) string {
	if strings.Contains(address, "://") {
		return strings.TrimSuffix(address, "/")
	}
	if host, port, err := net.SplitHostPort(address); err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		address = "127.0.0.1:" + port
	}
	return "http://" + address
}
