-- name: CountOlderInstances :one
SELECT count(DISTINCT id) FROM pawl.instances WHERE NOT counts AND expires_at > now();
