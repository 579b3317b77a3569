package main

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/app/notify"
	"github.com/pawl/pawl/internal/platform/auth"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/internal/service"
)

type serveCommand struct {
	Listen        string    `placeholder:"ADDRESS" help:"Public: the webhook, /healthz and /readyz. By default 127.0.0.1:8080, or :$$PORT."`
	PrivateListen string    `default:"127.0.0.1:8081" help:"Private: /v1, /metrics, the console, /healthz and /readyz."`
	PublicAPI     bool      `name:"public-api" help:"Also serve /v1 on the public listener."`
	CORSOrigin    list      `name:"cors-origin" placeholder:"ORIGIN,..." help:"Origins whose pages may call /v1, or *."`
	Roles         string    `default:"ingress,consumers,api" help:"What this process runs."`
	DrainDelay    *duration `placeholder:"3s" help:"How long a stopping Pawl still serves while /readyz says 503. By default 3s with --nats-url, and otherwise 0."`

	Database            databaseFlags `embed:""`
	DatabaseConnections uint16        `placeholder:"N" help:"The most connections to PostgreSQL. By default 8."`
	SleepWhenIdle       bool          `help:"Let go of the database while nothing happens, so that it can scale to zero."`

	NATS                 natsFlags `embed:"" group:"NATS"`
	NATSReplicas         int       `name:"nats-replicas" group:"NATS" placeholder:"N" help:"Copies of each stream in a cluster. By default as it is, or 1."`
	NATSListen           string    `name:"nats-listen" group:"NATS" placeholder:"ADDRESS" help:"Where task producers reach the embedded server, as the user \"producer\"."`
	NATSProducerPassword string    `name:"nats-producer-password" group:"NATS" placeholder:"PASSWORD" help:"That user's password. It may publish tasks only."`
	Partitions           int       `group:"NATS" placeholder:"N" help:"Partitions of a new stream. By default 4."`
	StreamMaxBytes       byteSize  `group:"NATS" placeholder:"SIZE" help:"Space for each of the two streams. By default as it is, or 4GiB."`

	StripeWebhookSecret list           `group:"Stripe" placeholder:"SECRET,..." help:"The endpoint's signing secret, or several while one is rotated."`
	StripeAPI           stripeAPIFlags `embed:"" group:"Stripe"`
	ReconcileEvery      duration       `group:"Stripe" default:"24h" help:"Time between reconciliations, or 0 for none."`

	APIToken    list   `name:"api-token" group:"Access" placeholder:"TOKEN,..." help:"Bearer tokens of the application's servers."`
	AdminToken  string `group:"Access" placeholder:"TOKEN" help:"The console's password and the operator's bearer token."`
	ViewerToken string `group:"Access" placeholder:"TOKEN" help:"A second password for the console, with which one can look and cannot act."`
	JWTSecret   string `name:"jwt-secret" group:"Access" placeholder:"SECRET" help:"Accept users' JWTs that are signed with this secret."`
	JWKSURL     string `name:"jwks-url" group:"Access" placeholder:"URL" help:"Accept users' JWTs that are signed with these keys. It needs the next two."`
	JWTIssuer   string `name:"jwt-issuer" group:"Access" placeholder:"ISS" help:"The issuer that a JWT must have, or none for tokens without one."`
	JWTAudience string `name:"jwt-audience" group:"Access" placeholder:"AUD" help:"The audience that a JWT must have, or none for tokens without one."`

	NotifyURL    list `name:"notify-url" group:"Notices" placeholder:"URL,..." help:"Where to send notices, or none to stop. If it is not given, the stored URLs stay."`
	NotifySecret list `group:"Notices" placeholder:"SECRET,..." help:"Their signing secret, whsec_ and then base64, or several while one is rotated."`

	Policy    policyFlags `embed:"" group:"Policy (stored in the database; one that is not given stays as it is)"`
	Retention duration    `default:"90d" help:"How long payloads and the change feed are kept, or 0 for good."`
	Log       logFlags    `embed:""`
}

func (c *serveCommand) Run(ctx context.Context) error {
	config, err := c.config(c.Log.logger("json"))
	if err != nil {
		return err
	}
	pawl, err := service.Open(ctx, config)
	if err != nil {
		return err
	}
	go tuneCollector(ctx, pawl)
	return pawl.Run(ctx)
}

func (c *serveCommand) config(log zerolog.Logger) (config service.Config, err error) {
	config = service.Config{
		Listen: publicAddress(c.Listen), PrivateListen: c.PrivateListen, PublicAPI: c.PublicAPI,
		DatabaseURL: c.Database.DatabaseURL, NATS: c.NATS.config(c.Database.DataDir),
		Partitions: c.Partitions, Replicas: c.NATSReplicas, StreamMaxBytes: int64(c.StreamMaxBytes),
		WebhookSecrets: c.StripeWebhookSecret, StripeKey: c.StripeAPI.StripeAPIKey, StripeURL: c.StripeAPI.StripeAPIURL,
		Auth: auth.Config{
			APITokens: c.APIToken, AdminToken: strings.TrimSpace(c.AdminToken), ViewerToken: strings.TrimSpace(c.ViewerToken),
			JWT: auth.JWTConfig{Secret: c.JWTSecret, JWKSURL: c.JWKSURL, Issuer: c.JWTIssuer, Audience: c.JWTAudience},
		},
		Retention: time.Duration(c.Retention), ReconcileEvery: time.Duration(c.ReconcileEvery), Version: version(), Log: log,
	}
	config.Connections = int32(c.DatabaseConnections)
	config.DrainDelay = c.drainDelay()
	if c.SleepWhenIdle {
		config.SleepAfter = service.IdleTime
	}
	config.StripeAccount = string(c.Policy.StripeAccount)
	config.Notify = notify.Config{URLs: c.NotifyURL, Secrets: c.NotifySecret}
	config.NATS.Listen, config.NATS.ProducerPassword = c.NATSListen, c.NATSProducerPassword
	switch {
	case c.PrivateListen == "":
		return config, errors.New("--private-listen is empty; give an address such as 127.0.0.1:8081")
	case slices.Contains(c.APIToken, ""):
		return config, errors.New("--api-token has an empty entry")
	case c.Partitions < 0 || c.Partitions > stream.MaxPartitions:
		return config, fmt.Errorf("--partitions must be from 1 to %d", stream.MaxPartitions)
	case c.NATSReplicas < 0 || c.NATSReplicas > 5:
		return config, errors.New("--nats-replicas must be from 1 to 5")
	case c.StreamMaxBytes != 0 && c.StreamMaxBytes < stream.MinMaxBytes:
		return config, fmt.Errorf("--stream-max-bytes must be at least %dMiB", stream.MinMaxBytes>>20)
	}
	if config.Roles, err = parseRoles(c.Roles); err != nil {
		return config, err
	}
	if config.CORSOrigins, err = parseOrigins(c.CORSOrigin); err != nil {
		return config, err
	}
	config.Policy, err = c.Policy.settings()
	return config, err
}

// drainDelay is by default only for an instance that can have others, to which a proxy could turn.
func (c *serveCommand) drainDelay() time.Duration {
	switch {
	case c.DrainDelay != nil:
		return time.Duration(*c.DrainDelay)
	case c.NATS.URL != "":
		return 3 * time.Second
	}
	return 0
}

func parseRoles(text string) (roles service.Roles, err error) {
	flags := map[string]*bool{"ingress": &roles.Ingress, "consumers": &roles.Consumers, "api": &roles.API}
	for name := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return r == ',' || r == ' ' }) {
		if flags[name] == nil {
			return roles, fmt.Errorf("--roles: %q is none of ingress, consumers and api", name)
		}
		*flags[name] = true
	}
	return roles, nil
}

// parseOrigins writes origins as a browser sends them.
func parseOrigins(given []string) (origins []string, err error) {
	for _, origin := range given {
		origin = strings.ToLower(strings.TrimSuffix(origin, "/"))
		if u, err := url.Parse(origin); origin != "*" && (err != nil || u.Host == "" || u.Scheme+"://"+u.Host != origin) {
			return nil, fmt.Errorf("--cors-origin: %q is not an origin such as https://app.example.com", origin)
		}
		origins = append(origins, origin)
	}
	return origins, nil
}
