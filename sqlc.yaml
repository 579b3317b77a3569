version: "2"
sql:
  - engine: postgresql
    schema: migrations
    queries: internal/db
    gen:
      go:
        package: db
        out: internal/db
        sql_package: pgx/v5
        output_db_file_name: queries.go
        omit_unused_structs: true
        omit_sqlc_version: true
        emit_pointers_for_null_types: true
        query_parameter_limit: 3
        initialisms: [id, url]
        overrides:
          - {db_type: timestamptz, go_type: time.Time}
          - {db_type: timestamptz, nullable: true, go_type: {import: time, type: Time, pointer: true}}
          - {db_type: pg_catalog.timestamptz, go_type: time.Time}
          - {db_type: pg_catalog.timestamptz, nullable: true, go_type: {import: time, type: Time, pointer: true}}
          - {db_type: uuid, go_type: string}
          - {db_type: uuid, nullable: true, go_type: {type: string, pointer: true}}
