-- name: CountOlderInstances :one
SELECT count(*) FROM pawl.instances i JOIN pawl.streams s ON s.id = i.stream_id WHERE s.kind = 'stripe' AND NOT i.counts AND i.expires_at > now();
