-- name: RegisterStream :exec
-- Only a new stream's cursors are inserted: a conflict with one would wait for its batch.
WITH stream AS (
    INSERT INTO pawl.streams (id, kind, embedded) VALUES (@stream_id, @kind, @embedded) ON CONFLICT DO NOTHING RETURNING id
), cursors AS (
    INSERT INTO pawl.cursors (stream_id, partition) SELECT id, generate_series(0, sqlc.arg(partitions)::integer - 1) FROM stream
)
INSERT INTO pawl.leases (stream_id, partition) SELECT id, generate_series(0, sqlc.arg(partitions)::integer - 1) FROM stream;

-- name: CountRivalStreams :one
-- Streams of the same kind that someone is reading right now.
SELECT count(*) FROM pawl.streams s
WHERE s.kind = @kind AND s.id <> @stream_id
  AND EXISTS (SELECT FROM pawl.instances i WHERE i.stream_id = s.id AND i.expires_at > now());

-- name: Heartbeat :exec
WITH expired AS (
    DELETE FROM pawl.instances gone WHERE gone.stream_id = @stream_id AND gone.id <> @instance AND gone.expires_at < now()
)
INSERT INTO pawl.instances (stream_id, id, expires_at) VALUES (@stream_id, @instance, now() + make_interval(secs => @seconds::integer))
ON CONFLICT (stream_id, id) DO UPDATE SET expires_at = excluded.expires_at;

-- name: ListInstances :many
SELECT id FROM pawl.instances WHERE stream_id = @stream_id AND expires_at > now() ORDER BY id;

-- name: Resign :exec
WITH gone AS (DELETE FROM pawl.instances i WHERE i.stream_id = @stream_id AND i.id = @instance)
UPDATE pawl.leases l SET owner = '', expires_at = 'epoch' WHERE l.stream_id = @stream_id AND l.owner = @instance;

-- name: ReleaseLeases :exec
UPDATE pawl.leases SET owner = '', expires_at = 'epoch'
WHERE stream_id = @stream_id AND owner = @instance AND partition <> ALL(@keep::integer[]);

-- name: TakeLeases :many
UPDATE pawl.leases SET owner = @instance, expires_at = now() + make_interval(secs => @seconds::integer)
WHERE stream_id = @stream_id AND partition = ANY(@partitions::integer[]) AND (owner = @instance OR expires_at <= now())
RETURNING partition;

-- name: ListPartitions :many
SELECT c.partition, c.sequence, c.stamp, (CASE WHEN l.expires_at > now() THEN l.owner ELSE '' END)::text AS owner
FROM pawl.cursors c JOIN pawl.leases l USING (stream_id, partition)
WHERE c.stream_id = @stream_id ORDER BY c.partition;

-- name: GetCursor :one
SELECT sequence, stamp FROM pawl.cursors WHERE stream_id = @stream_id AND partition = @partition;

-- name: MoveCursor :execrows
-- This is the fence: only one who has seen the stored cursor can move it.
UPDATE pawl.cursors SET sequence = @to_sequence, stamp = @to_stamp
WHERE stream_id = @stream_id AND partition = @partition AND sequence = @from_sequence AND stamp = @from_stamp;

-- name: EndStalledTransactions :many
-- idle_in_transaction_session_timeout does not fire while a backend is reading
-- a pipeline or writing results, and a frozen process would keep its locks.
SELECT pg_terminate_backend(pid)::boolean FROM pg_catalog.pg_stat_activity
WHERE datname = current_database() AND usename = current_user AND application_name = 'pawl transaction'
  AND xact_start IS NOT NULL AND wait_event_type = 'Client'
  AND greatest(state_change, query_start) < now() - make_interval(secs => @seconds::integer);
