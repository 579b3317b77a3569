-- +goose Up

-- The most grace for one debt. Zero sets no cap.
ALTER TABLE pawl.policy ADD COLUMN max_grace_seconds bigint NOT NULL DEFAULT 0;
