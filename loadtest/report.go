package main

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/pawl/pawl/loadtest/internal/bench"
)

func printJSON[T any](value T) error {
	text, err := json.Marshal(value, json.Deterministic(true), jsontext.WithIndent("  "))
	if err == nil {
		_, err = fmt.Printf("%s\n", text)
	}
	return err
}

func newTable() *tabwriter.Writer { return tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0) }

func printMeasurement(f bench.Measurement) error {
	table := newTable()
	fmt.Fprintf(table, "Events\t%d, with %d refusals; the audit passed\n", f.Events, f.Refusals)
	fmt.Fprintf(table, "Applied\t%.0f a second\n", f.Applied)
	fmt.Fprintf(table, "Acknowledged\tp50 %.1f ms, p99 %.1f ms, longest %.0f ms\n", f.AckP50, f.AckP99, f.AckMax)
	if f.VisibleP99 > 0 {
		fmt.Fprintf(table, "Visible\tp99 %.1f ms\n", f.VisibleP99)
	}
	if f.Notices > 0 {
		fmt.Fprintf(table, "Notices\t%d; until the last arrived, %.0f events a second\n", f.Notices, f.Told)
	}
	fmt.Fprintf(table, "Peak memory\t%d MiB\n", f.PeakMiB)
	if cost := f.Cost; cost != (bench.Cost{}) {
		fmt.Fprintf(table, "Processor, an event\t%.0f µs in Pawl, %.0f µs in PostgreSQL\n", cost.Handler, cost.Postgres)
		fmt.Fprintf(table, "Allocations, an event\t%.0f, of %.0f bytes in all\n", cost.Allocations, cost.AllocatedBytes)
		fmt.Fprintf(table, "WAL, an event\t%.0f bytes\n", cost.WALBytes)
	}
	writeStatements(table, f)
	return table.Flush()
}

func writeStatements(table io.Writer, f bench.Measurement) {
	if len(f.Statements) > 0 {
		fmt.Fprintf(table, "\nSTATEMENT (%s, %s)\tCALLS\tµS AN EVENT\tBYTES OF WAL AN EVENT\n", f.Contender, loadName(f))
	}
	for _, s := range f.Statements {
		fmt.Fprintf(table, "%s\t%d\t%.1f\t%.0f\n", s.Name, s.Calls, s.Time, s.WALBytes)
	}
}

// printBenchmarks writes Go's format for benchmarks, in which an operation is an event.
func printBenchmarks(figures ...bench.Measurement) error {
	var lines bytes.Buffer
	for _, f := range figures {
		fmt.Fprintf(&lines, "BenchmarkIngest/load=%s/connections=%d/backlog=%t/handler=%s %d %.0f events/s", f.Load, f.Connections, f.Backlog, f.Contender, f.Events, f.Applied)
		cost := f.Cost
		fmt.Fprintf(&lines, " %.0f handler-ns/op %.0f postgres-ns/op %.0f wal-B/op %.0f B/op %.1f allocs/op\n",
			cost.Handler*1000, cost.Postgres*1000, cost.WALBytes, cost.AllocatedBytes, cost.Allocations)
	}
	_, err := lines.WriteTo(os.Stdout)
	return err
}

func loadName(f bench.Measurement) string {
	if f.Backlog {
		return f.Load + ", draining a backlog"
	}
	return fmt.Sprintf("%s, %d connections", f.Load, f.Connections)
}

func printComparison(c comparison) error {
	table := newTable()
	fmt.Fprintln(table, "LOAD\tHANDLER\tAPPLIED/S\tRANGE\tOVER PLAIN\tACK P50\tACK P99\tWITH NOTICES/S\tHANDLER\tPOSTGRESQL\tALLOCATIONS\tWAL")
	for _, f := range c.Medians {
		ratio := "-"
		isPlain := func(p bench.Measurement) bool {
			sameLoad := p.Load == f.Load && p.Connections == f.Connections
			return sameLoad && p.Contender == bench.Plain
		}
		if i := slices.IndexFunc(c.Medians, isPlain); i >= 0 {
			ratio = fmt.Sprintf("%.1f", f.Applied/c.Medians[i].Applied)
		}
		least, most := f.Applied, f.Applied
		for _, turn := range c.Turns {
			if turn.Contender == f.Contender && loadName(turn) == loadName(f) {
				least, most = min(least, turn.Applied), max(most, turn.Applied)
			}
		}
		fmt.Fprintf(table, "%s\t%s\t%.0f\t%.0f-%.0f\t%s\t%.1f ms\t%.1f ms\t", loadName(f), f.Contender, f.Applied, least, most, ratio, f.AckP50, f.AckP99)
		fmt.Fprintf(table, "%s\t%.0f µs\t%.0f µs\t%s\t%.0f B\n", orDash(f.Told), f.Cost.Handler, f.Cost.Postgres, orDash(f.Cost.Allocations), f.Cost.WALBytes)
	}
	for _, f := range c.Medians {
		writeStatements(table, f)
	}
	fmt.Fprintf(table, "\nHANDLER\tWRONG OF %d USERS\tUNNOTICED\n", c.Users)
	for _, name := range slices.Sorted(maps.Keys(c.WrongUsers)) {
		fmt.Fprintf(table, "%s\t%d\t%d\n", name, c.WrongUsers[name].Users, c.WrongUsers[name].Unnoticed)
	}
	return table.Flush()
}

// orDash writes a figure that not every contender has.
func orDash(figure float64) string {
	if figure == 0 {
		return "-"
	}
	return fmt.Sprintf("%.0f", figure)
}

// chart draws events applied a second as bars, grouped by load.
func chart(figures []bench.Measurement) []byte {
	const width, labelWidth, barWidth, rowHeight = 640, 150, 420, 24
	var most float64
	for _, f := range figures {
		most = max(most, f.Applied)
	}
	var rows bytes.Buffer
	y := 28
	for i, f := range figures {
		if i == 0 || loadName(f) != loadName(figures[i-1]) {
			y += rowHeight + 8
			fmt.Fprintf(&rows, `<text x="12" y="%d" font-weight="bold">%s</text>`+"\n", y, loadName(f))
		}
		y += rowHeight
		colour, length := "#9aa4b2", barWidth*f.Applied/most
		if f.Contender == bench.Pawl {
			colour = "#2563eb"
		}
		fmt.Fprintf(&rows, `<text x="12" y="%d">%s</text><rect x="%d" y="%d" width="%.0f" height="16" rx="2" fill="%s"/><text x="%.0f" y="%d">%.0f</text>`+"\n",
			y, f.Contender, labelWidth, y-13, length, colour, labelWidth+length+6, y, f.Applied)
	}
	return fmt.Appendf(nil, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" font-family="sans-serif" font-size="13" fill="#1f2937">
<rect width="100%%" height="100%%" fill="#fff"/>
<text x="12" y="28" font-size="16" font-weight="bold">Stripe events applied a second</text>
%s</svg>
`, width, y+rowHeight, rows.Bytes())
}
