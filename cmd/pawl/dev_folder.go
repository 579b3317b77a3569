package main

import (
	"cmp"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/go-json-experiment/json"

	"github.com/pawl/pawl/internal/service"
)

const (
	defaultDevDir = ".pawl"
	seedFile      = "secrets.seed"
	demoDir       = "demo"
	// passThrough lets others pass through a folder, because as root PostgreSQL runs as another user.
	passThrough = 0o711
	flagsFile   = "running.json"
)

// A devFolder is the data folder of `pawl dev`.
type devFolder string

func (d devFolder) path(name string) string { return filepath.Join(string(d), name) }

// devSecrets holds the secrets that Pawl generated. Only these may be printed, never one that the user gave.
type devSecrets struct{ webhookSecret, apiToken, adminToken, producerPassword, databaseURL string }

// generateSecrets fills in the secrets that were not given. They stay the same from run to run.
func (d devFolder) generateSecrets(config *service.Config) (made devSecrets, err error) {
	seed, err := os.ReadFile(d.path(seedFile))
	if errors.Is(err, fs.ErrNotExist) || err == nil && len(seed) == 0 {
		seed = []byte(rand.Text())
		err = cmp.Or(os.MkdirAll(string(d), passThrough), os.WriteFile(d.path(seedFile), seed, 0o600))
	}
	if err != nil {
		return made, err
	}
	secret := func(prefix string) string {
		digest := sha256.Sum256(append([]byte(prefix), seed...))
		return fmt.Sprintf("%s_%x", prefix, digest[:16])
	}
	if len(config.WebhookSecrets) == 0 {
		made.webhookSecret = secret("whsec")
		config.WebhookSecrets = []string{made.webhookSecret}
	}
	if len(config.Auth.APITokens) == 0 {
		made.apiToken = secret("api")
		config.Auth.APITokens = []string{made.apiToken}
	}
	if config.Auth.AdminToken == "" {
		made.adminToken = secret("admin")
		config.Auth.AdminToken = made.adminToken
	}
	if config.NATS.ProducerPassword == "" {
		made.producerPassword = secret("producer")
		config.NATS.ProducerPassword = made.producerPassword
	}
	return made, nil
}

// publish writes a file with the flags that other commands need to reach this run. forget removes it.
func (d devFolder) publish(config service.Config, pawl *service.Service, simulated bool) (forget func(), err error) {
	flags := map[string]string{
		"listen": strings.TrimPrefix(pawl.PublicURL(), "http://"), "private-listen": strings.TrimPrefix(pawl.PrivateURL(), "http://"),
		"database-url": config.DatabaseURL, "stripe-webhook-secret": config.WebhookSecrets[0], "admin-token": config.Auth.AdminToken,
	}
	if simulated { // A real key is never written down.
		flags["stripe-api-key"], flags["stripe-api-url"] = config.StripeKey, config.StripeURL
	}
	text, err := json.Marshal(flags, json.Deterministic(true))
	if err == nil {
		err = os.WriteFile(d.path(flagsFile), text, 0o600)
	}
	return func() { _ = os.Remove(d.path(flagsFile)) }, err // One that stays only points at a closed port.
}

// resolveFromDev gives a command the flags of the `pawl dev` that runs in its data
// folder, unless the command was pointed at some other database or listener.
func resolveFromDev(parsed *kong.Context, _ *kong.Path, flag *kong.Flag) (any, error) {
	given := func(flag *kong.Flag) bool {
		return slices.ContainsFunc(flag.Envs, func(name string) bool { return os.Getenv(name) != "" }) ||
			slices.ContainsFunc(parsed.Path, func(p *kong.Path) bool { return p.Flag == flag && !p.Resolved })
	}
	if command := parsed.Command(); command == "serve" || command == "dev" || given(flag) {
		return nil, nil
	}
	folder := devFolder(defaultDevDir)
	for _, other := range parsed.Flags() {
		switch {
		case !given(other):
		case other.Name == "data-dir":
			folder = devFolder(fmt.Sprint(parsed.FlagValue(other)))
		case slices.Contains([]string{"database-url", "listen", "private-listen", "url"}, other.Name):
			return nil, nil
		case other.Name == "stripe-api-key" && flag.Name == "stripe-api-url":
			return nil, nil
		}
	}
	text, err := os.ReadFile(folder.path(flagsFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	var flags map[string]string
	if err = cmp.Or(err, json.Unmarshal(text, &flags)); err != nil {
		return nil, fmt.Errorf("read %s: %w", folder.path(flagsFile), err)
	}
	if value, ok := flags[flag.Name]; ok {
		return value, nil
	}
	return nil, nil
}
