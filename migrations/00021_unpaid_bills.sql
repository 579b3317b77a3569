-- +goose Up

-- The most grace for one debt. Zero sets no cap.
ALTER TABLE pawl.policy ADD COLUMN max_grace_seconds bigint NOT NULL DEFAULT 0;

-- When to tell the application that an emailed invoice is overdue. Stripe need not send an event then.
ALTER TABLE pawl.invoices ADD COLUMN tell_at timestamptz;
CREATE INDEX invoices_to_tell ON pawl.invoices (tell_at) WHERE tell_at IS NOT NULL;
