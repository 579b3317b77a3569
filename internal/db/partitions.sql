-- name: RegisterStream :execrows
-- Affects rows only if the stream is new. An existing stream's cursors are left
-- alone, because an insert that conflicts with one would wait for its batch.
WITH stream AS (
    INSERT INTO pawl.streams (id, kind, embedded) VALUES (@stream_id, @kind, @embedded) ON CONFLICT DO NOTHING RETURNING id
), cursors AS (
    INSERT INTO pawl.cursors (stream_id, partition) SELECT id, generate_series(0, sqlc.arg(partitions)::integer - 1) FROM stream
)
INSERT INTO pawl.leases (stream_id, partition) SELECT id, generate_series(0, sqlc.arg(partitions)::integer - 1) FROM stream;

-- name: ReplaceOtherStreams :many
-- Marks the other streams of this kind as replaced, and returns how far each was applied. Unless
-- at_once is set, a stream that is still being read is left alone: that one is a rival.
WITH others AS (
    UPDATE pawl.streams s SET replaced = true
    WHERE s.kind = @kind AND s.id <> @stream_id AND NOT s.replaced
      AND (@at_once::boolean OR NOT EXISTS (SELECT FROM pawl.instances i WHERE i.stream_id = s.id AND i.expires_at > now()))
    RETURNING s.id, s.registered_at
), silenced AS (
    DELETE FROM pawl.instances gone WHERE gone.stream_id IN (SELECT id FROM others)
)
SELECT o.registered_at, min(c.stamp)::bigint AS applied_stamp,
       EXISTS (SELECT FROM pawl.cursors used JOIN pawl.streams s ON s.id = used.stream_id WHERE s.kind = @kind AND used.sequence > 0) AS kind_in_use
FROM others o JOIN pawl.cursors c ON c.stream_id = o.id GROUP BY o.id, o.registered_at;

-- name: GetAudit :one
-- One statement, so that all cursors are read at the same moment.
SELECT s.audited_sequence, s.audited_count, s.audited_stamp,
       min(c.sequence)::bigint AS lowest, max(c.sequence)::bigint AS highest, min(c.stamp)::bigint AS stamp, sum(c.consumed)::bigint AS consumed
FROM pawl.streams s JOIN pawl.cursors c ON c.stream_id = s.id WHERE s.id = @stream_id GROUP BY s.id;

-- name: SaveAudit :exec
UPDATE pawl.streams SET audited_sequence = sqlc.narg(sequence), audited_count = @count, audited_stamp = @stamp WHERE id = @stream_id;

-- name: CountRivalStreams :one
-- Streams of the same kind that someone is reading right now.
SELECT count(*) FROM pawl.streams s
WHERE s.kind = @kind AND s.id <> @stream_id
  AND EXISTS (SELECT FROM pawl.instances i WHERE i.stream_id = s.id AND i.expires_at > now());

-- name: Heartbeat :exec
-- Only a stream's one reader can sleep, so another that seems asleep was killed in its sleep.
WITH expired AS (
    DELETE FROM pawl.instances gone
    WHERE gone.stream_id = @stream_id AND gone.id <> @instance AND (gone.expires_at < now() OR gone.wake_url <> '') RETURNING gone.id
), freed AS (
    UPDATE pawl.leases l SET owner = '', expires_at = 'epoch' WHERE l.stream_id = @stream_id AND l.owner IN (SELECT id FROM expired)
), revived AS (
    UPDATE pawl.streams s SET replaced = false WHERE s.id = @stream_id AND s.replaced
)
INSERT INTO pawl.instances (stream_id, id, expires_at) VALUES (@stream_id, @instance, now() + make_interval(secs => @seconds::integer))
ON CONFLICT (stream_id, id) DO UPDATE SET expires_at = excluded.expires_at, wake_url = '';

-- name: RenewAtRest :one
-- Renews an instance's heartbeat and leases, and reports whether the stream's readers have nothing to do.
WITH beat AS (
    UPDATE pawl.instances i SET expires_at = now() + make_interval(secs => @seconds::integer)
    WHERE i.stream_id = @stream_id AND i.id = @instance AND i.wake_url = ''
), renewed AS (
    UPDATE pawl.leases l SET expires_at = now() + make_interval(secs => @seconds::integer)
    WHERE l.stream_id = @stream_id AND l.owner = @instance RETURNING l.partition
)
SELECT ARRAY(SELECT r.partition FROM renewed r ORDER BY 1)::integer[] AS leases,
       ARRAY(SELECT i.id FROM pawl.instances i WHERE i.stream_id = @stream_id AND i.expires_at > now() AND i.wake_url = '' ORDER BY i.id)::text[] AS instances,
       EXISTS (
           SELECT FROM pawl.streams s
           WHERE s.id = @stream_id AND NOT s.replaced AND s.audited_sequence = @last_sequence::bigint
             AND NOT EXISTS (SELECT FROM pawl.cursors c WHERE c.stream_id = s.id AND c.sequence <> @last_sequence::bigint)
             AND NOT EXISTS (SELECT FROM pawl.streams other WHERE other.kind = s.kind AND other.id <> s.id AND NOT other.replaced)
             AND NOT EXISTS (SELECT FROM pawl.held_events h WHERE h.stream = s.kind)
             AND NOT EXISTS (SELECT FROM pg_catalog.pg_stat_activity a WHERE a.datname = current_database()
                             AND a.application_name = 'pawl transaction' AND a.xact_start < now() - make_interval(secs => @seconds::integer))
       ) AS at_rest;

-- name: MarkAsleep :exec
-- A sleeping instance keeps its partitions, so that the status does not report them as abandoned.
WITH kept AS (
    UPDATE pawl.leases l SET owner = @instance, expires_at = now() + make_interval(secs => @seconds::integer)
    WHERE l.stream_id = ANY(@stream_ids::text[])
)
INSERT INTO pawl.instances (stream_id, id, expires_at, wake_url)
SELECT unnest(@stream_ids::text[]), @instance, now() + make_interval(secs => @seconds::integer), @wake_url
ON CONFLICT (stream_id, id) DO UPDATE SET expires_at = excluded.expires_at, wake_url = excluded.wake_url;

-- name: ListWakeURLs :many
SELECT DISTINCT wake_url FROM pawl.instances WHERE wake_url <> '' AND expires_at > now();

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
-- This is the fence: it changes no row unless the cursor still stands where the caller last saw it.
UPDATE pawl.cursors SET sequence = @to_sequence, stamp = @to_stamp, consumed = consumed + @messages
WHERE stream_id = @stream_id AND partition = @partition AND sequence = @from_sequence AND stamp = @from_stamp;

-- name: EndStalledTransactions :many
-- idle_in_transaction_session_timeout does not fire while a backend is reading
-- a pipeline or writing results, and a frozen process would keep its locks.
SELECT pg_terminate_backend(pid)::boolean FROM pg_catalog.pg_stat_activity
WHERE datname = current_database() AND usename = current_user AND application_name = 'pawl transaction'
  AND xact_start IS NOT NULL AND wait_event_type = 'Client'
  AND greatest(state_change, query_start) < now() - make_interval(secs => @seconds::integer);
