package billing_test

import (
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/pawl/pawl/consumers/billing"
	"github.com/pawl/pawl/schema"
)

// A program written against a release may do these things, so they have to compile.
var (
	_ *pgxpool.Pool = billing.Config{}.Pool
	_ map[billing.Config]bool
	_ map[schema.Charge]bool
)
