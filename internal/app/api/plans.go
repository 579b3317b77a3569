package api

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/stripe/prices"
)

// lookupsAtOnce is how many plans' prices one request asks Stripe for at a time.
const lookupsAtOnce = 4

var currencyCode = regexp.MustCompile(`^[a-z]{3}$`)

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
	// Plans are those that an add-on is sold with. If there are none, any will do.
	Plans []string `json:"plans"`
	// Prices are those on sale. Without an API key there are none.
	Prices []prices.Price `json:"prices"`
}

// A term is how long a one-time purchase lasts.
type term struct {
	// Seconds is null for one that never ends.
	Seconds *int64 `json:"seconds"`
}

func newOffer(plan rules.Plan) offer {
	o := offer{
		Name:      plan.Name,
		Title:     cmp.Or(plan.Title, plan.Name),
		Features:  plan.Features,
		Limits:    plan.Limits,
		PerUnit:   plan.PerUnit,
		TrialDays: plan.TrialDays,
		Plans:     plan.SoldWith,
	}
	if plan.OneTime != 0 {
		seconds := max(int64(plan.OneTime/time.Second), 0)
		o.OneTime = &term{Seconds: rules.OrNil(seconds)}
	}
	return o
}

func (s sellingAPI) listPlans(w http.ResponseWriter, r *http.Request) error {
	currency := strings.ToLower(r.URL.Query().Get("currency"))
	if currency != "" && !currencyCode.MatchString(currency) {
		return httpjson.Invalid("currency", "must be a code of three letters, such as eur")
	}
	policy, err := s.guard.Policy(r.Context())
	if err != nil {
		return err
	}
	catalog := policy.Catalog
	all := slices.Concat(catalog.Plans, catalog.AddOns)
	offers := make([]offer, len(all))
	group, ctx := errgroup.WithContext(r.Context())
	group.SetLimit(lookupsAtOnce)
	for i, plan := range all {
		offers[i] = newOffer(plan)
		if s.hasKey {
			group.Go(func() error {
				onSale, err := s.guard.Prices.OnSale(ctx, catalog, plan)
				for _, price := range onSale {
					offers[i].Prices = append(offers[i].Prices, price.In(currency))
				}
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
