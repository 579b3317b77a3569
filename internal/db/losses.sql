-- name: RecordLoss :exec
INSERT INTO pawl.losses AS known (stream, kind, since, until, occurrences, detail)
VALUES (@stream, @kind, @since, @until, @occurrences, @detail)
ON CONFLICT (stream, kind) DO UPDATE
SET since = least(known.since, excluded.since), until = greatest(known.until, excluded.until),
    occurrences = known.occurrences + excluded.occurrences, detail = excluded.detail, catch_up_at = now();

-- name: ListLosses :many
SELECT stream, kind, since, until, occurrences, detail FROM pawl.losses ORDER BY kind, stream;

-- name: CloseLoss :execrows
-- A loss that has grown since it was read stays open.
DELETE FROM pawl.losses WHERE stream = @stream AND kind = @kind AND occurrences = @occurrences;

-- name: ClaimCatchUp :execrows
UPDATE pawl.losses SET catch_up_at = now() + make_interval(secs => @seconds::integer)
WHERE stream = @stream AND kind = @kind AND catch_up_at <= now();
