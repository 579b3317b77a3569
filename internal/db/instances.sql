-- name: ListLiveInstances :many
-- A restore asks before it has migrated the database, and the first release has no column wake_url.
SELECT DISTINCT i.id, coalesce(to_jsonb(i) ->> 'wake_url', '')::text AS wake_url FROM pawl.instances i WHERE i.expires_at > now() ORDER BY i.id;
