package prices

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/httpjson"
)

// lookupsAtOnce is how many plans' prices one request asks Stripe for at a time.
const lookupsAtOnce = 4

// An offer is a plan or an add-on as a pricing page shows it.
type offer struct {
	Name     string             `json:"name"`
	Title    string             `json:"title"`
	Features []string           `json:"features"`
	Limits   map[string]float64 `json:"limits"`
	PerUnit  map[string]float64 `json:"per_unit"`
	// OneTime is null unless it is sold as a one-time purchase.
	OneTime   *term `json:"one_time"`
	TrialDays int   `json:"trial_days"`
	// Prices are those on sale. Without an API key there are none.
	Prices []Price `json:"prices"`
}

// A term is how long a one-time purchase lasts.
type term struct {
	// Seconds is null for one that never ends.
	Seconds *int64 `json:"seconds"`
}

// ServePlans answers GET /v1/plans.
func (l *List) ServePlans(w http.ResponseWriter, r *http.Request, catalog rules.Catalog) error {
	all := slices.Concat(catalog.Plans, catalog.AddOns)
	offers := make([]offer, len(all))
	group, ctx := errgroup.WithContext(r.Context())
	group.SetLimit(lookupsAtOnce)
	for i, plan := range all {
		offers[i] = offer{
			Name: plan.Name, Title: cmp.Or(plan.Title, plan.Name), Features: plan.Features, Limits: plan.Limits, PerUnit: plan.PerUnit, TrialDays: plan.TrialDays,
		}
		if plan.OneTime != 0 {
			offers[i].OneTime = &term{rules.OrNil(max(int64(plan.OneTime/time.Second), 0))}
		}
		if l.stripe != nil {
			group.Go(func() (err error) {
				offers[i].Prices, err = l.OnSale(ctx, catalog, plan)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return httpjson.JSON(w, http.StatusOK, struct {
		DefaultPlan *string `json:"default_plan"`
		Plans       []offer `json:"plans"`
		AddOns      []offer `json:"add_ons"`
	}{rules.OrNil(catalog.Default), offers[:len(catalog.Plans)], offers[len(catalog.Plans):]})
}
