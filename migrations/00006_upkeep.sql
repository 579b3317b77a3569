-- +goose Up

-- Holds a row while an import is unfinished, so that the next one carries on from there.
CREATE TABLE pawl.import_position (
    singleton boolean PRIMARY KEY DEFAULT true CONSTRAINT import_position_has_one_row CHECK (singleton),
    -- The kind of object being listed, and the last of them that was applied.
    listing text NOT NULL,
    after_id text NOT NULL
);

-- The schedule that all instances share.
CREATE TABLE pawl.reconciliation (
    singleton boolean PRIMARY KEY DEFAULT true CONSTRAINT reconciliation_has_one_row CHECK (singleton),
    -- When the last one ended. The first is due an interval after this row was made.
    ended_at timestamptz NOT NULL DEFAULT now(),
    failed boolean NOT NULL DEFAULT false,
    succeeded_at timestamptz,
    -- The lease of the instance that is running one.
    running_until timestamptz NOT NULL DEFAULT 'epoch'
);
INSERT INTO pawl.reconciliation DEFAULT VALUES;

ALTER TABLE pawl.import_position ENABLE ROW LEVEL SECURITY;
ALTER TABLE pawl.reconciliation ENABLE ROW LEVEL SECURITY;
