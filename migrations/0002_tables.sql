-- Tenants, endpoints, events and their deliveries.
--
-- The tables that grow with traffic have no foreign keys: a check would cost as much as the
-- insert. The functions that write them keep them consistent instead.

-- Rows that grow with traffic are numbered by time: seconds since 2020 above a 32-bit counter.
-- One index then serves "newest first", "since", "until" and pruning by age.
CREATE SEQUENCE outhook.counter;

CREATE FUNCTION outhook.first_seq_at(moment timestamptz) RETURNS bigint
LANGUAGE sql STABLE
RETURN least(greatest(floor(date_part('epoch', moment))::bigint - 1577836800, 0), 2147483647) << 32;

CREATE FUNCTION outhook.next_seq() RETURNS bigint
LANGUAGE sql
RETURN outhook.first_seq_at(now()) | (nextval('outhook.counter') & 4294967295);

CREATE TABLE outhook.tenants (
    id         text COLLATE "C" PRIMARY KEY,
    name       text,
    weight     integer NOT NULL DEFAULT 1,
    created_at timestamptz NOT NULL DEFAULT now(),
    seq        bigint NOT NULL UNIQUE DEFAULT outhook.next_seq()
);

-- Deleted tenants whose events and endpoints are still being erased.
CREATE TABLE outhook.erasures (
    tenant     text COLLATE "C" PRIMARY KEY,
    before_seq bigint NOT NULL
);

CREATE TABLE outhook.keys (
    seq        bigint PRIMARY KEY DEFAULT outhook.next_seq(),
    id         text COLLATE "C" NOT NULL UNIQUE,
    hash       bytea NOT NULL UNIQUE,
    role       text NOT NULL,
    tenant     text COLLATE "C" REFERENCES outhook.tenants ON DELETE CASCADE,
    name       text,
    expires_at timestamptz,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX keys_by_tenant ON outhook.keys (tenant);

-- One sealed value, which proves at start-up that the encryption key is the right one.
CREATE TABLE outhook.encryption_check (
    singleton boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    sealed    bytea NOT NULL
);

CREATE TABLE outhook.endpoints (
    key             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    tenant          text COLLATE "C" NOT NULL,
    id              text COLLATE "C" NOT NULL,
    -- A deleted endpoint stays as a tombstone, so that its deliveries can still be listed.
    status          text NOT NULL CHECK (status IN ('active', 'paused', 'disabled', 'deleted')),
    disabled_reason text,
    -- What ingest needs of the settings. The patterns are for LIKE.
    type_patterns   text[] COLLATE "C",
    channels        text[] COLLATE "C",
    ordered         boolean NOT NULL,
    -- Its deliveries have yet to follow a change of status or of `ordered`; see tidy().
    untidy          boolean NOT NULL DEFAULT false,
    version         integer NOT NULL DEFAULT 1,
    created_at      timestamptz NOT NULL DEFAULT now(),
    updated_at      timestamptz NOT NULL DEFAULT now(),
    -- With its credentials masked.
    url             text NOT NULL,
    -- JSON: everything else that may be shown.
    settings        text NOT NULL,
    -- Encrypted JSON: signing secrets, header values, URL credentials. NULL once deleted.
    sealed          bytea
);
CREATE UNIQUE INDEX endpoints_live ON outhook.endpoints (tenant, id) WHERE status <> 'deleted';
CREATE INDEX endpoints_deleted ON outhook.endpoints (tenant, id) WHERE status = 'deleted';
CREATE INDEX endpoints_untidy ON outhook.endpoints (key) WHERE untidy;

-- A row for each endpoint that is failing or whose circuit is not closed. It is apart from
-- `endpoints` because it churns, and every publish reads that table.
CREATE TABLE outhook.endpoint_health (
    endpoint        bigint PRIMARY KEY REFERENCES outhook.endpoints ON DELETE CASCADE,
    failing_since   timestamptz,
    last_failure_at timestamptz NOT NULL,
    last_error      text,
    circuit         text NOT NULL,
    -- Only outhook's own events have failed, and those raise no alerts.
    quiet           boolean NOT NULL,
    alerted         boolean NOT NULL DEFAULT false
);

CREATE VIEW outhook.live_endpoints AS
    SELECT e.key, e.tenant, e.id, e.status, e.disabled_reason, e.untidy, e.version, e.created_at,
           e.updated_at, e.url, e.settings, e.sealed,
           h.failing_since, h.last_error, coalesce(h.circuit, 'closed') AS circuit
    FROM outhook.endpoints e
    LEFT JOIN outhook.endpoint_health h ON h.endpoint = e.key
    WHERE e.status <> 'deleted';

CREATE TABLE outhook.events (
    seq            bigint PRIMARY KEY,
    created_at     timestamptz NOT NULL DEFAULT now(),
    tenant         text COLLATE "C" NOT NULL,
    id             text COLLATE "C" NOT NULL,
    type           text COLLATE "C" NOT NULL,
    deduplicated   boolean NOT NULL DEFAULT false,
    subject        text COLLATE "C",
    ordering_key   text COLLATE "C",
    channels       text[],
    correlation_id text COLLATE "C",
    causation_id   text,
    occurred_at    timestamptz,
    traceparent    text,
    deliver_at     timestamptz,
    retry          jsonb,
    dedupe_key     text COLLATE "C",
    dedupe_scope   text,
    metadata       text,
    payload        bytea NOT NULL
);
-- The id leads: UUIDv7s then append, and a search by id alone needs no second index.
CREATE UNIQUE INDEX events_by_id ON outhook.events (id, tenant);
CREATE INDEX events_by_tenant ON outhook.events (tenant, seq);
-- With the tenant, so that a type which a tenant never gets is ruled out within the index.
CREATE INDEX events_by_type ON outhook.events (type, seq, tenant);
CREATE INDEX events_by_subject ON outhook.events (subject, seq) WHERE subject IS NOT NULL;
CREATE INDEX events_by_correlation ON outhook.events (correlation_id, seq)
    WHERE correlation_id IS NOT NULL;

-- Several times faster than the default, where the server was built with it.
DO $$ BEGIN
    ALTER TABLE outhook.events ALTER payload SET COMPRESSION lz4;
EXCEPTION WHEN feature_not_supported THEN NULL;
END $$;

-- A delivery is the pair (event, endpoint). It is in `queue` while pending, in `settled` after.
CREATE TABLE outhook.queue (
    event         bigint NOT NULL,
    endpoint      bigint NOT NULL,
    -- NULL while it waits in line behind an earlier event of its ordering key.
    due_at        timestamptz,
    size          integer NOT NULL,
    attempt_count integer NOT NULL DEFAULT 0,
    -- Attempts made before the last replay, which the retry policy does not count.
    attempt_base  integer NOT NULL DEFAULT 0,
    -- Raised by each replay, so that the failure of an attempt begun before it changes nothing.
    version       integer NOT NULL DEFAULT 0,
    in_line       boolean NOT NULL DEFAULT false,
    dedupe_key    text COLLATE "C",
    PRIMARY KEY (event, endpoint)
) WITH (autovacuum_vacuum_scale_factor = 0.05, autovacuum_vacuum_cost_delay = 1, vacuum_truncate = off);
CREATE INDEX queue_lanes ON outhook.queue (endpoint, due_at, event) WHERE due_at IS NOT NULL;
CREATE INDEX queue_by_endpoint ON outhook.queue (endpoint, event);
CREATE INDEX queue_by_dedupe_key ON outhook.queue (dedupe_key, endpoint) WHERE dedupe_key IS NOT NULL;

CREATE TABLE outhook.settled (
    event         bigint NOT NULL,
    endpoint      bigint NOT NULL,
    settled_at    timestamptz NOT NULL DEFAULT now(),
    attempt_count integer NOT NULL,
    version       integer NOT NULL,
    state         text COLLATE "C" NOT NULL,
    parked_reason text,
    PRIMARY KEY (event, endpoint)
);
CREATE INDEX settled_by_endpoint ON outhook.settled (endpoint, event);
CREATE INDEX undelivered ON outhook.settled (state, event, endpoint) WHERE state <> 'delivered';
CREATE INDEX undelivered_by_endpoint ON outhook.settled (endpoint, state, event)
    WHERE state <> 'delivered';

CREATE VIEW outhook.deliveries AS
    SELECT event, endpoint, 'pending'::text COLLATE "C" AS state, attempt_count, due_at,
           NULL::text AS parked_reason
    FROM outhook.queue
    UNION ALL
    SELECT event, endpoint, state, attempt_count, NULL::timestamptz, parked_reason
    FROM outhook.settled;

CREATE TABLE outhook.attempts (
    event         bigint NOT NULL,
    endpoint      bigint NOT NULL,
    started_at    timestamptz NOT NULL,
    number        integer NOT NULL,
    duration_ms   integer NOT NULL,
    status_code   integer,
    url           text NOT NULL,
    error         text,
    response_body bytea,
    PRIMARY KEY (event, endpoint, number)
);

-- The pending and parked deliveries of ordered endpoints. Only the first of a line is ever due.
CREATE TABLE outhook.lines (
    endpoint     bigint NOT NULL,
    event        bigint NOT NULL,
    -- Not the event's number, which would go backwards if the clock did.
    position     bigint GENERATED ALWAYS AS IDENTITY,
    ordering_key text COLLATE "C" NOT NULL,
    PRIMARY KEY (endpoint, event)
) WITH (vacuum_truncate = off);
CREATE INDEX lines_in_order ON outhook.lines (endpoint, ordering_key, position);

-- outhook's own events on their way to `_system`. A published one stays for a minute, to hold
-- back the next of its kind.
CREATE TABLE outhook.alerts (
    id        uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    type      text NOT NULL,
    subject   text NOT NULL,
    payload   json NOT NULL,
    raised_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    published boolean NOT NULL DEFAULT false
);
CREATE INDEX alerts_by_subject ON outhook.alerts (subject, type, raised_at);

CREATE FUNCTION outhook.raise_alert(type text, subject text, payload json, at_most_every interval)
RETURNS void LANGUAGE sql AS $$
    INSERT INTO outhook.alerts (type, subject, payload)
    SELECT $1, $2, $3
    WHERE NOT EXISTS (
        SELECT FROM outhook.alerts a
        WHERE a.subject = $2 AND a.type = $1 AND a.raised_at > clock_timestamp() - at_most_every
    )
$$;
