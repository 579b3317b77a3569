package sandbox_test

import (
	"net/http"
	"testing"

	"github.com/pawl/pawl/internal/service"
	"github.com/pawl/pawl/internal/testkit/pawltest"
)

func TestOverageIsBilledByTheSandboxsClock(t *testing.T) {
	t.Parallel()
	f := start(t, func(c *service.Config) {
		c.Policy.Catalog = pawltest.Catalog(t, `
resets: {tokens: month}
plans:
  pro: {prices: [pro_yearly], limits: {tokens: 100}, overage: {tokens: {price: extra_tokens, max: 1000}}}`)
	})
	f.run("subscribe ann pro")
	f.Call(http.MethodPost, "/v1/users/ann/usage/tokens", `{"amount": 350}`).Expect(t, http.StatusOK, "overage", "250")
	f.run("advance 32")
	f.charged("$100.00 $2.50")
}
