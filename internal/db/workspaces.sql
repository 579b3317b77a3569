-- name: UpsertWorkspaces :exec
-- ON CONFLICT alone would lock, and so write, every row that is already right.
INSERT INTO pawl.workspaces (owner_id, limits)
SELECT new.owner_id, new.limits
FROM (SELECT unnest(@owner_ids::text[]) AS owner_id, unnest(@limits::jsonb[]) AS limits) new
WHERE NOT EXISTS (SELECT FROM pawl.workspaces w WHERE w.owner_id = new.owner_id AND w.limits = new.limits)
ON CONFLICT (owner_id) DO UPDATE SET limits = excluded.limits;

-- name: UpsertWorkspaceAdmins :exec
INSERT INTO pawl.workspace_members (workspace_id, user_id, role)
SELECT w.id, w.owner_id, 'admin' FROM pawl.workspaces w
WHERE w.owner_id = ANY(@owner_ids::text[]) AND NOT EXISTS (
    SELECT FROM pawl.workspace_members m WHERE m.workspace_id = w.id AND m.user_id = w.owner_id AND m.role = 'admin')
ON CONFLICT (workspace_id, user_id) DO UPDATE SET role = 'admin';

-- name: ListWorkspaces :many
SELECT w.owner_id, w.limits, coalesce(m.role, '')::text AS owner_role
FROM pawl.workspaces w LEFT JOIN pawl.workspace_members m ON m.workspace_id = w.id AND m.user_id = w.owner_id
WHERE w.owner_id = ANY(@owner_ids::text[]);
