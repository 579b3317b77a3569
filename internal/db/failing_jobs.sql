-- name: ReplaceFailingJobs :exec
WITH gone AS (
    DELETE FROM pawl.failing_jobs f
    WHERE CASE WHEN f.instance = @instance::text THEN f.job <> ALL(coalesce(@jobs::text[], '{}')) ELSE f.expires_at < now() END
)
INSERT INTO pawl.failing_jobs (instance, job, cause, since, expires_at)
SELECT @instance::text, unnest(@jobs::text[]), unnest(@causes::text[]), unnest(@since::timestamptz[]), now() + make_interval(secs => @seconds::integer)
ON CONFLICT (instance, job) DO UPDATE SET cause = excluded.cause, since = excluded.since, expires_at = excluded.expires_at;

-- name: ListFailingJobs :many
SELECT DISTINCT ON (job) job, cause, since FROM pawl.failing_jobs WHERE expires_at > now() ORDER BY job, since;
