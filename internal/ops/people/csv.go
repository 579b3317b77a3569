package people

import (
	"context"
	"encoding/csv"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/pawl/pawl/internal/db"
)

const exportPageSize = 2000

// WriteCSV writes all the users that a filter chooses. It writes nothing if the first page cannot be read.
func WriteCSV(ctx context.Context, q *db.Queries, filter Filter, w io.Writer) error {
	// Without the byte order mark, Excel does not read the names as UTF-8.
	rows := [][]string{{"\uFEFFuser_id", "email", "name", "plan", "state", "access_until", "customer_id"}}
	for after := ""; ; rows = nil {
		page, err := exportPage(ctx, q, filter, after)
		if err != nil {
			return err
		}
		for _, p := range page {
			until := ""
			if p.AccessUntil != nil {
				until = p.AccessUntil.UTC().Format(time.RFC3339)
			}
			rows, after = append(rows, []string{cell(p.ID), cell(p.Email), cell(p.Name), cell(p.Plan), string(p.State), until, cell(p.Customer)}), p.ID
		}
		if err := csv.NewWriter(w).WriteAll(rows); err != nil || len(page) < exportPageSize {
			return err
		}
	}
}

func exportPage(ctx context.Context, q *db.Queries, filter Filter, after string) ([]Person, error) {
	scanned, err := q.ScanUserSummaries(ctx, db.ScanUserSummariesParams{After: after, Plan: filter.Plan, State: string(filter.State), PageSize: exportPageSize})
	if err != nil {
		return nil, fmt.Errorf("read users: %w", err)
	}
	ids, rows := make([]string, len(scanned)), make([]db.ListUserSummariesRow, len(scanned))
	for i, row := range scanned {
		ids[i], rows[i] = row.ID, db.ListUserSummariesRow(row)
	}
	return describe(ctx, q, ids, rows)
}

// cell puts an apostrophe before text that a spreadsheet would run as a formula.
func cell(text string) string {
	if strings.IndexAny(strings.TrimLeft(text, " \t\r\n"), "=+-@") == 0 {
		return "'" + text
	}
	return text
}
