-- name: ApplyTaskEvents :one
SELECT pawl.apply_task_events(@events::jsonb)::jsonb;

-- name: EraseTaskHistory :one
SELECT pawl.erase_task_history(@user_id::text)::bigint AS work_days;

-- name: PruneTaskRequests :execrows
DELETE FROM pawl.task_requests
WHERE (user_id, id) IN (
    SELECT old.user_id, old.id FROM pawl.task_requests old
    WHERE old.created_at < @before::timestamptz
    ORDER BY old.created_at LIMIT @max_rows::integer
    FOR UPDATE SKIP LOCKED
);

-- name: GetTaskRequest :one
SELECT action, code, day_id, entry_id, effective_at FROM pawl.task_requests WHERE user_id = @user_id AND id = @id;

-- name: ListWorkDays :many
-- One statement, so that a day and its entries come from the same snapshot.
SELECT d.id AS day_id, to_char(d.day, 'YYYY-MM-DD')::text AS day, d.clocked_in_at, d.clocked_out_at,
       e.id AS entry_id, e.task, e.started_at, e.ended_at, e.duration_sec
FROM pawl.work_days d
LEFT JOIN pawl.work_entries e ON e.day_id = d.id
WHERE d.user_id = @user_id AND d.day BETWEEN (@first_day::text)::date AND (@last_day::text)::date
ORDER BY d.day, e.started_at, e.ended_at, e.ordinal
LIMIT @max_rows::integer;

-- name: ListTaskSuggestions :many
SELECT task, uses, last_used_at FROM pawl.task_suggestions
WHERE user_id = @user_id AND starts_with(lower(task), lower(@prefix::text))
ORDER BY uses DESC, last_used_at DESC, task
LIMIT @max_rows::integer;

-- name: RememberTaskSubjectToken :exec
INSERT INTO pawl.task_subject_tokens (user_id, token) VALUES (@user_id, @token) ON CONFLICT DO NOTHING;

-- name: ListTaskSubjectTokens :many
SELECT token FROM pawl.task_subject_tokens WHERE user_id = @user_id;
