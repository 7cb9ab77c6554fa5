//! The tables of the well-known layouts.

pub const DEBEZIUM: &str = "CREATE TABLE outbox (
    id uuid PRIMARY KEY, aggregatetype varchar(255) NOT NULL, aggregateid varchar(255) NOT NULL,
    type varchar(255) NOT NULL, payload jsonb
);";

pub const NESTARC_FIRST: &str = "CREATE TABLE outbox_events (
    id uuid PRIMARY KEY DEFAULT gen_random_uuid(), event_type varchar(255) NOT NULL, payload jsonb NOT NULL,
    status varchar(20) NOT NULL DEFAULT 'PENDING' CHECK (status IN ('PENDING', 'PROCESSING', 'SENT', 'FAILED')),
    created_at timestamptz NOT NULL DEFAULT now(), updated_at timestamptz NOT NULL DEFAULT now(),
    processed_at timestamptz, retry_count int NOT NULL DEFAULT 0, max_retries int NOT NULL DEFAULT 5,
    last_error text, tenant_id varchar(255)
);";

/// What later generations add to the first.
pub const NESTARC_ADDITIONS: &str = "ALTER TABLE outbox_events
    ADD aggregate_type varchar(255), ADD aggregate_id varchar(255), ADD partition_key varchar(255),
    ADD idempotency_key varchar(255), ADD correlation_id varchar(255), ADD causation_id varchar(255),
    ADD headers jsonb, ADD occurred_at timestamptz,
    ADD next_attempt_at timestamptz, ADD claim_token uuid, ADD lease_expires_at timestamptz,
    ADD CHECK (status = 'PROCESSING' OR claim_token IS NULL AND lease_expires_at IS NULL);";

pub const VOILA: &str = "CREATE TABLE outbox (
    id text PRIMARY KEY, channel text NOT NULL, tag text NOT NULL, payload jsonb NOT NULL,
    state text NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'delivered', 'parked')),
    attempts int NOT NULL DEFAULT 0, available_at timestamptz NOT NULL DEFAULT now(), last_error text,
    created_at timestamptz NOT NULL DEFAULT now(), updated_at timestamptz NOT NULL DEFAULT now()
);";
