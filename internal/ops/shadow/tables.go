package shadow

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
)

// A Table is one of Pawl's, as the catalog describes it. Nothing here lists tables by hand, so a new one needs no change.
type Table struct {
	Name string
	// Columns holds those that can be written, and Key the primary key's. Both are quoted.
	Columns, Key []string
	// Parents holds the tables that its foreign keys point to.
	Parents []string
}

// Table returns a table's name in the schema, ready for SQL.
func (s Schema) Table(name string) string { return pgx.Identifier{string(s), name}.Sanitize() }

const listTables = `
SELECT c.relname::text,
       ARRAY(SELECT quote_ident(attname) FROM pg_attribute
             WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = '' ORDER BY attnum),
       ARRAY(SELECT quote_ident(attname) FROM pg_constraint k JOIN pg_attribute ON attrelid = c.oid AND attnum = ANY(k.conkey)
             WHERE k.conrelid = c.oid AND k.contype = 'p'),
       ARRAY(SELECT parent.relname::text FROM pg_constraint k JOIN pg_class parent ON parent.oid = k.confrelid
             WHERE k.conrelid = c.oid AND parent.oid <> c.oid)
FROM pg_class c WHERE c.relnamespace = to_regnamespace('pawl') AND c.relkind = 'r' AND c.relname <> 'migrations' ORDER BY 1`

// Tables returns the copy's tables, each after its parents.
func (s *Shadow) Tables(ctx context.Context) (ordered []Table, err error) {
	rows, _ := s.Query(ctx, listTables) // CollectRows reports the error.
	waiting, err := pgx.CollectRows(rows, pgx.RowToStructByPos[Table])
	if err != nil {
		return nil, fmt.Errorf("list the tables: %w", err)
	}
	for len(waiting) > 0 {
		next := slices.IndexFunc(waiting, func(t Table) bool {
			return !slices.ContainsFunc(waiting, func(other Table) bool { return slices.Contains(t.Parents, other.Name) })
		})
		if next < 0 {
			return nil, fmt.Errorf("the foreign keys of %s form a circle", waiting[0].Name)
		}
		ordered = append(ordered, waiting[next])
		waiting = slices.Delete(waiting, next, next+1)
	}
	return ordered, nil
}

// Insert returns the statement that adds all of the table's rows in one schema to the other.
func (t Table) Insert(from, to Schema) string {
	return fmt.Sprintf("INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %[2]s FROM %s", to.Table(t.Name), strings.Join(t.Columns, ", "), from.Table(t.Name))
}

const listTriggers = `
SELECT format('ALTER TABLE %s DISABLE TRIGGER %I', tgrelid::regclass, tgname),
       format('ALTER TABLE %s ENABLE %s TRIGGER %I', tgrelid::regclass, CASE tgenabled WHEN 'A' THEN 'ALWAYS' END, tgname)
FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid
WHERE c.relnamespace = to_regnamespace($1) AND NOT tgisinternal AND tgenabled IN ('O', 'A')`

// Refill empties tables of a schema and calls fill. Meanwhile the schema's triggers are off, as they
// are in pg_restore, since the rows are not new. Foreign keys are still checked.
func (s *Shadow) Refill(ctx context.Context, schema Schema, tables []Table, fill func() error) error {
	before := []string{"SET CONSTRAINTS ALL IMMEDIATE"}
	var after []string
	var off, on string
	rows, _ := s.Query(ctx, listTriggers, schema) // ForEachRow reports the error.
	if _, err := pgx.ForEachRow(rows, []any{&off, &on}, func() error {
		before = append(before, off)
		after = append(after, on)
		return nil
	}); err != nil {
		return fmt.Errorf("list the triggers: %w", err)
	}
	names := make([]string, len(tables))
	for i, t := range tables {
		names[i] = schema.Table(t.Name)
	}
	if _, err := s.Exec(ctx, strings.Join(append(before, "TRUNCATE "+strings.Join(names, ", ")), ";")); err != nil {
		return fmt.Errorf("empty the tables: %w", err)
	}
	if err := fill(); err != nil {
		return err
	}
	_, err := s.Exec(ctx, strings.Join(after, ";"))
	return err
}

// AdvanceSequences moves each sequence of one schema at least as far as the other's. None goes back, so no id is given twice.
func (s *Shadow) AdvanceSequences(ctx context.Context, from, to Schema) error {
	_, err := s.Exec(ctx, `
		SELECT setval(format('%I.%I', behind.schemaname, sequencename), ahead.last_value)
		FROM pg_sequences ahead JOIN pg_sequences behind USING (sequencename)
		WHERE ahead.schemaname = $1 AND behind.schemaname = $2 AND ahead.last_value > coalesce(behind.last_value, 0)`, from, to)
	return err
}
