-- name: ConfigureTransaction :exec
-- Plans are made once and kept, often while the tables are still empty, so the
-- planner is held to the index lookups that stay right as they grow.
-- pawl.facts_version is rules.FactsVersion. The database refuses a writer of any other.
SELECT set_config('application_name', 'pawl transaction', true),
       set_config('pawl.facts_version', '2', true),
       set_config('idle_in_transaction_session_timeout', '10s', true),
       set_config('plan_cache_mode', 'force_generic_plan', true),
       set_config('enable_seqscan', 'off', true),
       set_config('enable_hashjoin', 'off', true),
       set_config('enable_mergejoin', 'off', true),
       set_config('jit', 'off', true);
