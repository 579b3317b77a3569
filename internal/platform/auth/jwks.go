package auth

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/MicahParks/jwkset"
	"github.com/MicahParks/keyfunc/v3"
	"github.com/go-json-experiment/json"
	"github.com/rs/zerolog"
	"golang.org/x/time/rate"
)

const (
	jwksTimeout = 5 * time.Second
	// A token with an unknown key id makes Pawl read the keys again, at most this often.
	jwksRetry    = 10 * time.Second
	jwksRefresh  = 10 * time.Minute
	maxJWKSBytes = 1 << 20
)

func followJWKS(ctx context.Context, address string) (keyfunc.Keyfunc, error) {
	if u, err := url.ParseRequestURI(address); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, errors.New("not an http or https address")
	}
	log := zerolog.Ctx(ctx)
	return keyfunc.NewDefaultOverrideCtx(ctx, []string{address}, keyfunc.Override{
		Client:      &http.Client{Transport: usableKeys{log}},
		HTTPTimeout: jwksTimeout, RefreshInterval: jwksRefresh,
		RefreshUnknownKID: rate.NewLimiter(rate.Every(jwksRetry), 1), RateLimitWaitMax: time.Second,
		RefreshErrorHandlerFunc: func(string) func(context.Context, error) {
			return func(_ context.Context, err error) {
				// An HTTP client's error quotes the URL, whose query or user may be a secret.
				if failed, ok := errors.AsType[*url.Error](err); ok {
					err = failed.Err
				}
				log.Warn().Err(err).Msg("could not read the keys at --jwks-url")
			}
		},
	})
}

// usableKeys passes on only the keys that keyfunc can read, because it rejects a whole set for one that it cannot.
type usableKeys struct{ log *zerolog.Logger }

func (u usableKeys) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	var published, usable jwkset.JWKSMarshal
	if err := json.UnmarshalRead(io.LimitReader(response.Body, maxJWKSBytes), &published); err != nil {
		return nil, fmt.Errorf("it is not a key set of at most 1 MiB: %w", err)
	}
	for _, key := range published.Keys {
		// The key itself checks a signature, and its certificate adds nothing. Older Auth0 tenants publish a wrong x5t.
		key.X5C, key.X5T, key.X5TS256, key.X5U = nil, "", "", ""
		if _, err := jwkset.NewJWKFromMarshal(key, jwkset.JWKMarshalOptions{}, jwkset.JWKValidateOptions{}); err != nil {
			u.log.Warn().Err(err).Str("kid", key.KID).Msg("passed over a key at --jwks-url")
			continue
		}
		usable.Keys = append(usable.Keys, key)
	}
	body, err := json.Marshal(usable)
	if err != nil {
		return nil, err
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(bytes.NewReader(body))}, nil
}
