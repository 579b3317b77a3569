package restore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/pawl/pawl/internal/ops/shadow"
)

// replaceRows gives the real tables the copy's rows, and returns how many newer rows each has kept.
//
// Most tables are emptied and filled. One that the application refers to never loses a row, because
// ON DELETE CASCADE would take the application's rows along. Its rows are updated in place.
func replaceRows(ctx context.Context, s *shadow.Shadow) (kept map[string]int64, err error) {
	tables, err := s.Tables(ctx)
	if err != nil {
		return nil, err
	}
	referred, err := referredTo(ctx, s, tables)
	if err != nil {
		return nil, fmt.Errorf("list the application's foreign keys: %w", err)
	}
	kept = map[string]int64{}
	emptied := slices.DeleteFunc(slices.Clone(tables), func(t shadow.Table) bool { return referred[t.Name] })
	if err := s.Refill(ctx, shadow.Real, emptied, func() error {
		for _, t := range tables {
			if !referred[t.Name] {
				_, err = s.Exec(ctx, t.Insert(shadow.Copy, shadow.Real))
			} else {
				kept[t.Name], err = merge(ctx, s, t)
			}
			if err != nil {
				return fmt.Errorf("restore pawl.%s: %w", t.Name, err)
			}
		}
		return nil
	}); err != nil {
		return nil, err
	}
	return kept, s.AdvanceSequences(ctx, shadow.Copy, shadow.Real)
}

// referredTo returns the tables that the application refers to, and their parents. Workspaces always
// count, since an application may hold their ids without a foreign key.
func referredTo(ctx context.Context, s *shadow.Shadow, tables []shadow.Table) (map[string]bool, error) {
	rows, _ := s.Query(ctx, `
		SELECT parent.relname::text FROM pg_constraint k JOIN pg_class parent ON parent.oid = k.confrelid JOIN pg_class child ON child.oid = k.conrelid
		WHERE parent.relnamespace = to_regnamespace($1)
		  AND (child.relnamespace <> parent.relnamespace OR to_regclass(format('pawl.%I', child.relname)) IS NULL)`, shadow.Real)
	names, err := pgx.CollectRows(rows, pgx.RowTo[string])
	referred := map[string]bool{"workspaces": true}
	for _, t := range slices.Backward(tables) {
		if referred[t.Name] || slices.Contains(names, t.Name) {
			referred[t.Name] = true
			names = append(names, t.Parents...)
		}
	}
	return referred, err
}

// merge writes the backup's rows over the real ones, and counts those that are left besides.
func merge(ctx context.Context, s *shadow.Shadow, t shadow.Table) (newer int64, err error) {
	// A billing event may be applied to a row that already shows it. A task event may not: its hours would count twice.
	if strings.HasPrefix(t.Name, "work_") {
		return 0, errors.New("a foreign key of the application's points to it; drop that key for the restore")
	}
	key := t.Key
	if t.Name == "workspaces" {
		key = []string{"owner_id"} // If the owner has been given another workspace since, the backup's id wins.
	}
	changes := []string{}
	for _, column := range t.Columns {
		if !slices.Contains(key, column) {
			changes = append(changes, column+" = excluded."+column)
		}
	}
	action := "NOTHING"
	if len(changes) > 0 {
		action = "UPDATE SET " + strings.Join(changes, ", ")
	}
	if _, err := s.Exec(ctx, fmt.Sprintf("%s ON CONFLICT (%s) DO %s", t.Insert(shadow.Copy, shadow.Real), strings.Join(key, ", "), action)); err != nil {
		return 0, err
	}
	err = s.QueryRow(ctx, fmt.Sprintf("SELECT (SELECT count(*) FROM %s) - (SELECT count(*) FROM %s)", shadow.Real.Table(t.Name), shadow.Copy.Table(t.Name))).Scan(&newer)
	return newer, err
}
