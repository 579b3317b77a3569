package notify

import (
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

// The limits on the settings.
const (
	maxURLs     = 16
	maxURLBytes = 2000
	maxSecrets  = 8
	// minSecretBytes is what Standard Webhooks asks for. Whoever sees one notice can try secrets against it at leisure.
	minSecretBytes = 24
)

// None, as the only URL, turns notices off.
const None = "none"

const secretForm = `a secret is whsec_ and then base64, such as "whsec_$(openssl rand -base64 32)"`

// Config says where notices go, and what they are signed with.
type Config struct {
	// With no URLs, the stored ones stay as they are and this process sends nothing.
	URLs, Secrets []string
}

// parseURLs returns the URLs by their names. A name is what is stored, logged and shown, so it
// leaves out the password and the query string. Changing those keeps the notices that wait.
// No error quotes a URL, for the same reason.
func parseURLs(given []string) (map[string]*url.URL, error) {
	if slices.Equal(given, []string{None}) {
		return nil, nil
	}
	if len(given) > maxURLs {
		return nil, fmt.Errorf("--notify-url takes at most %d URLs", maxURLs)
	}
	alike := map[string][]*url.URL{}
	for i, text := range given {
		u, err := url.Parse(text)
		if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || strings.Contains(text, " ") || len(text) > maxURLBytes {
			return nil, fmt.Errorf("--notify-url: entry %d is not a URL such as https://app.example.com/hooks/pawl, of at most %d bytes "+
				"(commas part the entries, so write one within a URL as %%2C)", i+1, maxURLBytes)
		}
		name := u.Scheme + "://" + strings.ToLower(u.Host) + u.EscapedPath()
		if !slices.ContainsFunc(alike[name], func(other *url.URL) bool { return other.RawQuery == u.RawQuery }) {
			alike[name] = append(alike[name], u)
		}
	}
	urls := map[string]*url.URL{}
	for name, group := range alike {
		if len(group) == 1 {
			urls[name] = group[0]
			continue
		}
		for _, u := range group {
			digest := sha256.Sum256([]byte(u.RawQuery))
			urls[fmt.Sprintf("%s#%x", name, digest[:4])] = u
		}
	}
	return urls, nil
}

func parseSecrets(secrets []string) (signers []*standardwebhooks.Webhook, err error) {
	if len(secrets) == 0 {
		return nil, errors.New("--notify-url needs --notify-secret; " + secretForm)
	}
	if len(secrets) > maxSecrets {
		return nil, fmt.Errorf("--notify-secret takes at most %d secrets", maxSecrets)
	}
	for i, secret := range secrets {
		signer, err := standardwebhooks.NewWebhook(secret)
		if err != nil {
			return nil, fmt.Errorf("--notify-secret: entry %d is malformed; %s", i+1, secretForm)
		}
		key, _ := base64.StdEncoding.DecodeString(strings.TrimPrefix(secret, "whsec_")) // NewWebhook has checked it.
		if len(key) < minSecretBytes {
			return nil, fmt.Errorf("--notify-secret: entry %d holds %d bytes, and needs at least %d; %s", i+1, len(key), minSecretBytes, secretForm)
		}
		signers = append(signers, signer)
	}
	return signers, nil
}
