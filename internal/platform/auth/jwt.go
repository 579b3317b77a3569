package auth

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"
	"github.com/rs/zerolog"
	"golang.org/x/time/rate"

	"github.com/pawl/pawl/schema"
)

const (
	clockSkew   = 5 * time.Second
	jwksTimeout = 5 * time.Second
	// A token with an unknown key id makes Pawl read the keys again, at most this often.
	jwksRetry   = 10 * time.Second
	jwksRefresh = 10 * time.Minute
)

// JWTConfig says which users' tokens to accept. With neither Secret nor JWKSURL, none is.
type JWTConfig struct {
	Secret, JWKSURL  string
	Issuer, Audience string
}

type jwtVerifier struct {
	parser *jwt.Parser
	secret []byte
	keys   keyfunc.Keyfunc
}

func newJWTVerifier(ctx context.Context, config JWTConfig) (_ *jwtVerifier, err error) {
	// A method is allowed only with its kind of key, so a public key never serves as a shared secret.
	var methods []string
	v := &jwtVerifier{secret: []byte(config.Secret)}
	if config.Secret != "" {
		methods = append(methods, "HS256", "HS384", "HS512")
	}
	if config.JWKSURL != "" {
		methods = append(methods, "RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
		if v.keys, err = followJWKS(ctx, config.JWKSURL); err != nil {
			return nil, fmt.Errorf("--jwks-url: %w", err)
		}
	}
	if methods == nil {
		if config != (JWTConfig{}) {
			return nil, errors.New("--jwt-issuer and --jwt-audience need --jwt-secret or --jwks-url")
		}
		return nil, nil
	}

	options := []jwt.ParserOption{jwt.WithValidMethods(methods), jwt.WithExpirationRequired(), jwt.WithLeeway(clockSkew), jwt.WithIssuer(config.Issuer)}
	if config.Audience != "" {
		options = append(options, jwt.WithAudience(config.Audience))
	}
	v.parser = jwt.NewParser(options...)
	return v, nil
}

func followJWKS(ctx context.Context, address string) (keyfunc.Keyfunc, error) {
	if u, err := url.ParseRequestURI(address); err != nil || u.Host == "" || u.Scheme != "https" && u.Scheme != "http" {
		return nil, errors.New("not an http or https address")
	}
	log := zerolog.Ctx(ctx)
	return keyfunc.NewDefaultOverrideCtx(ctx, []string{address}, keyfunc.Override{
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

// subject returns the user of a valid token.
func (v *jwtVerifier) subject(ctx context.Context, token string) (string, error) {
	var claims jwt.RegisteredClaims
	_, err := v.parser.ParseWithClaims(token, &claims, func(t *jwt.Token) (any, error) {
		if _, shared := t.Method.(*jwt.SigningMethodHMAC); shared {
			return v.secret, nil
		}
		return v.keys.KeyfuncCtx(ctx)(t)
	})
	if errors.Is(err, jwt.ErrTokenUnverifiable) {
		return "", errors.New("its key is not known") // The cause may name the JWKS address.
	}
	if err != nil {
		return "", err
	}
	if err := schema.CheckID(claims.Subject); err != nil {
		return "", fmt.Errorf("its sub %w", err)
	}
	return claims.Subject, nil
}
