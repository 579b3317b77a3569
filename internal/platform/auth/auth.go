// Package auth identifies the caller of an HTTP request by its bearer token: an operator, one of the application's
// servers, or a user with a JWT of their own.
package auth

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/pawl/pawl/internal/platform/httpjson"
)

// A Role is a kind of caller. Each may do what the ones before it may.
type Role int

// The roles.
const (
	// User holds a JWT, and may act only as its subject.
	User Role = iota + 1
	// Server holds an API token, and may name any user.
	Server
	// Operator holds the admin token.
	Operator
)

// A Caller is who made a request.
type Caller struct {
	Role Role
	// UserID is set for the role User alone.
	UserID string
}

// Config lists the credentials that are accepted.
type Config struct {
	APITokens  []string
	AdminToken string
	// ViewerToken opens the console for reading, and nothing else.
	ViewerToken string
	JWT         JWTConfig
}

// A Guard checks bearer tokens.
type Guard struct {
	servers, operators, viewers digests
	jwt                         *jwtVerifier
}

// New returns a Guard. It keeps a JWKS fresh until ctx ends.
func New(ctx context.Context, config Config) (*Guard, error) {
	if viewer := config.ViewerToken; viewer != "" && (viewer == config.AdminToken || slices.Contains(config.APITokens, viewer)) {
		return nil, errors.New("--viewer-token must differ from --admin-token and every --api-token, or its holders could change things")
	}
	verifier, err := newJWTVerifier(ctx, config.JWT)
	return &Guard{servers: digestsOf(config.APITokens...), operators: digestsOf(config.AdminToken), viewers: digestsOf(config.ViewerToken), jwt: verifier}, err
}

// IsAdminToken reports whether token is the admin token.
func (g *Guard) IsAdminToken(token string) bool { return g.operators.hold(token) }

// IsViewerToken reports whether token is the viewer token.
func (g *Guard) IsViewerToken(token string) bool { return g.viewers.hold(token) }

type callerKey struct{}

// Require lets through callers of at least the given role.
func (g *Guard) Require(role Role, next httpjson.Func) httpjson.Func {
	return func(w http.ResponseWriter, r *http.Request) error {
		caller, err := g.identify(r)
		switch {
		case err != nil:
			return err
		case caller.Role >= role:
			return next(w, r.WithContext(context.WithValue(r.Context(), callerKey{}, caller)))
		case role == Operator:
			return forbidden("this route needs the admin token")
		}
		return forbidden("this route needs an API token; a user's JWT reaches only their own entitlement, billing, usage and tasks")
	}
}

func (g *Guard) identify(r *http.Request) (Caller, error) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	token = strings.TrimSpace(token)
	switch {
	case !strings.EqualFold(scheme, "Bearer") || token == "":
		return Caller{}, unauthorized("send a token as Authorization: Bearer TOKEN")
	case g.operators.hold(token):
		return Caller{Role: Operator}, nil
	case g.servers.hold(token):
		return Caller{Role: Server}, nil
	case g.jwt == nil || strings.Count(token, ".") != 2:
		return Caller{}, unauthorized("the token is not one that Pawl was given")
	}
	user, err := g.jwt.subject(r.Context(), token)
	if err != nil {
		return Caller{}, unauthorized("the JWT is refused: " + err.Error())
	}
	return Caller{Role: User, UserID: user}, nil
}

// CallerOf returns who made a request that Require let through.
func CallerOf(r *http.Request) Caller {
	caller, _ := r.Context().Value(callerKey{}).(Caller)
	return caller
}

// PathUser returns the user that the route's {id} names, if the caller may act as them.
func PathUser(r *http.Request) (string, error) {
	user, err := httpjson.PathID(r, "id")
	if caller := CallerOf(r); err == nil && caller.Role < Server && caller.UserID != user {
		return "", forbidden("a user's JWT reaches only that user's own data")
	}
	return user, err
}

func unauthorized(detail string) error {
	return httpjson.Errorf(http.StatusUnauthorized, "unauthorized", "%s", detail)
}

func forbidden(detail string) error {
	return httpjson.Errorf(http.StatusForbidden, "forbidden", "%s", detail)
}

// digests are tokens, hashed so that comparing them shows neither content nor length.
type digests [][sha256.Size]byte

func digestsOf(tokens ...string) (all digests) {
	for _, token := range tokens {
		if token != "" {
			all = append(all, sha256.Sum256([]byte(token)))
		}
	}
	return all
}

func (all digests) hold(token string) bool {
	given, matches := sha256.Sum256([]byte(token)), 0
	for _, known := range all {
		matches += subtle.ConstantTimeCompare(given[:], known[:])
	}
	return matches > 0
}
