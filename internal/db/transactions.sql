-- name: ConfigureTransaction :exec
-- Plans are made once and kept, often while the tables are still empty, so the
-- planner is held to the index lookups that stay right as they grow.
-- pawl.facts_version is rules.FactsVersion. The database refuses a writer of any other.
SELECT set_config('application_name', 'pawl transaction', true),
       set_config('pawl.facts_version', '3', true),
       set_config('idle_in_transaction_session_timeout', '10s', true),
       set_config('lock_timeout', @lock_timeout::text, true),
       set_config('plan_cache_mode', 'force_generic_plan', true),
       set_config('enable_seqscan', 'off', true),
       set_config('enable_hashjoin', 'off', true),
       set_config('enable_mergejoin', 'off', true),
       set_config('jit', 'off', true);

-- name: IsATableLocked :one
-- Whether someone holds a lock that stops every write to one of Pawl's tables.
SELECT EXISTS (
    SELECT FROM pg_catalog.pg_locks l
    JOIN pg_catalog.pg_database d ON d.oid = l.database AND d.datname = current_database()
    JOIN pg_catalog.pg_class c ON c.oid = l.relation AND c.relnamespace = 'pawl'::regnamespace
    WHERE l.locktype = 'relation' AND l.mode IN ('ShareLock', 'ShareRowExclusiveLock', 'ExclusiveLock', 'AccessExclusiveLock'));
