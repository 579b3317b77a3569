-- +goose Up

-- It also took back what the application had granted. privileges.go does its job, for new objects alone.
DROP FUNCTION pawl.reset_api_privileges;
