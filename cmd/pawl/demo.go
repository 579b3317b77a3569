package main

import (
	"context"
	"errors"

	"github.com/pawl/pawl/internal/service"
)

// prepareDemo points config at a simulated Stripe, and returns what runs Pawl along with the sample traffic.
func prepareDemo(context.Context, *service.Config) (func(context.Context, *service.Service) error, error) {
	return nil, errors.New("--demo is not built yet")
}
