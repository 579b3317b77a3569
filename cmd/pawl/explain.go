package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/pawl/pawl/internal/billing/rules"
	"github.com/pawl/pawl/internal/ops/explain"
	"github.com/pawl/pawl/schema"
)

type explainCommand struct {
	ID       string        `arg:"" help:"The id of a user, customer, subscription, event, invoice, Checkout session or payment."`
	JSON     bool          `name:"json" env:"-" help:"Print JSON."`
	Database databaseFlags `embed:""`
}

func (c *explainCommand) Run(ctx context.Context) error {
	pool, err := c.Database.open(ctx)
	if err != nil {
		return err
	}
	report, err := explain.Explain(ctx, pool, c.ID)
	if err != nil {
		return err
	}
	if c.JSON {
		err = printJSON(report)
	} else {
		err = printExplanation(report)
	}
	if err == nil && report.Kind == explain.KindUnknown {
		return errReported
	}
	return err
}

func printExplanation(report explain.Report) error {
	fmt.Println(plain(report.Verdict))
	printList("What to do", report.Advice)
	var findings []string
	for _, f := range report.Findings {
		findings = append(findings, f.Kind+": "+withCommand(f.Kind, f.Detail))
	}
	printList("Findings", findings)
	for _, s := range report.Subscriptions {
		printList(fmt.Sprintf("%s of %s: %s, plan %s, deadline %s (%s)",
			s.ID, cmp.Or(s.UserID, "no user"), cmp.Or(s.Status, "no status"), cmp.Or(s.Plan, "none"), schema.TimeOf(s.AccessUntil), s.Reason), s.Why)
	}

	grants := [][]string{{"GRANT", "QUANTITY", "UNTIL", "REASON", "FROM", "NOTE"}}
	for _, g := range report.Grants {
		gives := *cmp.Or(g.Plan, new("unknown"))
		if own := g.Own(); own != nil {
			gives = own.String()
		}
		grants = append(grants, []string{
			gives, fmt.Sprint(g.Quantity), schema.TimeOf(&g.Until).String(), string(g.Reason),
			fmt.Sprint(g.Source, " ", g.SourceID), *cmp.Or(g.Note, new("")),
		})
	}
	events := [][]string{{"CREATED", "EVENT", "TYPE", "OUTCOME", "WHAT IT SAYS"}}
	for _, e := range report.Events {
		says := strings.Trim(e.Says+"; "+e.Detail, "; ")
		events = append(events, []string{schema.TimeOf(e.When()).String(), e.ID, e.Type, string(e.Outcome), says})
	}
	changes := [][]string{{"RECORDED", "VERSION", "DEADLINE", "REASON", "CAUSES"}}
	for _, c := range report.Changes {
		changes = append(changes, []string{
			schema.TimeOf(&c.RecordedAt).String(), fmt.Sprint(c.Version), schema.TimeOf(c.AccessUntil).String(), string(c.Reason), strings.Join(c.Causes, " "),
		})
	}
	for _, table := range [][][]string{grants, events, changes, letterTable(report.DeadLetters)} {
		if len(table) > 1 {
			fmt.Println()
			if err := printTable(table...); err != nil {
				return err
			}
		}
	}
	if len(report.Cut) > 0 {
		fmt.Printf("\nThere are more than are shown of: %s.\n", strings.Join(report.Cut, ", "))
	}
	return nil
}

// withCommand adds to a finding's detail the command that settles it, if one does.
func withCommand(kind, detail string) string {
	if command := rules.FindingCommand(kind); command != "" {
		return fmt.Sprintf("%s Use `%s`.", detail, command)
	}
	return detail
}

func printList(heading string, lines []string) {
	if len(lines) > 0 {
		fmt.Printf("\n%s\n", plain(heading))
	}
	for _, line := range lines {
		fmt.Printf("  - %s\n", plain(line))
	}
}
