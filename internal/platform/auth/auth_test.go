package auth_test

import (
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/platform/auth"
)

func TestWhichJWTsAreAccepted(t *testing.T) {
	public, private, _ := ed25519.GenerateKey(nil)
	_, stranger, _ := ed25519.GenerateKey(nil)
	keys := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		// A broken key comes first, and the good one has a thumbprint made from the hex digest, as at older Auth0 tenants.
		fmt.Fprintf(w, `{"keys":[{"kty":"RSA","kid":"0","n":"?"},{"kty":"OKP","crv":"Ed25519","kid":"1","x5t":"QUJDREVG","x":%q}]}`, base64.RawURLEncoding.EncodeToString(public))
	}))
	defer keys.Close()
	shared := auth.JWTConfig{Secret: "secret", Issuer: "issuer", Audience: "audience"}
	published := auth.JWTConfig{JWKSURL: keys.URL, Issuer: "issuer", Audience: "audience"}
	noAudience := auth.JWTConfig{JWKSURL: keys.URL, Issuer: "issuer", Audience: auth.None}
	secret := []byte(shared.Secret)

	for name, test := range map[string]struct {
		config auth.JWTConfig
		method jwt.SigningMethod
		key    any
		claims jwt.MapClaims
		user   string
	}{
		"by the secret":              {shared, jwt.SigningMethodHS256, secret, nil, "user_1"},
		"by a published key":         {published, jwt.SigningMethodEdDSA, private, nil, "user_1"},
		"for two audiences":          {published, jwt.SigningMethodEdDSA, private, jwt.MapClaims{"aud": []string{"other", "audience"}}, "user_1"},
		"for no audience, as set":    {noAudience, jwt.SigningMethodEdDSA, private, jwt.MapClaims{"aud": nil}, "user_1"},
		"for no audience":            {published, jwt.SigningMethodEdDSA, private, jwt.MapClaims{"aud": nil}, ""},
		"for an audience, none set":  {noAudience, jwt.SigningMethodEdDSA, private, nil, ""},
		"by another secret":          {shared, jwt.SigningMethodHS256, []byte("other"), nil, ""},
		"by another key":             {published, jwt.SigningMethodEdDSA, stranger, nil, ""},
		"by the key used as secret":  {published, jwt.SigningMethodHS256, []byte(public), nil, ""},
		"by an empty secret":         {published, jwt.SigningMethodHS256, []byte{}, nil, ""},
		"by a key, with none set":    {shared, jwt.SigningMethodEdDSA, private, nil, ""},
		"with JWTs off":              {auth.JWTConfig{}, jwt.SigningMethodHS256, []byte{}, nil, ""},
		"unsigned":                   {shared, jwt.SigningMethodNone, jwt.UnsafeAllowNoneSignatureType, nil, ""},
		"expired":                    {shared, jwt.SigningMethodHS256, secret, jwt.MapClaims{"exp": time.Now().Add(-time.Minute).Unix()}, ""},
		"never expiring":             {shared, jwt.SigningMethodHS256, secret, jwt.MapClaims{"exp": nil}, ""},
		"of nobody, as an anonymous": {shared, jwt.SigningMethodHS256, secret, jwt.MapClaims{"sub": nil}, ""},
		"from another issuer":        {shared, jwt.SigningMethodHS256, secret, jwt.MapClaims{"iss": "other"}, ""},
		"for another audience":       {shared, jwt.SigningMethodHS256, secret, jwt.MapClaims{"aud": "other"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			claims := jwt.MapClaims{"sub": "user_1", "iss": "issuer", "aud": "audience", "exp": time.Now().Add(time.Hour).Unix()}
			maps.Copy(claims, test.claims)
			token := jwt.NewWithClaims(test.method, claims)
			token.Header["kid"] = "1"
			signed, err := token.SignedString(test.key)
			if err != nil {
				t.Fatal(err)
			}
			guard, err := auth.New(t.Context(), auth.Config{JWT: test.config})
			if err != nil {
				t.Fatal(err)
			}
			request := httptest.NewRequest(http.MethodGet, "/", nil)
			request.Header.Set("Authorization", "Bearer "+signed)
			var user string
			err = guard.Require(auth.User, func(_ http.ResponseWriter, r *http.Request) error {
				user = auth.CallerOf(r).UserID
				return nil
			})(nil, request)
			if user != test.user || (err == nil) != (test.user != "") {
				t.Errorf("got %q, %v; want %q", user, err, test.user)
			}
		})
	}
}

func TestTheAddressOfTheKeysIsNotLogged(t *testing.T) {
	keys := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer keys.Close()
	var log strings.Builder
	address := strings.Replace(keys.URL, "//", "//hush:hush@", 1) + "/keys?apikey=hush"
	_, err := auth.New(zerolog.New(&log).WithContext(t.Context()), auth.Config{JWT: auth.JWTConfig{JWKSURL: address, Issuer: "issuer", Audience: auth.None}})
	if err != nil || !strings.Contains(log.String(), "could not read the keys") || strings.Contains(log.String(), "hush") {
		t.Errorf("got %v, and the log %s", err, &log)
	}
}
