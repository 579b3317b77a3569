package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/status"
	"github.com/pawl/pawl/internal/platform/broker"
	"github.com/pawl/pawl/internal/platform/httpjson"
	"github.com/pawl/pawl/internal/platform/stream"
	"github.com/pawl/pawl/schema"
)

type statusCommand struct {
	JSON bool `name:"json" env:"-" help:"Print JSON."`

	URL           string `name:"url" group:"From a running Pawl" placeholder:"URL" env:"-" help:"Where it serves /v1. By default that of --private-listen."`
	PrivateListen string `group:"From a running Pawl" placeholder:"ADDRESS" help:"Its private listener. By default 127.0.0.1:8081."`
	AdminToken    string `group:"From a running Pawl" placeholder:"TOKEN" help:"Its admin token."`
	APIToken      list   `name:"api-token" group:"From a running Pawl" placeholder:"TOKEN" help:"Or one of its API tokens."`

	Database databaseFlags `embed:"" group:"From the database"`
	NATS     natsFlags     `embed:"" group:"From the database"`
}

// A statusReport is the answer of GET /v1/status, but may lack the backlog.
type statusReport struct {
	status.Status `json:",embed"`
	Pending       *int64 `json:"pending"`
	// Consumers are the instances that apply events.
	Consumers []string `json:"consumers"`
	Concerns  []string `json:"concerns"`
	// Unknown says what could not be learnt, and why.
	Unknown []string `json:"unknown"`
}

func (c *statusCommand) Run(ctx context.Context) error {
	report, err := c.read(ctx)
	if err != nil {
		return err
	}
	for _, concern := range report.Status.Concerns {
		report.Concerns = append(report.Concerns, concern.String())
	}
	if len(report.Streams) > 0 && report.NATSErr == nil {
		report.Pending = &report.Status.Pending
	}
	if c.JSON {
		return printJSON(report)
	}
	return report.print()
}

// read asks a running Pawl if it has a token, and the database if it has none or Pawl cannot be reached.
func (c *statusCommand) read(ctx context.Context) (statusReport, error) {
	token := cmp.Or(strings.TrimSpace(c.AdminToken), cmp.Or(c.APIToken...))
	hasDatabase := c.Database.DatabaseURL != ""
	switch {
	case token == "" && !hasDatabase:
		return statusReport{}, errors.New("give --admin-token or --api-token to ask a running Pawl, or --database-url to ask its database")
	case token == "":
		return c.fromDatabase(ctx, "give --admin-token and --private-listen to ask the running Pawl, or --nats-url if it uses one")
	}

	url := localURL(cmp.Or(c.URL, c.PrivateListen, "127.0.0.1:8081"))
	s, err := status.Fetch(ctx, url, token)
	problem, answered := errors.AsType[*httpjson.Problem](err)
	switch {
	case err == nil:
		report := statusReport{Status: s}
		for _, stream := range s.Streams {
			for _, p := range stream.Partitions {
				if p.Owner != "" && !slices.Contains(report.Consumers, p.Owner) {
					report.Consumers = append(report.Consumers, p.Owner)
				}
			}
		}
		return report, nil
	case !answered && hasDatabase:
		return c.fromDatabase(ctx, fmt.Sprintf("the Pawl at %s could not be asked: %v", url, err))
	case answered && problem.Status == http.StatusServiceUnavailable:
		return statusReport{}, fmt.Errorf("the Pawl at %s says: %s (its console shows what it still knows)", url, plain(problem.Detail))
	case answered && problem.Status == http.StatusNotFound:
		return statusReport{}, fmt.Errorf("%s serves no status; give the private listener of a Pawl with the role api", url)
	}
	return statusReport{}, fmt.Errorf("ask %s: %s", url, plain(err.Error()))
}

func (c *statusCommand) fromDatabase(ctx context.Context, remedy string) (report statusReport, err error) {
	pool, err := c.Database.open(ctx)
	if err != nil {
		return report, err
	}

	var streams []*stream.Stream
	if c.NATS.URL == "" {
		report.Unknown = []string{"The database does not show the backlog or the streams' space: " + remedy + "."}
	} else {
		config := c.NATS.config("")
		config.Log = zerolog.Nop()
		nats, err := broker.Open(config)
		if err != nil {
			return report, err
		}
		defer nats.Close()
		for _, kind := range []schema.Stream{schema.StreamStripe, schema.StreamTasks} {
			handle, err := stream.New(nats.Conn, stream.Config{Kind: kind})
			if err != nil {
				return report, err
			}
			streams = append(streams, handle)
		}
	}
	queries := db.New(pool)
	report.Status = status.NewReader(queries, streams...).Read(ctx)
	if report.DatabaseErr != nil {
		return report, fmt.Errorf("--database-url: %w", report.DatabaseErr)
	}
	consumers, err := status.ReadConsumers(ctx, queries)
	report.Consumers = consumers.Alive
	return report, err
}

func (r statusReport) print() error {
	pending, findings := "unknown", []string{}
	if r.Pending != nil {
		pending = fmt.Sprint(*r.Pending)
	}
	for _, kind := range slices.Sorted(maps.Keys(r.Findings)) {
		findings = append(findings, fmt.Sprintf("%d %s", r.Findings[kind], kind))
	}
	rows := [][]string{
		{"Pending", pending}, {"Dead letters", fmt.Sprint(r.DeadLetters)},
		{"Findings", cmp.Or(strings.Join(findings, ", "), "0")}, {"Consumers", cmp.Or(strings.Join(r.Consumers, ", "), "none")},
	}
	if r.Held > 0 {
		rows = append(rows, []string{"Held", fmt.Sprint(r.Held)})
	}
	if r.Recomputing {
		rows = append(rows, []string{"Recomputing", "a change of policy, or a restore, is still being worked through"})
	}
	err := printTable(rows...)

	if len(r.Streams) > 0 {
		rows = [][]string{{"STREAM", "PENDING", "OLDEST PENDING", "LAST STORED", "PARTITIONS OWNED", "SPACE"}}
		for _, s := range r.Streams {
			rows = append(rows, []string{
				string(s.Kind), fmt.Sprint(s.Pending), schema.TimeOf(s.OldestPendingAt()).String(), schema.TimeOf(s.LastStoredAt).String(),
				fmt.Sprintf("%d of %d", s.Owned(), len(s.Partitions)), s.Space(),
			})
		}
		fmt.Println()
		err = cmp.Or(err, printTable(rows...))
	}
	printList("Needs attention", r.Concerns)
	printList("Not known", r.Unknown)
	return err
}
