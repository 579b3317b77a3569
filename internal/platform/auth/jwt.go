package auth

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/MicahParks/keyfunc/v3"
	"github.com/golang-jwt/jwt/v5"

	"github.com/pawl/pawl/schema"
)

const clockSkew = 5 * time.Second

// None, as the issuer or the audience, accepts only tokens that lack that claim.
const None = "none"

// JWTConfig says which users' tokens to accept. With neither Secret nor JWKSURL, none is.
type JWTConfig struct {
	Secret, JWKSURL string
	// Issuer and Audience are needed with JWKSURL, because a provider signs other applications' tokens with the same keys.
	Issuer, Audience string
}

type jwtVerifier struct {
	parser *jwt.Parser
	config JWTConfig
	keys   keyfunc.Keyfunc
}

func newJWTVerifier(ctx context.Context, config JWTConfig) (_ *jwtVerifier, err error) {
	// A method is allowed only with its kind of key, so a public key never serves as a shared secret.
	var methods []string
	v := &jwtVerifier{config: config}
	if config.Secret != "" {
		methods = append(methods, "HS256", "HS384", "HS512")
	}
	if config.JWKSURL != "" {
		if config.Issuer == "" || config.Audience == "" {
			return nil, errors.New("--jwks-url needs --jwt-issuer and --jwt-audience, or it would accept other applications' tokens; " +
				"give the iss and aud of your users' tokens, or none for a claim that they lack")
		}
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

	v.parser = jwt.NewParser(jwt.WithValidMethods(methods), jwt.WithExpirationRequired(), jwt.WithLeeway(clockSkew))
	return v, nil
}

// subject returns the user of a valid token.
func (v *jwtVerifier) subject(ctx context.Context, token string) (string, error) {
	var claims jwt.RegisteredClaims
	_, err := v.parser.ParseWithClaims(token, &claims, func(t *jwt.Token) (any, error) {
		if _, shared := t.Method.(*jwt.SigningMethodHMAC); shared {
			return []byte(v.config.Secret), nil
		}
		return v.keys.KeyfuncCtx(ctx)(t)
	})
	if errors.Is(err, jwt.ErrTokenUnverifiable) {
		return "", errors.New("its key is not known") // The cause may name the JWKS address.
	}
	if err != nil {
		return "", err
	}
	if !matches(v.config.Issuer, claims.Issuer) {
		return "", errors.New("its iss is not what --jwt-issuer sets")
	}
	if !matches(v.config.Audience, claims.Audience...) {
		return "", errors.New("its aud is not what --jwt-audience sets")
	}
	if err := schema.CheckID(claims.Subject); err != nil {
		return "", fmt.Errorf("its sub %w", err)
	}
	return claims.Subject, nil
}

// matches reports whether a claim's values are what a setting asks for.
func matches(setting string, values ...string) bool {
	switch setting {
	case "":
		return true
	case None:
		return !slices.ContainsFunc(values, func(value string) bool { return value != "" })
	}
	return slices.Contains(values, setting)
}
