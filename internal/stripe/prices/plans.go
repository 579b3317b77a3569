package prices

import (
	"net/http"

	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/httpjson"
)

// lookupsAtOnce is how many plans' prices one request asks Stripe for at a time.
const lookupsAtOnce = 4

type pricedPlan struct {
	Name     string             `json:"name"`
	Features []string           `json:"features"`
	Limits   map[string]float64 `json:"limits"`
	// Prices are those on sale. Without an API key there are none.
	Prices []Price `json:"prices"`
}

// ServePlans answers GET /v1/plans.
func (l *List) ServePlans(w http.ResponseWriter, r *http.Request, catalog rules.Catalog) error {
	plans := make([]pricedPlan, len(catalog.Plans))
	group, ctx := errgroup.WithContext(r.Context())
	group.SetLimit(lookupsAtOnce)
	for i, plan := range catalog.Plans {
		plans[i] = pricedPlan{Name: plan.Name, Features: plan.Features, Limits: plan.Limits}
		if l.stripe != nil {
			group.Go(func() (err error) {
				plans[i].Prices, err = l.onSale(ctx, plan.Prices)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, struct {
		DefaultPlan *string      `json:"default_plan"`
		Plans       []pricedPlan `json:"plans"`
	}{rules.OrNil(catalog.Default), plans})
}
