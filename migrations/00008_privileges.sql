-- +goose Up

-- For the tables that were added after the API's own migration.
SELECT pawl.reset_api_privileges();
