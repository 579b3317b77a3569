-- name: GetJournalPlace :one
-- Where the database stands, given the journal's last mark. One that is older than all marks here is from a journal that is behind.
SELECT (@last::timestamptz > oldest.mark AND known.mark IS NULL)::boolean AS rewound,
       coalesce(known.change_id, oldest.change_id)::bigint AS listed_id,
       (SELECT coalesce(max(c.id), 0) FROM pawl.changes c)::bigint AS last_id
FROM (SELECT m.mark, m.change_id FROM pawl.journal_marks m ORDER BY m.mark LIMIT 1) oldest
LEFT JOIN pawl.journal_marks known ON known.mark = @last::timestamptz;

-- name: ListChangedVersions :many
SELECT id, user_id, version FROM pawl.changes WHERE id > @after_id ORDER BY id LIMIT @page_size;

-- name: AddJournalMark :many
-- Adds the mark that follows the journal's last, and forgets those before that. It adds none if the database has gone back meanwhile.
WITH known AS (
    SELECT m.mark FROM pawl.journal_marks m WHERE m.mark = @last::timestamptz
), forgotten AS (
    DELETE FROM pawl.journal_marks old WHERE old.mark < (SELECT k.mark FROM known k)
)
INSERT INTO pawl.journal_marks (mark, change_id)
SELECT greatest(clock_timestamp(), max(m.mark) + interval '1 microsecond'), @change_id::bigint FROM pawl.journal_marks m
HAVING EXISTS (SELECT FROM known) OR @last::timestamptz < min(m.mark)
ON CONFLICT DO NOTHING RETURNING mark;

-- name: AdoptJournalMark :execrows
-- Makes the database one that has seen the journal's last mark. It affects no row if another instance was first.
INSERT INTO pawl.journal_marks (mark, change_id)
SELECT @last::timestamptz, min(m.change_id) FROM pawl.journal_marks m HAVING min(m.mark) < @last::timestamptz
ON CONFLICT DO NOTHING;

-- name: ListJournalMarks :many
SELECT mark FROM pawl.journal_marks ORDER BY mark;

-- name: AddRestatements :exec
-- A user who still has the version that was told has lost nothing.
INSERT INTO pawl.restatements AS r (user_id, told_version)
SELECT told.user_id, told.version FROM (SELECT unnest(@user_ids::text[]) AS user_id, unnest(@versions::bigint[]) AS version) told
WHERE NOT EXISTS (SELECT FROM pawl.users u WHERE u.id = told.user_id AND u.version = told.version)
ORDER BY told.user_id COLLATE "C"
ON CONFLICT (user_id) DO UPDATE SET told_version = greatest(r.told_version, excluded.told_version);

-- name: RestateEveryone :exec
INSERT INTO pawl.restatements (user_id, told_version) SELECT id, version FROM pawl.users WHERE version > 0 ON CONFLICT DO NOTHING;

-- name: PageRestatements :many
SELECT user_id FROM pawl.restatements WHERE user_id > @after_id ORDER BY user_id LIMIT @page_size;

-- name: TakeRestatements :many
DELETE FROM pawl.restatements WHERE user_id = ANY(ARRAY(
    SELECT r.user_id FROM pawl.restatements r WHERE r.user_id = ANY(@user_ids::text[]) ORDER BY r.user_id FOR UPDATE))
RETURNING user_id, told_version;
