-- name: LockSeats :exec
-- An advisory lock, so that the writer can still update the workspace's row.
SELECT pg_advisory_xact_lock(hashtextextended('pawl.seats ' || @owner_id::text, 0));

-- name: GetSeats :one
-- The owner's seat does not depend on their row, which the application may have deleted. A cap of -1 is none.
SELECT coalesce(pawl.whole_limit((pawl.entitlement(@owner_id::text)).limits, 'seats'), -1)::bigint AS cap,
       (SELECT count(*) FROM pawl.workspaces w JOIN pawl.workspace_members m ON m.workspace_id = w.id
        WHERE w.owner_id = @owner_id::text AND m.user_id <> w.owner_id)::bigint AS others,
       coalesce((SELECT p.owner_takes_seat::integer FROM pawl.policy p), 1)::bigint AS owners,
       pawl.seats_follow_members(@owner_id::text)::boolean AS follow,
       coalesce((SELECT min(c.seats) FROM pawl.subscriptions s JOIN pawl.item_changes c ON c.subscription_id = s.id
                 WHERE s.user_id = @owner_id::text AND c.params <> ''
                   AND c.started_at > now() - make_interval(secs => @change_life::float8)), -1)::bigint AS coming_cap,
       coalesce((SELECT max(k.problem) FROM pawl.seat_checks k WHERE k.owner_id = @owner_id::text), '')::text AS problem;

-- name: ListGrantsOfTeam :many
SELECT held.grants, pawl.now()::timestamptz AS now
FROM (SELECT s.grants FROM pawl.subscriptions s WHERE s.user_id = @owner_id::text
      UNION ALL SELECT u.grants FROM pawl.users u WHERE u.id = @owner_id::text) held;

-- name: GetMember :one
SELECT team.role::text AS role, pawl.is_seated(@owner_id::text, @user_id::text)::boolean AS seated FROM (
    SELECT 'admin' AS role WHERE @user_id::text = @owner_id::text
    UNION ALL
    SELECT m.role FROM pawl.workspaces w JOIN pawl.workspace_members m ON m.workspace_id = w.id
    WHERE w.owner_id = @owner_id::text AND m.user_id = @user_id::text AND m.user_id <> w.owner_id
) team;

-- name: IsMember :one
SELECT pawl.is_member(@owner_id::text, @user_id::text)::boolean;

-- name: UpsertMember :execrows
-- It writes no row if the owner has no workspace. An empty role leaves a member's as it is.
INSERT INTO pawl.workspace_members AS m (workspace_id, user_id, role)
SELECT w.id, @user_id::text, coalesce(nullif(@role::text, ''), 'member') FROM pawl.workspaces w WHERE w.owner_id = @owner_id::text
ON CONFLICT (workspace_id, user_id) DO UPDATE SET role = coalesce(nullif(@role::text, ''), m.role);

-- name: DeleteMember :exec
DELETE FROM pawl.workspace_members m USING pawl.workspaces w
WHERE w.owner_id = @owner_id AND m.workspace_id = w.id AND m.user_id = @user_id;

-- name: PageMembers :many
SELECT team.user_id::text AS user_id, team.role::text AS role,
       (team.user_id NOT IN (SELECT unnest(pawl.unseated_members(@owner_id::text))))::boolean AS seated
FROM (
    SELECT @owner_id::text AS user_id, 'admin' AS role
    UNION ALL
    SELECT m.user_id, m.role FROM pawl.workspaces w JOIN pawl.workspace_members m ON m.workspace_id = w.id
    WHERE w.owner_id = @owner_id::text AND m.user_id <> w.owner_id
) team
WHERE team.user_id > @after_id::text ORDER BY team.user_id LIMIT @page_size::integer;

-- name: EraseMemberships :execrows
DELETE FROM pawl.workspace_members m USING pawl.workspaces w
WHERE m.user_id = @user_id AND w.id = m.workspace_id AND w.owner_id <> m.user_id;

-- name: ListTeamsOfMember :many
SELECT w.owner_id, (pawl.entitlement(w.owner_id)).has_access::boolean AS has_access, pawl.is_seated(w.owner_id, m.user_id)::boolean AS seated
FROM pawl.workspace_members m JOIN pawl.workspaces w ON w.id = m.workspace_id
WHERE m.user_id = @user_id AND w.owner_id <> m.user_id ORDER BY w.owner_id LIMIT @page_size::integer;
