package people

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/pawl/pawl/internal/db"
	"github.com/pawl/pawl/internal/ops/explain"
)

const exportPageSize = 2000

// Without the byte order mark, Excel does not read the names as UTF-8.
var csvHeader = []string{
	"\uFEFFuser_id", "email", "name", "plan", "state", "access_until", "customer_id", "ends_at", "currency", "monthly_revenue", "failing_amount",
}

// WriteCSV writes all the users that a filter chooses. It writes nothing if the first page cannot be read.
func WriteCSV(ctx context.Context, q *db.Queries, filter Filter, w io.Writer) error {
	rows := [][]string{csvHeader}
	var after string
	for {
		page, err := exportPage(ctx, q, filter, after)
		if err != nil {
			return err
		}
		for _, p := range page {
			rows = append(rows, rowsOf(p)...)
			after = p.ID
		}
		if err := csv.NewWriter(w).WriteAll(rows); err != nil || len(page) < exportPageSize {
			return err
		}
		rows = nil
	}
}

func exportPage(ctx context.Context, q *db.Queries, filter Filter, after string) ([]Person, error) {
	scanned, err := q.ScanUserSummaries(ctx, db.ScanUserSummariesParams{After: after, Plan: filter.Plan, State: string(filter.State), PageSize: exportPageSize})
	if err != nil {
		return nil, fmt.Errorf("read users: %w", err)
	}
	ids := make([]string, len(scanned))
	rows := make([]db.ListUserSummariesRow, len(scanned))
	for i, row := range scanned {
		ids[i] = row.ID
		rows[i] = db.ListUserSummariesRow(row)
	}
	return describe(ctx, q, ids, rows)
}

// rowsOf returns one row or, so that a column can be summed, one for each currency that the person pays in.
func rowsOf(p Person) (rows [][]string) {
	person := []string{
		cell(p.ID), cell(p.Email), cell(p.Name), cell(p.Plan), string(p.State), timeCell(p.AccessUntil), cell(p.Customer), timeCell(p.EndsAt),
	}
	if len(p.Money) == 0 {
		return [][]string{append(person, "", "", "")}
	}
	for _, m := range p.Money {
		rows = append(rows, slices.Concat(person, []string{cell(m.Currency), amountCell(m.Monthly, m.Currency), amountCell(m.Failing, m.Currency)}))
	}
	return rows
}

func timeCell(t *time.Time) string {
	if t == nil {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

func amountCell(amount int64, currency string) string {
	return strconv.FormatFloat(explain.Units(amount, currency), 'f', -1, 64)
}

// cell puts an apostrophe before text that a spreadsheet would run as a formula.
func cell(text string) string {
	if strings.IndexAny(strings.TrimLeft(text, " \t\r\n"), "=+-@") == 0 {
		return "'" + text
	}
	return text
}
