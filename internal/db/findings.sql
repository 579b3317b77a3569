-- name: ListFindingsOfSubjects :many
SELECT * FROM pawl.findings WHERE subject = ANY(@subjects::text[]) AND scope = @scope;

-- name: ReplaceFindings :exec
-- Leaves the subjects with exactly the given findings in this scope.
WITH wanted AS (
    SELECT unnest(@finding_subjects::text[]) AS subject, unnest(@kinds::text[]) AS kind, unnest(@user_ids::text[]) AS user_id,
           unnest(@subscription_ids::text[]) AS subscription_id, unnest(@details::text[]) AS detail
), closed AS (
    DELETE FROM pawl.findings f
    WHERE f.subject = ANY(@subjects::text[]) AND f.scope = @scope::text AND (f.subject, f.kind) NOT IN (SELECT w.subject, w.kind FROM wanted w)
)
INSERT INTO pawl.findings AS known (subject, scope, kind, user_id, subscription_id, detail)
SELECT subject, @scope::text, kind, user_id, subscription_id, detail FROM wanted
ON CONFLICT (subject, scope, kind) DO UPDATE
SET user_id = excluded.user_id, subscription_id = excluded.subscription_id, detail = excluded.detail
WHERE (known.user_id, known.subscription_id, known.detail) <> (excluded.user_id, excluded.subscription_id, excluded.detail);

-- name: ListFindings :many
-- The writer and reconciliation may both see one thing; it is listed once.
SELECT DISTINCT ON (subject, kind) * FROM pawl.findings
WHERE (subject, kind) > (@after_subject::text, @after_kind::text)
  AND (@kind::text = '' OR kind = @kind) AND (@user_id::text = '' OR user_id = @user_id)
ORDER BY subject, kind, opened_at
LIMIT @page_size;

-- name: CountFindings :many
SELECT kind, count(DISTINCT subject) AS count FROM pawl.findings GROUP BY kind ORDER BY kind;
