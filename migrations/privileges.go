package migrations

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"
)

// Privileges follow one rule: Pawl sets those of an object when it creates it. From then on they are the application's.

// withoutReset leaves out the statement with which the released migrations end. It would also take back what the application has granted.
func withoutReset(script string) string {
	return strings.ReplaceAll(script, "\nSELECT pawl.reset_api_privileges();", "")
}

// objects lists Pawl's schemas and all in them that has privileges, each with its name as GRANT takes it.
const objects = `
WITH schemas AS (SELECT oid, nspname FROM pg_catalog.pg_namespace WHERE nspname IN ('pawl', 'pawl_api')),
objects (id, schema, kind, name) AS (
    SELECT oid, nspname, 'SCHEMA', quote_ident(nspname) FROM schemas
    UNION ALL
    SELECT c.oid, nspname, CASE relkind WHEN 'S' THEN 'SEQUENCE' ELSE 'TABLE' END, c.oid::regclass::text
    FROM pg_catalog.pg_class c JOIN schemas s ON s.oid = c.relnamespace WHERE relkind IN ('r', 'p', 'v', 'm', 'S')
    UNION ALL
    SELECT p.oid, nspname, 'ROUTINE', p.oid::regprocedure::text
    FROM pg_catalog.pg_proc p JOIN schemas s ON s.oid = p.pronamespace
)`

func listObjects(ctx context.Context, tx pgx.Tx) (ids []uint32, err error) {
	// Before the first migration, the schema and the table of versions count as new, so that they too are closed.
	const query = objects + "SELECT ARRAY(SELECT id FROM objects WHERE EXISTS (SELECT FROM objects WHERE kind = 'ROUTINE'))"
	if err := tx.QueryRow(ctx, query).Scan(&ids); err != nil {
		return nil, fmt.Errorf("list Pawl's objects: %w", err)
	}
	return ids, nil
}

// Default privileges may give PostgREST's roles every new object, so that is taken back first. A function in the schema pawl
// keeps what its migration left to PUBLIC. Then the roles that were given the API get what is new in it. They are known by their
// privilege on pawl.signed_in_user. A new installation gives the API to authenticated.
// When pawl.consume gains arguments it is a new object, and gets what the application granted on the one that it succeeds.
const listNewPrivileges = objects + `,
created AS (SELECT * FROM objects WHERE id <> ALL ($1::oid[])),
marker AS (SELECT id, id <> ALL ($1::oid[]) AS is_new FROM objects WHERE id = to_regprocedure('pawl.signed_in_user()')),
statements (step, statement) AS (
    SELECT 1, format('REVOKE ALL ON %s %s FROM %I', kind, name, rolname)
    FROM created, pg_catalog.pg_roles WHERE rolname IN ('anon', 'authenticated') AND rolname <> current_user
    UNION ALL
    SELECT 1, format('REVOKE ALL ON %s %s FROM PUBLIC', kind, name)
    FROM created WHERE (schema, kind) <> ('pawl', 'ROUTINE')
    UNION ALL
    SELECT 2, format('GRANT %s ON %s %s TO %s', CASE kind WHEN 'TABLE' THEN 'SELECT' ELSE 'EXECUTE' END, kind, name, acl.grantee::regrole)
    FROM created, marker JOIN pg_catalog.pg_proc p ON p.oid = marker.id, aclexplode(p.proacl) acl
    WHERE NOT marker.is_new AND schema = 'pawl_api' AND kind IN ('TABLE', 'ROUTINE') AND acl.grantee <> 0
    UNION ALL
    SELECT 2, format('SELECT pawl.grant_api(%L)', rolname)
    FROM marker, pg_catalog.pg_roles WHERE marker.is_new AND rolname = 'authenticated'
    UNION ALL
    SELECT 2, format('GRANT EXECUTE ON ROUTINE %s TO %s %s', name, coalesce(nullif(acl.grantee, 0)::regrole::text, 'PUBLIC'),
                     CASE WHEN acl.is_grantable THEN 'WITH GRANT OPTION' END)
    FROM created, pg_catalog.pg_proc old, aclexplode(old.proacl) acl
    WHERE created.id = to_regproc('pawl.consume') AND old.oid = to_regproc('pawl.consume_4') AND old.oid = ANY ($1::oid[])
)
SELECT coalesce(string_agg(statement, ';' ORDER BY step), '') FROM statements`

// setNewPrivileges sets the privileges of every object that is not among the old.
func setNewPrivileges(ctx context.Context, tx pgx.Tx, old []uint32) error {
	var statements string
	if err := tx.QueryRow(ctx, listNewPrivileges, old).Scan(&statements); err != nil {
		return fmt.Errorf("list the new objects: %w", err)
	}
	if _, err := tx.Exec(ctx, statements); err != nil {
		return fmt.Errorf("set the new objects' privileges: %w", err)
	}
	return nil
}
