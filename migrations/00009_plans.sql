-- +goose Up

-- The clock by which access is judged. It is inlined into each query, so it costs nothing.
CREATE FUNCTION pawl.now() RETURNS timestamptz
LANGUAGE sql STABLE PARALLEL SAFE
RETURN statement_timestamp();
-- A view calls its functions with the reader's privileges.
GRANT EXECUTE ON FUNCTION pawl.now() TO PUBLIC;

ALTER TABLE pawl.policy
    ADD COLUMN ignore_other_prices boolean NOT NULL DEFAULT false,
    -- By limit, how often its count starts again: "day" or "month".
    ADD COLUMN resets jsonb NOT NULL DEFAULT '{}';

ALTER TABLE pawl.plans
    ADD COLUMN add_on boolean NOT NULL DEFAULT false,
    ADD COLUMN per_unit jsonb NOT NULL DEFAULT '{}',
    -- How long a one-time purchase lasts. 0 means that it is not sold that way, and -1 for good.
    ADD COLUMN one_time_seconds bigint NOT NULL DEFAULT 0,
    ADD COLUMN title text NOT NULL DEFAULT '',
    ADD COLUMN trial_days integer NOT NULL DEFAULT 0;

SELECT pawl.reset_api_privileges();
