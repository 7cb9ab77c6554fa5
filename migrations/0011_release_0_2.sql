-- From 0.1.0 to 0.2.0.

-- Recording begins with `nodes`, and publishing with `events`. With any other table locked first, a busy node
-- would always have a statement that waits for this migration while this waits for it.
DO $$ BEGIN LOCK outhook.nodes, outhook.events; END $$;

-- Who changed what. `actor_kind` is key, portal_link, sso, cli or system.
CREATE TABLE outhook.audit_log (
    seq          bigint PRIMARY KEY DEFAULT outhook.next_seq(),
    at           timestamptz NOT NULL DEFAULT now(),
    actor_kind   text NOT NULL,
    key_id       text COLLATE "C",
    actor_name   text,
    on_behalf_of text,
    by_operator  boolean NOT NULL,
    -- No confined key sees it.
    internal     boolean NOT NULL,
    action       text COLLATE "C" NOT NULL,
    tenant       text COLLATE "C",
    target       text,
    -- JSON, as text because users' JSON may hold what `jsonb` refuses.
    changes      text
);
CREATE INDEX audit_log_by_tenant ON outhook.audit_log (tenant, seq);
CREATE INDEX audit_log_by_action ON outhook.audit_log (action, seq);

CREATE TYPE outhook.audit_entry AS (
    actor_kind text, key_id text, actor_name text, by_operator boolean, action text, tenant text, target text, changes text
);

-- When the endpoint was last resumed from a pause. Only the failing since then counts against it.
ALTER TABLE outhook.endpoint_health ADD resumed_at timestamptz;

-- What tells the repeat of an erased event from a new one, for the length of the retention. The
-- digest is keyed, so that nobody can test a guess at the event's id or payload against it.
CREATE TABLE outhook.erased_events (
    digest     bytea PRIMARY KEY,
    tenant     text COLLATE "C" NOT NULL,
    created_at timestamptz NOT NULL,
    erased_at  timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX erased_events_by_tenant ON outhook.erased_events (tenant);
CREATE INDEX erased_events_by_age ON outhook.erased_events (erased_at);

-- A publication of all tables, as change capture sets up, forbids deletes from a table that has no key.
ALTER TABLE outhook.journal REPLICA IDENTITY FULL;
ALTER TABLE outhook.wakeups REPLICA IDENTITY FULL;

-- What stands in a source's way without making it fail.
ALTER TABLE outhook.source_health ADD warnings text[] NOT NULL DEFAULT '{}';

-- A bulk that waits for someone to confirm it. Its deliveries are in `bulk_batches` already.
CREATE TABLE outhook.bulk_drafts (
    id         uuid PRIMARY KEY,
    tenant     text COLLATE "C" REFERENCES outhook.tenants ON DELETE CASCADE,
    action     text NOT NULL,
    criteria   text NOT NULL,
    total      bigint NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);
CREATE INDEX bulk_drafts_by_tenant ON outhook.bulk_drafts (tenant);

-- The state in which each delivery was found. 0.1.0 leaves it NULL.
ALTER TABLE outhook.bulk_batches ADD states text[];

-- A row of outhook's own table is known again by its event's id.
CREATE INDEX rejections_by_event_id ON outhook.rejections USING hash (substring(content FROM ',"id":"([^"]*)"'));

-- 0.1.0 names no release when it joins.
ALTER TABLE outhook.nodes ADD release text NOT NULL DEFAULT '0.1.0';

-- An internal endpoint is the operator's own. A feed, with `all_tenants`, gets every tenant's events.
ALTER TABLE outhook.endpoints
    ADD internal boolean NOT NULL DEFAULT false,
    ADD all_tenants boolean NOT NULL DEFAULT false,
    ADD CONSTRAINT feeds_are_internal CHECK (NOT all_tenants OR internal AND tenant = '_system');
CREATE INDEX endpoints_internal ON outhook.endpoints (all_tenants) WHERE internal;

-- `match` stays as it is, for the publishes of 0.1.0 that are under way during this migration.
CREATE TYPE outhook.matched_endpoint AS (
    ordinal integer, outcome text, event bigint, endpoint bigint, due_at timestamptz, line text,
    internal boolean, all_tenants boolean, size integer, dedupe_key text
);

-- An internal event goes only to internal endpoints, and no confined key sees it.
ALTER TABLE outhook.events ADD internal boolean NOT NULL DEFAULT false;

-- `keys` becomes a view that only 0.1.0 reads. `endpoint` is the id of the one that a consumer's key is for.
-- 0.1.0 states no kind: a key of its making is a portal link if it expires.
ALTER TABLE outhook.keys RENAME TO api_keys;
ALTER TABLE outhook.api_keys
    ADD stated_kind text,
    ADD endpoint text COLLATE "C",
    ADD read_only boolean NOT NULL DEFAULT false,
    ADD return_url text,
    ADD on_behalf_of text,
    ADD last_used_at timestamptz,
    ADD theme text NOT NULL DEFAULT 'auto';

-- One row for each endpoint whose URL is `pull:`. `received_at` is its last `receive`, to the minute.
CREATE TABLE outhook.pull_endpoints (
    endpoint     bigint PRIMARY KEY REFERENCES outhook.endpoints ON DELETE CASCADE,
    status_since timestamptz NOT NULL DEFAULT now(),
    received_at  timestamptz
);

-- The deliveries that consumers hold. A receipt is `serial` and `secret`. `number` is the attempt's, and
-- `line` is the hash of an ordered delivery's ordering key.
CREATE TABLE outhook.leases (
    endpoint     bigint NOT NULL,
    serial       bigint GENERATED ALWAYS AS IDENTITY,
    event        bigint NOT NULL,
    started_at   timestamptz NOT NULL,
    expires_at   timestamptz NOT NULL,
    secret       uuid NOT NULL DEFAULT gen_random_uuid(),
    number       integer NOT NULL,
    attempt_base integer NOT NULL,
    version      integer NOT NULL,
    line         integer,
    PRIMARY KEY (endpoint, serial)
) WITH (autovacuum_vacuum_cost_delay = 1, vacuum_truncate = off);
CREATE INDEX leases_by_expiry ON outhook.leases (expires_at);

-- Where a node goes on reading a pull endpoint's due deliveries, and its leases.
CREATE TYPE outhook.pull_cursor AS (history bigint, from_due_at timestamptz, from_event bigint, from_lease bigint);
CREATE TYPE outhook.lease_ending AS (serial bigint, secret uuid, verdict text, retry_in double precision, error text);

-- A test on its way to a consumer, which may be at any node, for as long as its request waits.
CREATE TABLE outhook.pull_tests (
    endpoint   bigint NOT NULL,
    secret     uuid NOT NULL DEFAULT gen_random_uuid(),
    expires_at timestamptz NOT NULL,
    state      text NOT NULL DEFAULT 'waiting' CHECK (state IN ('waiting', 'received', 'answered')),
    sealed     bytea NOT NULL,
    error      text,
    PRIMARY KEY (endpoint, secret)
);

-- The catalogue. `schema` and `example` are JSON, kept as they were given. Every change makes a new `revision`.
CREATE TABLE outhook.event_types (
    name        text COLLATE "C" PRIMARY KEY,
    seq         bigint NOT NULL UNIQUE DEFAULT outhook.next_seq(),
    revision    uuid NOT NULL DEFAULT gen_random_uuid(),
    created_at  timestamptz NOT NULL DEFAULT now(),
    updated_at  timestamptz NOT NULL DEFAULT now(),
    deprecated  boolean NOT NULL,
    archived    boolean NOT NULL,
    internal    boolean NOT NULL,
    enforce     boolean NOT NULL,
    description text,
    schema      text,
    example     bytea,
    -- These three are for Svix's API.
    schema_version text,
    older_schemas  text,
    feature_flags  text[] NOT NULL,
    -- From keys that have a tenant.
    hidden      boolean NOT NULL GENERATED ALWAYS AS (internal OR archived OR cardinality(feature_flags) > 0) STORED,
    size        integer NOT NULL GENERATED ALWAYS AS (
        coalesce(octet_length(description), 0) + coalesce(octet_length(schema), 0) + coalesce(octet_length(example), 0)
        + coalesce(octet_length(older_schemas), 0)
    ) STORED
);
CREATE INDEX event_types_with_rules ON outhook.event_types (name) WHERE internal OR enforce;

CREATE TYPE outhook.event_type_write AS (
    name text, seen uuid, description text, schema text, example bytea,
    deprecated boolean, archived boolean, internal boolean, enforce boolean,
    schema_version text, older_schemas text, feature_flags text[]
);

-- The filter itself is in `settings`. This is the name by which a node's verdict on it is asked for.
ALTER TABLE outhook.endpoints ADD filter_digest text;

-- A backfill has dealt with the events up to `after_seq`. `round` has those that it queued last.
CREATE TABLE outhook.backfills (
    id          uuid PRIMARY KEY,
    tenant      text COLLATE "C" NOT NULL REFERENCES outhook.tenants ON DELETE CASCADE,
    endpoint    bigint NOT NULL,
    since       timestamptz NOT NULL,
    until       timestamptz NOT NULL,
    total       bigint NOT NULL,
    queued      bigint NOT NULL DEFAULT 0,
    after_seq   bigint NOT NULL DEFAULT 0,
    round       bigint[] NOT NULL DEFAULT '{}',
    round_at    timestamptz NOT NULL DEFAULT now(),
    created_at  timestamptz NOT NULL DEFAULT now(),
    finished_at timestamptz
);
CREATE INDEX backfills_by_tenant ON outhook.backfills (tenant);
CREATE INDEX backfills_by_endpoint ON outhook.backfills (endpoint, created_at);

-- `svix_id` and `uid` are a tenant's or an endpoint's names in Svix's API. `metadata` is JSON.
ALTER TABLE outhook.tenants
    ADD metadata text,
    ADD svix_id text COLLATE "C",
    ADD uid text COLLATE "C",
    ADD throttle_rate integer,
    ADD updated_at timestamptz;
CREATE UNIQUE INDEX tenants_by_svix_id ON outhook.tenants (svix_id) WHERE svix_id IS NOT NULL;
CREATE UNIQUE INDEX tenants_by_uid ON outhook.tenants (uid) WHERE uid IS NOT NULL;
ALTER TABLE outhook.endpoints ADD uid text COLLATE "C";
CREATE UNIQUE INDEX endpoints_by_uid ON outhook.endpoints (tenant, uid) WHERE uid IS NOT NULL AND status <> 'deleted';

-- The encrypted first answer to a request with an Idempotency-Key. Without one, the request is under way.
CREATE TABLE outhook.answers (
    request    bytea PRIMARY KEY,
    expires_at timestamptz NOT NULL,
    tenant     text COLLATE "C" REFERENCES outhook.tenants ON DELETE CASCADE,
    sealed     bytea
);
CREATE INDEX answers_by_tenant ON outhook.answers (tenant);
CREATE INDEX answers_by_expiry ON outhook.answers (expires_at);

-- What `outhook import` has copied, by the digest of its name, with what it could not carry over.
-- `changed_at` is the time of its last change there, by the clock there.
CREATE TABLE outhook.imports (
    digest     bytea PRIMARY KEY,
    changed_at timestamptz NOT NULL,
    notes      text[] NOT NULL
);

-- The operator's pause and suspensions; see holds.sql. `released_at` is when the last one ended.
CREATE TABLE outhook.sending (
    singleton   boolean PRIMARY KEY DEFAULT true CHECK (singleton),
    paused      boolean NOT NULL DEFAULT false,
    reason      text,
    paused_at   timestamptz,
    released_at timestamptz
);
ALTER TABLE outhook.tenants ADD suspended boolean NOT NULL DEFAULT false, ADD released_at timestamptz;
ALTER TABLE outhook.endpoints ADD suspended boolean NOT NULL DEFAULT false, ADD released_at timestamptz;
CREATE INDEX tenants_suspended ON outhook.tenants (id) WHERE suspended;

ALTER TABLE outhook.tenants ADD publish_rate_limit double precision;
CREATE INDEX tenants_with_publish_rate ON outhook.tenants (id) WHERE publish_rate_limit IS NOT NULL;

-- A bulk with a `rate_limit` has used up its allowance until `paced_until`.
ALTER TABLE outhook.bulks
    ADD by_operator boolean NOT NULL DEFAULT false,
    ADD rate_limit double precision,
    ADD paced_until timestamptz;

-- An erasure of a tenant's events by their subject or correlation id, which it forgets when it is done.
-- It takes those that are numbered between `after_seq` and `before_seq`.
CREATE TABLE outhook.event_erasures (
    id             uuid PRIMARY KEY,
    tenant         text COLLATE "C" NOT NULL REFERENCES outhook.tenants ON DELETE CASCADE,
    subject        text COLLATE "C",
    correlation_id text COLLATE "C",
    after_seq      bigint NOT NULL DEFAULT 0,
    before_seq     bigint NOT NULL,
    total          bigint NOT NULL,
    erased         bigint NOT NULL DEFAULT 0,
    finished_at    timestamptz
);
CREATE INDEX event_erasures_by_tenant ON outhook.event_erasures (tenant);
CREATE INDEX event_erasures_unfinished ON outhook.event_erasures (tenant, erased) WHERE finished_at IS NULL;

-- No delivery of this line stands before this position; see outhook.line_up(). Any row may be deleted at any time.
CREATE TABLE outhook.line_starts (
    endpoint   bigint NOT NULL,
    position   bigint NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now(),
    -- Of the ordering key, which may be personal.
    digest     bytea NOT NULL,
    PRIMARY KEY (endpoint, digest, position)
) WITH (vacuum_truncate = off);

-- The rest is generated from sql/ by sql/generate.py.

CREATE OR REPLACE VIEW outhook.holds AS
    SELECT e.key AS endpoint,
           CASE WHEN e.suspended OR t.suspended THEN 'suspended' WHEN s.paused THEN 'sending_paused' END AS hold,
           CASE WHEN e.suspended OR t.suspended OR s.paused THEN 'infinity'
                ELSE greatest(e.released_at, t.released_at, s.released_at, '-infinity') END AS held_until
    FROM outhook.endpoints e
    LEFT JOIN LATERAL (SELECT * FROM outhook.tenants WHERE id = e.tenant OFFSET 0) t ON true
    LEFT JOIN outhook.sending s ON true;

CREATE OR REPLACE FUNCTION outhook.note_release() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    NEW.released_at := now();
    RETURN NEW;
END $$;

CREATE OR REPLACE TRIGGER released BEFORE UPDATE OF suspended ON outhook.tenants
FOR EACH ROW WHEN (OLD.suspended AND NOT NEW.suspended) EXECUTE FUNCTION outhook.note_release();

CREATE OR REPLACE TRIGGER released BEFORE UPDATE OF suspended ON outhook.endpoints
FOR EACH ROW WHEN (OLD.suspended AND NOT NEW.suspended) EXECUTE FUNCTION outhook.note_release();

CREATE OR REPLACE TRIGGER released BEFORE UPDATE OF paused ON outhook.sending
FOR EACH ROW WHEN (OLD.paused AND NOT NEW.paused) EXECUTE FUNCTION outhook.note_release();

CREATE OR REPLACE FUNCTION outhook.set_sending(pause boolean, why text, entry outhook.audit_entry) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
    woken bigint[];
BEGIN
    INSERT INTO outhook.sending DEFAULT VALUES ON CONFLICT DO NOTHING;
    UPDATE outhook.sending
    SET paused = pause, reason = why, paused_at = CASE WHEN pause THEN coalesce(paused_at, now()) END
    WHERE paused <> pause OR why IS DISTINCT FROM reason AND why IS NOT NULL;
    IF NOT FOUND THEN
        RETURN '{}';
    END IF;
    woken := 0::bigint || ARRAY(SELECT endpoint FROM outhook.sweep() WHERE NOT pause);
    INSERT INTO outhook.wakeups (endpoints) VALUES (woken);
    PERFORM outhook.audit(entry);
    RETURN woken;
END $$;

CREATE OR REPLACE FUNCTION outhook.alert_on_endpoint(type text, lane bigint, facts jsonb, at_most_every interval)
RETURNS void LANGUAGE sql AS $$
    SELECT outhook.raise_alert(
        type, 'endpoint/' || e.key,
        (left((jsonb_build_object('tenant', e.tenant, 'endpoint_id', e.id, 'url', e.url) || facts)::text, -1)
         || coalesce(', "tenant_metadata": ' || (SELECT metadata FROM outhook.tenants WHERE id = e.tenant), '') || '}')::json,
        at_most_every)
    FROM outhook.endpoints e WHERE e.key = lane AND e.status <> 'deleted'
$$;

CREATE OR REPLACE VIEW outhook.newly_failing AS
    SELECT endpoint FROM outhook.endpoint_health h
    WHERE NOT alerted AND NOT quiet AND failing_since IS NOT NULL
      AND greatest(failing_since, resumed_at) <= now() - interval '10 minutes'
      AND (SELECT held_until FROM outhook.holds o WHERE o.endpoint = h.endpoint) <= now() - interval '10 minutes'
      AND (SELECT status FROM outhook.endpoints WHERE key = endpoint) = 'active';

CREATE OR REPLACE VIEW outhook.hopeless AS
    SELECT endpoint, quiet FROM outhook.endpoint_health h
    WHERE failing_since IS NOT NULL AND last_failure_at - greatest(failing_since, resumed_at) >= interval '5 days'
      AND (SELECT held_until FROM outhook.holds o WHERE o.endpoint = h.endpoint) <= last_failure_at - interval '5 days'
      AND (SELECT status FROM outhook.endpoints WHERE key = endpoint) = 'active';

CREATE OR REPLACE FUNCTION outhook.tenants_by_aliases(aliases text[]) RETURNS text[]
LANGUAGE plpgsql STABLE SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET jit = off
AS $$
BEGIN
    RETURN ARRAY(
        SELECT coalesce(
            (SELECT id FROM outhook.tenants WHERE uid = alias),
            (SELECT id FROM outhook.tenants WHERE svix_id = alias),
            (SELECT id FROM outhook.tenants WHERE id = alias AND svix_id IS NULL AND id <> '_system')
        )
        FROM unnest(aliases) WITH ORDINALITY names (alias, place) ORDER BY place
    );
END $$;

CREATE OR REPLACE FUNCTION outhook.is_internal_action(action text, of_tenant text, target text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    CASE split_part(action, '.', 1)
    WHEN 'tenant', 'key', 'portal_link', 'event', 'erasure' THEN
        RETURN false;
    WHEN 'endpoint' THEN
        -- Live and deleted endpoints have an index each. Of those that have had this id, the newest is meant.
        RETURN coalesce(
            (SELECT internal FROM outhook.endpoints WHERE tenant = of_tenant AND id = target AND status <> 'deleted'),
            (SELECT internal FROM outhook.endpoints WHERE tenant = of_tenant AND id = target AND status = 'deleted'
             ORDER BY updated_at DESC LIMIT 1),
            true);
    WHEN 'delivery', 'response' THEN
        -- A delivery's id ends with its endpoint's key.
        RETURN NOT EXISTS (
            SELECT FROM outhook.endpoints
            WHERE key = ('x' || lpad(split_part(target, '_', 3), 16, '0'))::bit(64)::bigint AND NOT internal);
    ELSE
        RETURN true;
    END CASE;
END $$;

CREATE OR REPLACE FUNCTION outhook.audit(entry outhook.audit_entry, as_action text DEFAULT NULL, of_tenant text DEFAULT NULL)
RETURNS bigint LANGUAGE sql AS $$
    INSERT INTO outhook.audit_log (
        actor_kind, key_id, actor_name, by_operator, action, tenant, target, changes, on_behalf_of, internal
    )
    SELECT entry.actor_kind, entry.key_id, entry.actor_name, entry.by_operator, action, tenant, entry.target, entry.changes,
           (SELECT on_behalf_of FROM outhook.api_keys WHERE id = entry.key_id),
           entry.by_operator AND outhook.is_internal_action(action, tenant, entry.target)
    FROM coalesce(as_action, entry.action) action, coalesce(of_tenant, entry.tenant) tenant
    RETURNING seq
$$;

CREATE OR REPLACE FUNCTION outhook.events_to_backfill(
    endpoint_key bigint, after_seq bigint, since timestamptz, until timestamptz, most integer
) RETURNS TABLE (seq bigint, is_wanted boolean)
LANGUAGE plpgsql STABLE SET enable_seqscan = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off
AS $$
#variable_conflict use_column
DECLARE
    target     outhook.endpoints;
    before_seq bigint := outhook.first_seq_at(until + interval '1 second');
BEGIN
    SELECT * INTO target FROM outhook.endpoints WHERE key = endpoint_key AND status <> 'deleted';
    after_seq := greatest(after_seq, outhook.first_seq_at(since) - 1, (SELECT frontier FROM outhook.prune_progress));
    RETURN QUERY
    SELECT e.seq,
           e.created_at >= since AND e.created_at < until AND (target.internal OR NOT e.internal)
           AND outhook.subscribes(target.type_patterns, target.channels, e.type, e.channels) IS TRUE
           AND NOT EXISTS (SELECT FROM outhook.deliveries d WHERE d.event = e.seq AND d.endpoint = target.key OFFSET 0)
           AND NOT EXISTS (SELECT FROM outhook.erasures x WHERE x.tenant = e.tenant AND e.seq < x.before_seq)
    FROM (
        -- Only `events_by_tenant` has this order.
        (SELECT seq, tenant, type, channels, internal, created_at FROM outhook.events
         WHERE NOT target.all_tenants
           AND (tenant, seq) > (target.tenant, after_seq) AND (tenant, seq) < (target.tenant, before_seq)
         ORDER BY tenant, seq LIMIT most)
        UNION ALL
        (SELECT seq, tenant, type, channels, internal, created_at FROM outhook.events
         WHERE target.all_tenants AND seq > after_seq AND seq < before_seq
         ORDER BY seq LIMIT most)
    ) e;
END $$;

CREATE OR REPLACE FUNCTION outhook.queue_past_events(endpoint_key bigint, endpoint_version integer, seqs bigint[])
RETURNS integer LANGUAGE plpgsql SET enable_seqscan = off SET jit = off
AS $$
DECLARE
    target outhook.endpoints;
    made   integer;
BEGIN
    -- Neither pruning nor an erasure may take an event away meanwhile.
    PERFORM pg_advisory_xact_lock_shared(x'6f686b30'::integer, 2);
    PERFORM pg_advisory_xact_lock_shared(x'6f686b34'::integer, bucket)
    FROM (SELECT DISTINCT hashtext(tenant) & 255 FROM outhook.events WHERE seq = ANY (seqs) ORDER BY 1) b (bucket);
    PERFORM outhook.lock_endpoints(ARRAY[endpoint_key]);
    SELECT * INTO target FROM outhook.endpoints WHERE key = endpoint_key AND status <> 'deleted';
    IF NOT FOUND THEN
        RETURN 0;
    ELSIF target.version <> endpoint_version THEN
        RETURN NULL;
    END IF;

    -- They get no dedupe key, with which they would make the endpoint skip new events.
    WITH missing AS (
        SELECT e.seq, octet_length(e.payload) AS size, greatest(now(), e.deliver_at) AS due_at,
               concat(CASE WHEN target.all_tenants THEN e.tenant || '/' END, e.ordering_key) AS line
        FROM outhook.events e
        WHERE e.seq = ANY (seqs)
          AND NOT EXISTS (SELECT FROM outhook.deliveries d WHERE d.event = e.seq AND d.endpoint = target.key OFFSET 0)
          AND NOT EXISTS (SELECT FROM outhook.erasures x WHERE x.tenant = e.tenant AND e.seq < x.before_seq)
    ), lined_up AS (
        INSERT INTO outhook.lines (endpoint, event, ordering_key)
        SELECT target.key, seq, line FROM missing WHERE target.ordered ORDER BY seq
    )
    INSERT INTO outhook.queue (event, endpoint, due_at, size, in_line)
    SELECT seq, target.key, CASE WHEN NOT target.ordered THEN due_at END, size, target.ordered FROM missing;
    GET DIAGNOSTICS made = ROW_COUNT;

    PERFORM outhook.advance(target.key, ordering_key, 0)
    FROM (SELECT DISTINCT ordering_key FROM outhook.lines WHERE endpoint = target.key AND event = ANY (seqs)) l;
    INSERT INTO outhook.wakeups (endpoints) SELECT ARRAY[target.key] WHERE made > 0;
    RETURN made;
END $$;

CREATE OR REPLACE FUNCTION outhook.advance_backfill(
    backfill_id uuid, endpoint_version integer, to_seq bigint, seqs bigint[], remaining bigint
) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    made integer := outhook.queue_past_events((SELECT endpoint FROM outhook.backfills WHERE id = backfill_id), endpoint_version, seqs);
BEGIN
    UPDATE outhook.backfills
    SET after_seq = greatest(after_seq, to_seq), round = seqs, round_at = now(), queued = queued + made,
        total = coalesce(queued + made + remaining, greatest(total, queued + made)),
        finished_at = CASE WHEN remaining = 0 THEN now() END
    WHERE id = backfill_id AND made IS NOT NULL AND finished_at IS NULL;
    RETURN FOUND;
END $$;

CREATE OR REPLACE FUNCTION outhook.save_event_types(
    batch outhook.event_type_write[], entries outhook.audit_entry[], max_types integer, max_bytes bigint
) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    -- Writers take turns. Readers, publishers among them, do not wait for this lock.
    LOCK TABLE outhook.event_types IN SHARE ROW EXCLUSIVE MODE;
    IF EXISTS (
        SELECT FROM unnest(batch) b LEFT JOIN outhook.event_types t ON t.name = b.name
        WHERE t.revision IS DISTINCT FROM b.seen
    ) THEN
        RETURN false;
    END IF;

    INSERT INTO outhook.event_types (
        name, description, schema, example, deprecated, archived, internal, enforce, schema_version, older_schemas, feature_flags
    )
    SELECT name, description, schema, example, deprecated, archived, internal, enforce, schema_version, older_schemas, feature_flags
    FROM unnest(batch)
    ON CONFLICT (name) DO UPDATE
    SET description = excluded.description, schema = excluded.schema, example = excluded.example,
        deprecated = excluded.deprecated, archived = excluded.archived, internal = excluded.internal,
        enforce = excluded.enforce, schema_version = excluded.schema_version, older_schemas = excluded.older_schemas,
        feature_flags = excluded.feature_flags, revision = excluded.revision, updated_at = excluded.updated_at;

    IF (SELECT count(*) > max_types OR sum(size) > max_bytes FROM outhook.event_types) THEN
        RAISE SQLSTATE 'OH413' USING MESSAGE = 'the catalogue is full';
    END IF;
    PERFORM outhook.audit(entry) FROM unnest(entries) entry;
    RETURN true;
END $$;

CREATE OR REPLACE FUNCTION outhook.history() RETURNS bigint LANGUAGE sql STABLE AS $$
    SELECT hashtextextended(
        extract(epoch FROM pg_postmaster_start_time())::text || pg_relation_filepath('outhook.endpoints'), 0)
$$;

CREATE OR REPLACE FUNCTION outhook.expect_history(expected bigint) RETURNS void LANGUAGE plpgsql STABLE AS $$
BEGIN
    IF outhook.history() <> expected THEN
        RAISE SQLSTATE 'OH410' USING MESSAGE = 'the database is no longer the one that this node joined';
    END IF;
END $$;

CREATE OR REPLACE FUNCTION outhook.end_stalled_sessions(lease interval) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    stalled integer[] := ARRAY(
        SELECT pid FROM pg_stat_get_activity(NULL)
        WHERE wait_event_type = 'Client' AND xact_start < now() - lease AND pg_has_role(usesysid, 'USAGE')
    );
BEGIN
    IF stalled <> '{}' THEN
        PERFORM pg_terminate_backend(pid) FROM (
            SELECT DISTINCT pid FROM pg_locks
            WHERE pid = ANY (stalled) AND locktype = 'advisory' AND objsubid = 2
              AND classid BETWEEN x'6f686b31'::integer AND x'6f686b34'::integer
              AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
        ) holders;
    END IF;
EXCEPTION WHEN insufficient_privilege THEN
    -- Losing this node's lease as well would help nobody.
    RAISE WARNING 'outhook may not end a stalled session that holds its locks: %', SQLERRM;
END $$;

CREATE OR REPLACE FUNCTION outhook.heartbeat(me uuid, lease interval, wants_work boolean, known_slots integer)
RETURNS TABLE (nodes integer, share integer, slots integer[])
LANGUAGE plpgsql AS $$
DECLARE
    held integer;
BEGIN
    UPDATE outhook.nodes SET expires_at = now() + lease, working = wants_work WHERE id = me;
    IF NOT FOUND THEN
        RETURN;
    END IF;

    PERFORM outhook.end_stalled_sessions(lease);
    -- A node that is recording results holds a lock on its row, so it is expelled only after.
    DELETE FROM outhook.nodes WHERE id IN (
        SELECT id FROM outhook.nodes WHERE expires_at < now() FOR UPDATE SKIP LOCKED
    );

    SELECT count(*),
           CASE WHEN wants_work THEN ceil(1024.0 / count(*) FILTER (WHERE working)) ELSE 0 END
    INTO nodes, share
    FROM outhook.nodes;

    SELECT count(*) INTO held FROM outhook.slots s WHERE s.node = me;
    IF held < share THEN
        -- An application's test suite may have emptied every table.
        INSERT INTO outhook.slots (slot)
        SELECT generate_series(0, 1023) WHERE (SELECT count(*) FROM outhook.slots) < 1024
        ON CONFLICT DO NOTHING;
        UPDATE outhook.slots s SET node = me WHERE s.slot IN (
            SELECT f.slot FROM outhook.slots f WHERE f.node IS NULL
            ORDER BY random() LIMIT share - held FOR UPDATE SKIP LOCKED
        );
    END IF;
    IF held < share OR held <> known_slots THEN
        slots := ARRAY(SELECT s.slot FROM outhook.slots s WHERE s.node = me);
    END IF;
    RETURN NEXT;
END $$;

CREATE OR REPLACE VIEW outhook.current_endpoints AS
    SELECT e.key, e.tenant, e.id, e.status, e.disabled_reason, e.untidy, e.version, e.created_at,
           e.updated_at, e.url, e.settings, e.sealed,
           h.failing_since, h.last_error, coalesce(h.circuit, 'closed') AS circuit, e.internal, e.all_tenants,
           e.suspended, (SELECT hold FROM outhook.holds WHERE endpoint = e.key)
    FROM outhook.endpoints e
    LEFT JOIN outhook.endpoint_health h ON h.endpoint = e.key
    WHERE e.status <> 'deleted';

CREATE OR REPLACE FUNCTION outhook.reserve_endpoint(tenant text, id text, internal boolean, max_endpoints bigint)
RETURNS text LANGUAGE plpgsql AS $$
#variable_conflict use_column
BEGIN
    INSERT INTO outhook.tenants AS t (id) VALUES ($1) ON CONFLICT (id) DO UPDATE SET id = t.id WHERE false;
    IF EXISTS (SELECT FROM outhook.endpoints WHERE tenant = $1 AND id = $2 AND status <> 'deleted') THEN
        RETURN 'exists';
    ELSIF (SELECT count(*) FROM outhook.endpoints WHERE tenant = $1 AND status <> 'deleted' AND internal = $3) >= $4 THEN
        RETURN 'tenant_full';
    END IF;
    RETURN 'created';
END $$;

CREATE OR REPLACE FUNCTION outhook.disable_endpoint(lane bigint, reason text, quiet boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    disabled outhook.endpoints;
BEGIN
    UPDATE outhook.endpoints
    SET status = 'disabled', disabled_reason = reason, untidy = true, version = version + 1, updated_at = now()
    WHERE key = lane AND status IN ('active', 'paused')
    RETURNING * INTO disabled;
    IF NOT FOUND THEN
        RETURN;
    END IF;
    PERFORM outhook.audit(ROW('system', NULL, NULL, true, 'endpoint.disabled', disabled.tenant, disabled.id,
                              json_build_object('disabled_reason', json_build_object('to', reason))::text));
    IF NOT quiet THEN
        PERFORM outhook.alert_on_endpoint('outhook.endpoint.disabled', lane, jsonb_build_object('reason', reason), '0');
    END IF;
END $$;

CREATE OR REPLACE FUNCTION outhook.tidy(lane bigint) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off
AS $$
DECLARE
    target outhook.endpoints;
    events bigint[];
BEGIN
    PERFORM outhook.lock_endpoints(ARRAY[lane]);
    SELECT * INTO target FROM outhook.endpoints WHERE key = lane FOR NO KEY UPDATE;

    IF target.status = 'disabled' THEN
        -- A leased delivery may yet be acknowledged. If it is not, the end of its lease brings it back here.
        events := ARRAY(
            SELECT event FROM outhook.queue
            WHERE endpoint = lane AND event NOT IN (SELECT event FROM outhook.leases WHERE endpoint = lane) LIMIT 1000
        );
        PERFORM outhook.settle(lane, events, 'parked', 'endpoint_disabled');
    ELSIF target.status = 'deleted' OR target.key IS NULL THEN
        events := ARRAY(
            SELECT event FROM outhook.queue WHERE endpoint = lane
            UNION ALL
            SELECT event FROM outhook.settled WHERE endpoint = lane AND state = 'parked'
            LIMIT 1000
        );
        DELETE FROM outhook.lines WHERE endpoint = lane AND event = ANY (events);
        PERFORM outhook.discard(lane, events) WHERE events <> '{}';
    END IF;

    IF coalesce(events, '{}') = '{}' AND NOT target.ordered THEN
        events := ARRAY(SELECT event FROM outhook.lines WHERE endpoint = lane ORDER BY event LIMIT 1000);
        -- Those behind move up, because the endpoint may be ordered again before the next batch.
        PERFORM outhook.leave_lines(lane, events);
        UPDATE outhook.queue q
        SET in_line = false,
            due_at = coalesce(due_at, greatest(now(), (SELECT deliver_at FROM outhook.events WHERE seq = q.event)))
        WHERE endpoint = lane AND event = ANY (events);
    END IF;

    IF events <> '{}' THEN
        RETURN true;
    END IF;
    UPDATE outhook.endpoints SET untidy = false WHERE key = lane AND untidy;
    RETURN false;
END $$;

CREATE OR REPLACE FUNCTION outhook.note_resumption() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    UPDATE outhook.endpoint_health SET resumed_at = now() WHERE endpoint = NEW.key;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER resumed AFTER UPDATE OF status ON outhook.endpoints
FOR EACH ROW WHEN (OLD.status = 'paused' AND NEW.status = 'active') EXECUTE FUNCTION outhook.note_resumption();

CREATE OR REPLACE FUNCTION outhook.lock_tenant(tenant text) RETURNS void LANGUAGE sql AS $$
    SELECT pg_advisory_xact_lock(x'6f686b34'::integer, hashtext(tenant) & 255)
$$;

CREATE OR REPLACE FUNCTION outhook.withdraw_alerts(endpoints bigint[], mention text) RETURNS bigint[]
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off
AS $$
DECLARE
    subjects text[] := ARRAY(SELECT 'endpoint/' || key FROM unnest(endpoints) key);
BEGIN
    DELETE FROM outhook.alerts WHERE subject = ANY (subjects) AND strpos(payload::text, mention) > 0;
    RETURN ARRAY(
        SELECT seq FROM (SELECT * FROM outhook.events WHERE subject = ANY (subjects) OFFSET 0) e
        WHERE tenant = '_system' AND starts_with(type, 'outhook.') AND position(convert_to(mention, 'UTF8') IN payload) > 0
        LIMIT 500
    );
END $$;

CREATE OR REPLACE FUNCTION outhook.is_copy(r outhook.rejections, event_id text, payload text) RETURNS boolean
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
    cell text;
    -- By the recipes for an event's id: from outhook's own table, from a UUID, and from any other row id.
    has_its_id boolean := CASE
        WHEN r.content ~ '^{"seq":"\d+","xid":' THEN strpos(r.content, '"id":"' || event_id || '"') > 0
        WHEN r.row_id ~* '^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$' THEN r.row_id = event_id
        ELSE event_id IN (r.source || ':' || r.row_id, r.source || ':' || encode(sha256(convert_to(r.row_id, 'UTF8')), 'hex'))
    END IS TRUE;
BEGIN
    IF NOT has_its_id OR NOT starts_with(r.reason, 'id: the tenant has an event with this id') THEN
        RETURN has_its_id;
    END IF;
    FOR cell IN SELECT value FROM json_each_text(r.content::json) WHERE key NOT IN ('seq', 'xid', 'id') LOOP
        BEGIN
            IF cell = payload OR (payload ~ '^[[{]' AND strpos(cell, payload) > 0) OR cell::jsonb = payload::jsonb THEN
                RETURN true;
            END IF;
        EXCEPTION WHEN data_exception THEN NULL;
        END;
    END LOOP;
    RETURN false;
END $$;

CREATE OR REPLACE FUNCTION outhook.erase_event(of_tenant text, event_seq bigint, event_digest bytea) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
    doomed record;
BEGIN
    PERFORM outhook.lock_tenant(of_tenant);
    SELECT id, created_at, convert_from(payload, 'UTF8') AS payload INTO doomed FROM outhook.events WHERE seq = event_seq AND tenant = of_tenant;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    INSERT INTO outhook.erased_events (digest, tenant, created_at) VALUES (event_digest, of_tenant, doomed.created_at)
    ON CONFLICT (digest) DO UPDATE SET erased_at = now();

    DELETE FROM outhook.rejections r
    WHERE (r.tenant = of_tenant OR r.tenant IS NULL) AND outhook.is_copy(r, doomed.id, doomed.payload);

    RETURN outhook.erase_events(event_seq || outhook.withdraw_alerts(
        ARRAY(SELECT endpoint FROM outhook.deliveries WHERE event = event_seq), '"dlv_' || to_hex(event_seq) || '_'));
END $$;

CREATE OR REPLACE FUNCTION outhook.delete_tenant(doomed text) RETURNS bigint[] LANGUAGE plpgsql AS $$
DECLARE
    had_outbox_rows boolean;
BEGIN
    PERFORM outhook.lock_tenant(doomed);
    DELETE FROM outhook.outbox WHERE tenant = doomed;
    had_outbox_rows := FOUND;
    DELETE FROM outhook.tenants WHERE id = doomed;
    IF NOT FOUND THEN
        -- A row that waits or was rejected does not bring its tenant into being, but it is that tenant's data.
        DELETE FROM outhook.rejections WHERE tenant = doomed;
        RETURN CASE WHEN FOUND OR had_outbox_rows THEN '{}'::bigint[] END;
    END IF;
    DELETE FROM outhook.erased_events WHERE tenant = doomed;
    DELETE FROM outhook.audit_log WHERE tenant = doomed AND action <> 'tenant.erased';
    -- By the clock, since events may have been stored while this waited for the lock.
    INSERT INTO outhook.erasures
    VALUES (doomed, outhook.first_seq_at(clock_timestamp()) | (nextval('outhook.counter') & 4294967295))
    ON CONFLICT (tenant) DO UPDATE SET before_seq = excluded.before_seq;
    RETURN ARRAY(SELECT outhook.delete_endpoint(key) FROM outhook.endpoints WHERE tenant = doomed AND status <> 'deleted');
END $$;

CREATE OR REPLACE FUNCTION outhook.erase_step(doomed text) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
    erasure outhook.erasures;
    seqs    bigint[];
BEGIN
    SELECT * INTO erasure FROM outhook.erasures WHERE tenant = doomed FOR UPDATE;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    seqs := ARRAY(
        SELECT seq FROM (
            SELECT seq, sum((SELECT count(*) FROM outhook.deliveries WHERE event = seq))
                        OVER (ORDER BY seq ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS deliveries_before
            FROM (SELECT seq FROM outhook.events WHERE tenant = doomed AND seq < erasure.before_seq ORDER BY seq LIMIT 500) next
        ) sized
        WHERE coalesce(deliveries_before, 0) < 10000
    );
    IF seqs = '{}' THEN
        seqs := outhook.withdraw_alerts(ARRAY(SELECT key FROM outhook.endpoints WHERE tenant = doomed AND status = 'deleted'), '')
            || outhook.withdraw_alerts(ARRAY(SELECT key FROM outhook.endpoints WHERE internal AND all_tenants),
                                       format('"event_tenant": "%s"', doomed));
    END IF;
    IF seqs <> '{}' THEN
        PERFORM outhook.erase_events(seqs);
        RETURN true;
    END IF;
    DELETE FROM outhook.endpoints e
    WHERE tenant = doomed AND status = 'deleted' AND NOT EXISTS (SELECT FROM outhook.deliveries WHERE endpoint = e.key);
    DELETE FROM outhook.erasures WHERE tenant = doomed;
    RETURN false;
END $$;

CREATE OR REPLACE FUNCTION outhook.events_to_erase(erasure outhook.event_erasures, most integer) RETURNS SETOF bigint
LANGUAGE sql STABLE SET enable_seqscan = off SET enable_sort = off SET jit = off
AS $$
    (SELECT seq FROM outhook.events
     WHERE (subject, seq) > (erasure.subject, erasure.after_seq) AND (subject, seq) < (erasure.subject, erasure.before_seq)
       AND subject IS NOT NULL AND erasure.subject IS NOT NULL AND tenant = erasure.tenant
     ORDER BY subject, seq LIMIT most)
    UNION ALL
    (SELECT seq FROM outhook.events
     WHERE (correlation_id, seq) > (erasure.correlation_id, erasure.after_seq)
       AND (correlation_id, seq) < (erasure.correlation_id, erasure.before_seq)
       AND correlation_id IS NOT NULL AND erasure.correlation_id IS NOT NULL AND tenant = erasure.tenant
     ORDER BY correlation_id, seq LIMIT most)
$$;

CREATE OR REPLACE FUNCTION outhook.start_event_erasure(
    erasure_id uuid, of_tenant text, by_subject text, by_correlation_id text, entry outhook.audit_entry
) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    had_rows boolean;
BEGIN
    DELETE FROM outhook.outbox WHERE tenant = of_tenant AND (subject = by_subject OR correlation_id = by_correlation_id);
    had_rows := FOUND;
    DELETE FROM outhook.rejections
    WHERE tenant = of_tenant
      AND strpos(content, coalesce('"subject":' || to_json(by_subject), '"correlation_id":' || to_json(by_correlation_id))) > 0;
    IF had_rows OR FOUND THEN
        INSERT INTO outhook.tenants (id) VALUES (of_tenant) ON CONFLICT DO NOTHING;
    END IF;

    INSERT INTO outhook.event_erasures (id, tenant, subject, correlation_id, before_seq, total)
    SELECT erasure_id, id, by_subject, by_correlation_id, outhook.next_seq(), 0 FROM outhook.tenants WHERE id = of_tenant;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    UPDATE outhook.event_erasures x SET total = (SELECT count(*) FROM outhook.events_to_erase(x, NULL)) WHERE id = erasure_id;
    PERFORM outhook.audit(entry);
    RETURN true;
END $$;

CREATE OR REPLACE FUNCTION outhook.advance_event_erasure(erasure_id uuid, seqs bigint[], digests bytea[]) RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
    of_tenant text := (SELECT tenant FROM outhook.event_erasures WHERE id = erasure_id);
    endpoints bigint[];
    gone      bigint;
BEGIN
    PERFORM outhook.lock_tenant(of_tenant);
    endpoints := ARRAY(SELECT DISTINCT endpoint FROM outhook.deliveries WHERE event = ANY (seqs));
    PERFORM outhook.lock_endpoints(endpoints);
    SELECT count(outhook.erase_event(of_tenant, seq, digest)) INTO gone FROM unnest(seqs, digests) doomed (seq, digest);

    UPDATE outhook.event_erasures SET erased = erased + gone, after_seq = greatest(after_seq, seqs[cardinality(seqs)])
    WHERE id = erasure_id;
    UPDATE outhook.event_erasures x SET subject = NULL, correlation_id = NULL, total = erased, finished_at = now()
    WHERE id = erasure_id AND finished_at IS NULL AND NOT EXISTS (SELECT FROM outhook.events_to_erase(x, 1));
    RETURN endpoints;
END $$;

CREATE OR REPLACE FUNCTION outhook.is_pending(key text, lane bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN (
        SELECT lane IS NULL OR endpoint = lane FROM outhook.queue
        WHERE (dedupe_key, endpoint) >= (key, coalesce(lane, 0)) AND dedupe_key <= key
        ORDER BY dedupe_key, endpoint LIMIT 1
    ) IS TRUE;
END $$;

CREATE OR REPLACE FUNCTION outhook.deduplicate(matches outhook.matched_endpoint[], scopes text[])
RETURNS outhook.matched_endpoint[] LANGUAGE plpgsql AS $$
BEGIN
    WITH keyed AS (
        SELECT *, (scopes[ordinal] = 'global' AND (
                      ordinal > min(ordinal) FILTER (WHERE outcome <> 'parked') OVER (PARTITION BY dedupe_key)
                      OR outhook.is_pending(dedupe_key, NULL))) IS TRUE AS skips_all
        FROM unnest(matches) WHERE dedupe_key IS NOT NULL
    ), judged AS (
        SELECT *, skips_all OR scopes[ordinal] = 'tenant' AND (
                      ordinal > min(ordinal) FILTER (WHERE outcome <> 'parked' AND NOT skips_all) OVER at_endpoint
                      OR outhook.is_pending(dedupe_key, endpoint)) AS is_skipped
        FROM keyed WINDOW at_endpoint AS (PARTITION BY dedupe_key, endpoint)
    ), noted AS (
        UPDATE outhook.events SET deduplicated = true WHERE seq = ANY (ARRAY(SELECT event FROM judged WHERE is_skipped))
    )
    SELECT ARRAY(
        SELECT m FROM unnest(matches) m WHERE m.dedupe_key IS NULL
        UNION ALL
        SELECT (ordinal, CASE WHEN is_skipped THEN 'skipped' ELSE outcome END, event, endpoint, due_at,
                line, internal, all_tenants, size, dedupe_key)::outhook.matched_endpoint
        FROM judged
    ) INTO matches;
    RETURN matches;
END $$;

CREATE OR REPLACE FUNCTION outhook.is_about_internal(subject text) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (SELECT FROM outhook.endpoints WHERE internal AND 'endpoint/' || key = subject);
END $$;

CREATE OR REPLACE FUNCTION outhook.subscribes(type_patterns text[], channels text[], event_type text, event_channels text[])
RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN (type_patterns IS NULL OR event_type LIKE ANY (type_patterns)) AND (channels IS NULL OR channels && event_channels);

CREATE OR REPLACE FUNCTION outhook.store_events(
    batch outhook.new_event[], digests bytea[], verdicts jsonb[], all_or_nothing boolean, node uuid, lock_wait text
) RETURNS TABLE (
    ordinal integer, outcome text, event bigint, endpoint bigint, at timestamptz, internal boolean, all_tenants boolean
)
LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_hashjoin = off
SET enable_mergejoin = off SET enable_bitmapscan = off SET jit = off SET work_mem = '64MB'
AS $$
#variable_conflict use_column
DECLARE
    seqs        bigint[];
    stored      bigint[];
    erased      bigint[];
    refused     bigint[];
    -- For each event, whether it is internal.
    internals   boolean[];
    dedupe_keys text[];
    is_erasing  boolean;
    made        record;
    matches     outhook.matched_endpoint[];
    repeat      record;
    setting     text;
BEGIN
    -- The caller is about to acknowledge these events, whatever the database's default.
    IF current_setting('synchronous_commit') = 'off' THEN
        setting := set_config('synchronous_commit', 'on', true);
    END IF;
    IF lock_wait IS NOT NULL THEN
        setting := set_config('lock_timeout', lock_wait, true);
    END IF;

    -- Shared with other publishers, and not with whoever erases; see lock_tenant().
    PERFORM pg_advisory_xact_lock_shared(x'6f686b34'::integer, bucket)
    FROM (SELECT DISTINCT hashtext(tenant) & 255 FROM unnest(batch) ORDER BY 1) b (bucket);

    SELECT array_agg(outhook.next_seq()),
           array_agg(b.dedupe_key) FILTER (WHERE b.dedupe_key IS NOT NULL),
           ARRAY(SELECT d.n FROM unnest(digests) WITH ORDINALITY d (digest, n)
                 WHERE EXISTS (SELECT FROM outhook.erased_events x WHERE x.digest = d.digest OFFSET 0)),
           EXISTS (SELECT FROM outhook.erasures),
           array_agg(t.internal IS TRUE
                     OR b.tenant = '_system' AND starts_with(b.type, 'outhook.') AND outhook.is_about_internal(b.subject)),
           array_agg(b.ordinality) FILTER (WHERE t.enforce AND NOT outhook.passes(b.ordinality, b.verdict, t.revision, NULL))
    INTO seqs, dedupe_keys, erased, is_erasing, internals, refused
    FROM ROWS FROM (unnest(verdicts), unnest(batch)) WITH ORDINALITY b (verdict)
    LEFT JOIN LATERAL (
        SELECT internal, enforce, CASE WHEN enforce THEN revision::text END AS revision
        FROM outhook.event_types WHERE name = b.type AND (internal OR enforce) OFFSET 0
    ) t ON true;
    IF dedupe_keys IS NOT NULL THEN
        PERFORM pg_advisory_xact_lock(x'6f686b32'::integer, bucket)
        FROM (SELECT DISTINCT hashtext(key) & 255 FROM unnest(dedupe_keys) key ORDER BY 1) b (bucket);
    END IF;
    IF is_erasing THEN
        -- Numbers go by the time at which the statement began, which may be before a deletion that it waited for.
        IF EXISTS (
            SELECT FROM ROWS FROM (unnest(seqs), unnest(batch)) b (seq)
            JOIN outhook.erasures x ON x.tenant = b.tenant WHERE b.seq < x.before_seq
        ) THEN
            RAISE serialization_failure USING MESSAGE = 'a tenant was deleted while its event was being stored';
        END IF;
        -- A deleted tenant's event gives up its id, or this one would count as its repeat and go with it.
        UPDATE outhook.events e SET id = 'erased:' || e.seq
        FROM unnest(batch) b JOIN outhook.erasures x ON x.tenant = b.tenant
        WHERE e.seq = (SELECT seq FROM outhook.events WHERE id = b.id AND tenant = b.tenant) AND e.seq + 0 < x.before_seq;
    END IF;

    outcome := 'now';
    event := outhook.history();
    at := now();
    RETURN NEXT;

    WITH inserted AS (
        INSERT INTO outhook.events (
            seq, tenant, id, type, payload, subject, ordering_key, channels, correlation_id,
            causation_id, occurred_at, metadata, traceparent, deliver_at, retry, dedupe_key, dedupe_scope, internal
        )
        SELECT seqs[ordinality], tenant, id, type, payload, subject, ordering_key, channels, correlation_id,
               causation_id, occurred_at, metadata, traceparent, deliver_at, retry, dedupe_key, dedupe_scope, internals[ordinality]
        FROM unnest(batch) WITH ORDINALITY
        WHERE ordinality <> ALL (erased || refused)
        ORDER BY id COLLATE "C", tenant COLLATE "C", ordinality
        ON CONFLICT (id, tenant) DO NOTHING
        RETURNING seq
    )
    SELECT ARRAY(TABLE inserted) INTO stored;
    IF cardinality(stored) < cardinality(batch) THEN
        seqs := ARRAY(SELECT CASE WHEN seq IN (SELECT unnest(stored)) THEN seq END FROM unnest(seqs) seq);
    END IF;

    -- A feed ignores dedupe keys. Ordering keys are unique only within a tenant, so its lines name both.
    WITH feeds AS MATERIALIZED (
        SELECT key, status, ordered, internal, all_tenants, type_patterns, channels, filter_digest
        FROM outhook.endpoints WHERE internal AND all_tenants AND status <> 'deleted'
    )
    SELECT array_agg((
               b.ordinality, CASE WHEN e.status = 'disabled' THEN 'parked' WHEN e.ordered THEN 'in_line' ELSE 'ready' END,
               b.seq, e.key, greatest(now(), b.deliver_at),
               CASE WHEN e.ordered THEN concat(CASE WHEN e.all_tenants THEN b.tenant || '/' END, b.ordering_key) END,
               e.internal, e.all_tenants, octet_length(b.payload), CASE WHEN NOT e.all_tenants THEN b.dedupe_key END
           )::outhook.matched_endpoint) FILTER (WHERE e.key IS NOT NULL) AS matches,
           array_agg(b.tenant) FILTER (WHERE e.key IS NULL OR e.all_tenants) AS unmatched_tenants,
           bool_or(e.ordered) AS in_line, bool_or(e.status = 'disabled') AS parked
    INTO made
    FROM ROWS FROM (unnest(seqs), unnest(internals), unnest(verdicts), unnest(batch)) WITH ORDINALITY b (seq, internal, verdict)
    LEFT JOIN LATERAL (
        SELECT key, status, ordered, internal, all_tenants
        FROM (
            SELECT key, status, ordered, internal, all_tenants, type_patterns, channels, filter_digest
            FROM outhook.endpoints WHERE tenant = b.tenant AND status <> 'deleted' AND NOT all_tenants
            UNION ALL TABLE feeds
        ) candidate
        WHERE (internal OR NOT b.internal) AND outhook.subscribes(type_patterns, channels, b.type, b.channels)
          AND outhook.passes(b.ordinality, b.verdict, filter_digest, key)
        OFFSET 0
    ) e ON true
    WHERE b.seq IS NOT NULL;
    matches := made.matches;

    IF dedupe_keys IS NOT NULL THEN
        matches := outhook.deduplicate(matches, ARRAY(SELECT dedupe_scope FROM unnest(batch)));
    END IF;

    -- Only a tenant without a matching endpoint of its own can be a new one.
    IF made.unmatched_tenants IS NOT NULL THEN
        INSERT INTO outhook.tenants (id)
        SELECT DISTINCT unmatched FROM unnest(made.unmatched_tenants) unmatched
        WHERE NOT EXISTS (SELECT FROM outhook.tenants WHERE id = unmatched OFFSET 0)
        ORDER BY 1
        ON CONFLICT DO NOTHING;
    END IF;

    IF made.in_line THEN
        matches := outhook.line_up(matches);
    END IF;

    RETURN QUERY
    WITH queued AS (
        INSERT INTO outhook.queue (event, endpoint, due_at, size, in_line, dedupe_key)
        SELECT m.event, m.endpoint, CASE WHEN m.line IS NULL OR m.outcome = 'first_in_line' THEN m.due_at END,
               m.size, m.line IS NOT NULL, m.dedupe_key
        FROM unnest(matches) m WHERE m.outcome <> 'skipped'
    ), woken AS (
        INSERT INTO outhook.wakeups (origin, endpoints, due_at)
        SELECT node, array_agg(m.endpoint), array_agg(m.due_at) FROM unnest(matches) m
        WHERE m.due_at IS NOT NULL HAVING count(*) > 0
    )
    SELECT m.ordinal, m.outcome, m.event, m.endpoint, m.due_at, m.internal, m.all_tenants FROM unnest(matches) m;

    IF made.parked THEN
        PERFORM outhook.settle(m.endpoint, array_agg(m.event), 'parked', 'endpoint_disabled')
        FROM unnest(matches) m WHERE m.outcome = 'parked' GROUP BY m.endpoint;
    END IF;

    IF cardinality(stored) = cardinality(batch) THEN
        RETURN;
    END IF;

    RETURN QUERY
    SELECT n::integer, 'repeated', NULL::bigint, NULL::bigint,
           (SELECT created_at FROM outhook.erased_events WHERE digest = digests[n]), false, false
    FROM unnest(erased) n;

    -- A new statement, because the insert could not see the rows of a concurrent duplicate.
    FOR repeat IN
        SELECT b.ordinality::integer AS ordinal, e.seq, e.created_at, e.deduplicated,
               e.type = b.type AND e.payload = b.payload AS same
        FROM ROWS FROM (unnest(seqs), unnest(batch)) WITH ORDINALITY b (seq)
        LEFT JOIN outhook.events e ON e.id = b.id AND e.tenant = b.tenant
        WHERE b.seq IS NULL AND b.ordinality <> ALL (erased)
    LOOP
        IF repeat.seq IS NULL AND repeat.ordinal = ANY (refused) THEN
            IF all_or_nothing THEN
                RAISE SQLSTATE 'OH422' USING MESSAGE = repeat.ordinal::text;
            END IF;
            RETURN QUERY SELECT repeat.ordinal, 'refused', NULL::bigint, NULL::bigint, now(), false, false;
            CONTINUE;
        ELSIF repeat.seq IS NULL THEN
            RAISE serialization_failure USING MESSAGE = 'an event was erased while it was being repeated';
        ELSIF all_or_nothing AND NOT repeat.same THEN
            RAISE SQLSTATE 'OH409' USING MESSAGE = repeat.ordinal::text;
        END IF;
        RETURN QUERY
        SELECT repeat.ordinal, CASE WHEN repeat.same THEN 'repeated' ELSE 'conflict' END, repeat.seq, NULL::bigint,
               repeat.created_at, false, false
        UNION ALL
        SELECT repeat.ordinal, 'existing', d.event, d.endpoint, NULL, p.internal, p.all_tenants
        FROM outhook.deliveries d LEFT JOIN outhook.endpoints p ON p.key = d.endpoint WHERE d.event = repeat.seq
        UNION ALL
        SELECT repeat.ordinal, 'skipped', NULL, NULL, NULL, false, false WHERE repeat.deduplicated;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION outhook.rehearse_storing(batch outhook.new_event[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    -- With an ordered endpoint, an event takes every table that any event can take.
    INSERT INTO outhook.endpoints (key, tenant, id, status, ordered, url, settings) OVERRIDING SYSTEM VALUE
    VALUES (-pg_backend_pid(), batch[1].tenant, ':' || pg_backend_pid(), 'paused', true, '', '');
    PERFORM outhook.store_events(batch, NULL, ARRAY['{"endpoints": []}'::jsonb], false, NULL, '500ms');
    RAISE SQLSTATE 'OH200';
EXCEPTION WHEN SQLSTATE 'OH200' THEN
    RETURN;
END $$;

CREATE OR REPLACE FUNCTION outhook.read_due(requests outhook.lane_request[], history bigint)
RETURNS TABLE (
    endpoint bigint, event bigint, due_at timestamptz, size integer, attempt_count integer,
    attempt_base integer, version integer, in_line boolean, id text, type text, payload bytea,
    ordering_key text, correlation_id text, causation_id text, traceparent text, retry text,
    occurred_at timestamptz, tenant text, subject text
)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_hashjoin = off
SET enable_mergejoin = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off
SET work_mem = '64MB'
AS $$
#variable_conflict use_column
BEGIN
    -- The lock excludes nobody. It lets end_stalled_sessions() find a reader that is frozen in mid-result.
    PERFORM outhook.expect_history(history), pg_advisory_xact_lock_shared(x'6f686b34'::integer, -1);
    RETURN QUERY
    SELECT r.endpoint, q.event, q.due_at, q.size, q.attempt_count, q.attempt_base, q.version, q.in_line,
           e.id, e.type, e.payload, e.ordering_key, e.correlation_id, e.causation_id, e.traceparent,
           e.retry::text, coalesce(e.occurred_at, e.created_at), e.tenant, e.subject
    FROM unnest(requests) r
    CROSS JOIN LATERAL (
        SELECT q.*, q.due_at <= now() AND count(*) OVER upto <= r.max_count
                                      AND sum(q.size) OVER upto <= r.max_bytes AS taken
        FROM outhook.queue q
        -- The planner cannot tell from the comparison alone that `queue_lanes` has all these rows.
        WHERE q.endpoint = r.endpoint AND q.due_at IS NOT NULL
          AND (q.due_at, q.event) >= (r.from_due_at, r.from_event)
        WINDOW upto AS (ORDER BY q.due_at, q.event ROWS UNBOUNDED PRECEDING)
        ORDER BY q.due_at, q.event
        LIMIT r.max_count + 1
    ) q
    LEFT JOIN LATERAL (SELECT * FROM outhook.events WHERE seq = q.event AND q.taken OFFSET 0) e ON true;
END $$;

CREATE OR REPLACE FUNCTION outhook.lease_due(
    endpoint_key bigint, as_of timestamptz, key_id text, start outhook.pull_cursor,
    max_open integer, max_count integer, max_bytes integer, seconds integer
) RETURNS TABLE (
    outcome text, history bigint, from_due_at timestamptz, from_event bigint, from_lease bigint, due_in double precision,
    serial bigint, secret uuid, event bigint, version integer, number integer, tenant text, id text, type text,
    payload bytea, subject text, ordering_key text, correlation_id text, causation_id text, traceparent text,
    occurred_at timestamptz
)
LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_hashjoin = off
SET enable_mergejoin = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off
SET work_mem = '64MB' SET lock_timeout = '2s'
AS $$
#variable_conflict use_column
DECLARE
    moment timestamptz;
    held   record;
    room   integer;
    due    record;
BEGIN
    PERFORM outhook.lock_endpoints(ARRAY[endpoint_key]);
    moment := clock_timestamp();

    IF NOT EXISTS (SELECT FROM outhook.endpoints WHERE key = endpoint_key AND updated_at = as_of)
       OR EXISTS (SELECT FROM outhook.holds WHERE endpoint = endpoint_key AND hold IS NOT NULL) THEN
        outcome := 'changed';
    ELSIF key_id IS NOT NULL AND NOT EXISTS (
        SELECT FROM outhook.api_keys WHERE id = key_id AND coalesce(expires_at > moment, true)
    ) THEN
        outcome := 'revoked';
    ELSIF EXISTS (SELECT FROM outhook.pull_tests WHERE endpoint = endpoint_key AND state = 'waiting' AND expires_at > moment) THEN
        outcome := 'test';
    END IF;
    IF outcome IS NOT NULL THEN
        RETURN NEXT;
        RETURN;
    END IF;

    -- To the minute, so that a call which finds nothing seldom writes.
    UPDATE outhook.pull_endpoints SET received_at = moment
    WHERE endpoint = endpoint_key AND coalesce(received_at < moment - interval '1 minute', true);

    IF start.history IS DISTINCT FROM outhook.history() THEN
        start := ROW(outhook.history(), timestamptz 'epoch', 0, 0);
    END IF;
    SELECT coalesce(array_agg(event), '{}') AS events, array_agg(line) FILTER (WHERE line IS NOT NULL) AS lines,
           min(serial) AS first
    INTO held
    FROM outhook.leases WHERE endpoint = endpoint_key AND serial >= start.from_lease;
    room := greatest(0, least(max_count, max_open - cardinality(held.events)));

    SELECT array_agg(delivery) FILTER (WHERE taken) AS deliveries, count(*) FILTER (WHERE taken) AS count,
           min(due_at) FILTER (WHERE NOT taken) AS next_due_at, (array_agg(event) FILTER (WHERE NOT taken))[1] AS next_event
    INTO due
    FROM (
        SELECT q AS delivery, q.event, q.due_at,
               q.due_at <= moment AND count(*) OVER upto <= room
                                  AND (count(*) OVER upto = 1 OR sum(q.size) OVER upto <= max_bytes) AS taken
        FROM outhook.queue q
        WHERE q.endpoint = endpoint_key AND q.due_at IS NOT NULL AND (q.due_at, q.event) >= (start.from_due_at, start.from_event)
          AND q.event NOT IN (SELECT unnest(held.events))
          -- Discarding a leased delivery makes the next of its line due, which still has to wait for the lease to end.
          AND (held.lines IS NULL OR NOT EXISTS (
              SELECT FROM outhook.lines l
              WHERE l.endpoint = q.endpoint AND l.event = q.event AND hashtext(l.ordering_key) = ANY (held.lines)
          ))
        WINDOW upto AS (ORDER BY q.due_at, q.event ROWS UNBOUNDED PRECEDING)
        ORDER BY q.due_at, q.event
        LIMIT room + 1
    ) next;

    outcome := 'leased';
    history := start.history;
    from_lease := coalesce(held.first, pg_sequence_last_value('outhook.leases_serial_seq'), 0);
    -- It stays a second behind, so that a publish which is committing now is found without its wake-up.
    from_due_at := least(due.next_due_at, moment - interval '1 second');
    from_event := CASE WHEN from_due_at = due.next_due_at THEN due.next_event ELSE 0 END;
    IF cardinality(held.events) + due.count < max_open THEN
        due_in := date_part('epoch', due.next_due_at - moment);
    END IF;
    RETURN NEXT;
    IF due.count = 0 THEN
        RETURN;
    END IF;

    RETURN QUERY
    WITH leased AS (
        INSERT INTO outhook.leases (endpoint, event, number, attempt_base, version, line, started_at, expires_at)
        SELECT endpoint_key, q.event, q.attempt_count + 1, q.attempt_base, q.version,
               CASE WHEN q.in_line THEN
                   (SELECT hashtext(ordering_key) FROM outhook.lines WHERE endpoint = endpoint_key AND event = q.event)
               END,
               moment, moment + make_interval(secs => seconds)
        FROM unnest(due.deliveries) q
        RETURNING *
    )
    SELECT NULL::text, NULL::bigint, NULL::timestamptz, NULL::bigint, NULL::bigint, NULL::double precision,
           l.serial, l.secret, l.event, l.version, l.number, e.tenant, e.id, e.type, e.payload, e.subject,
           e.ordering_key, e.correlation_id, e.causation_id, e.traceparent, coalesce(e.occurred_at, e.created_at)
    FROM leased l CROSS JOIN LATERAL (SELECT * FROM outhook.events WHERE seq = l.event OFFSET 0) e;
END $$;

CREATE OR REPLACE FUNCTION outhook.read_leases(endpoint_key bigint, serials bigint[])
RETURNS TABLE (serial bigint, secret uuid, tries integer, retry text)
LANGUAGE sql STABLE SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
AS $$
    SELECT l.serial, l.secret, l.number - l.attempt_base, (SELECT retry::text FROM outhook.events WHERE seq = l.event)
    FROM outhook.leases l WHERE l.endpoint = endpoint_key AND l.serial = ANY (serials)
$$;

CREATE OR REPLACE FUNCTION outhook.end_leases(endpoint_key bigint, endings outhook.lease_ending[], ran_out boolean, node uuid)
RETURNS TABLE (serial bigint, secret uuid, duration_ms integer, due_at timestamptz)
LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_hashjoin = off
SET enable_mergejoin = off SET enable_bitmapscan = off SET jit = off SET lock_timeout = '2s'
AS $$
#variable_conflict use_column
DECLARE
    ended   record;
    wake_at timestamptz;
BEGIN
    PERFORM outhook.lock_endpoints(ARRAY[endpoint_key]);

    WITH gone AS (
        DELETE FROM outhook.leases l USING unnest(endings) e
        WHERE l.ctid = (SELECT ctid FROM outhook.leases WHERE endpoint = endpoint_key AND serial = e.serial)
          AND l.secret = e.secret AND (l.expires_at <= now()) = ran_out
        RETURNING l.*, e.verdict, e.retry_in, e.error,
                  least(date_part('epoch', least(now(), l.expires_at) - l.started_at) * 1000, 2147483647)::integer AS duration_ms
    )
    SELECT array_agg(ROW(endpoint, event, version, number, verdict, retry_in, 'pull:', started_at, duration_ms,
                         NULL, error, NULL)::outhook.result) AS results,
           array_agg(serial) AS serials, array_agg(secret) AS secrets, array_agg(duration_ms) AS durations,
           min(started_at) AS since, max(error) AS failure,
           every(CASE WHEN error IS NULL THEN false ELSE EXISTS (
               SELECT FROM outhook.events WHERE seq = gone.event AND starts_with(type, 'outhook.') OFFSET 0
           ) END) AS quiet
    INTO ended
    FROM gone;
    -- An endpoint that has another URL by now is its lane's, and the lane numbers its attempts itself.
    IF ended.results IS NULL OR NOT EXISTS (SELECT FROM outhook.pull_endpoints WHERE endpoint = endpoint_key) THEN
        RETURN;
    END IF;

    -- A consumer may be waiting for room, or for a line that one of these leases has held up since it began.
    SELECT least(min(r.due_at), ended.since) INTO wake_at FROM outhook.record(ended.results, NULL) r;
    PERFORM outhook.record_health(
        ARRAY[ROW(endpoint_key, ended.failure IS NULL, ended.failure, 'closed', ended.quiet)::outhook.health], NULL);
    INSERT INTO outhook.wakeups (origin, endpoints, due_at) VALUES (node, ARRAY[endpoint_key], ARRAY[wake_at]);
    RETURN QUERY SELECT *, wake_at FROM unnest(ended.serials, ended.secrets, ended.durations);
END $$;

CREATE OR REPLACE FUNCTION outhook.extend_leases(endpoint_key bigint, serials bigint[], secrets uuid[], seconds integer)
RETURNS TABLE (serial bigint, secret uuid)
LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_hashjoin = off
SET enable_mergejoin = off SET enable_bitmapscan = off SET jit = off SET lock_timeout = '2s'
AS $$
#variable_conflict use_column
BEGIN
    PERFORM outhook.lock_endpoints(ARRAY[endpoint_key]);
    RETURN QUERY
    UPDATE outhook.leases l SET expires_at = clock_timestamp() + make_interval(secs => seconds)
    FROM unnest(serials, secrets) r (serial, secret)
    WHERE l.ctid = (SELECT ctid FROM outhook.leases WHERE endpoint = endpoint_key AND serial = r.serial)
      AND l.secret = r.secret AND l.expires_at > now()
      AND EXISTS (SELECT FROM outhook.pull_endpoints WHERE endpoint = endpoint_key)
    RETURNING l.serial, l.secret;
END $$;

CREATE OR REPLACE FUNCTION outhook.expired_leases() RETURNS TABLE (endpoint bigint, serials bigint[])
LANGUAGE sql STABLE SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
AS $$
    SELECT endpoint, array_agg(serial)
    FROM (SELECT * FROM outhook.leases WHERE expires_at <= now() ORDER BY expires_at LIMIT 10000) expired
    GROUP BY endpoint ORDER BY min(expires_at) LIMIT 200
$$;

CREATE OR REPLACE FUNCTION outhook.advance_lines(endpoints bigint[], ordering_keys text[], after_positions bigint[])
RETURNS TABLE (endpoint bigint, due_at timestamptz)
LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_hashjoin = off
SET enable_mergejoin = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off
AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    UPDATE outhook.queue q
    SET due_at = greatest(now(), (SELECT deliver_at FROM outhook.events WHERE seq = q.event))
    FROM unnest(endpoints, ordering_keys, after_positions) l (endpoint, ordering_key, position)
    WHERE q.due_at IS NULL AND q.ctid = (
        SELECT ctid FROM outhook.queue WHERE endpoint = l.endpoint AND event = (
            SELECT event FROM outhook.lines
            WHERE endpoint = l.endpoint AND ordering_key = l.ordering_key AND position > l.position
            ORDER BY position LIMIT 1
        )
    )
    RETURNING q.endpoint, q.due_at;
END $$;

CREATE OR REPLACE FUNCTION outhook.advance(lane bigint, line text, after_position bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM outhook.advance_lines(ARRAY[lane], ARRAY[line], ARRAY[after_position]);
END $$;

CREATE OR REPLACE FUNCTION outhook.line_up(matches outhook.matched_endpoint[]) RETURNS outhook.matched_endpoint[]
LANGUAGE plpgsql SET enable_sort = off SET jit = off AS $$
BEGIN
    PERFORM outhook.lock_endpoints(ARRAY(SELECT endpoint FROM unnest(matches) WHERE line IS NOT NULL));

    WITH arriving AS MATERIALIZED (
        SELECT m.*, CASE WHEN m.outcome = 'in_line' AND m.ordinal = min(m.ordinal) OVER same_line THEN (
            SELECT event FROM outhook.lines l
            WHERE l.endpoint = m.endpoint AND l.ordering_key = m.line AND l.position >= coalesce((
                SELECT position FROM outhook.line_starts s
                WHERE s.endpoint = m.endpoint AND s.digest = sha256(textsend(m.line)) ORDER BY position DESC LIMIT 1
            ), 0)
            ORDER BY l.position DESC LIMIT 1
        ) IS NULL ELSE false END AS is_first
        FROM unnest(matches) m WHERE m.line IS NOT NULL AND m.outcome <> 'skipped'
        WINDOW same_line AS (PARTITION BY m.endpoint, m.line COLLATE "C")
    ), lined_up AS (
        INSERT INTO outhook.lines (endpoint, event, ordering_key)
        SELECT endpoint, event, line FROM arriving ORDER BY ordinal RETURNING position
    ), marked AS (
        INSERT INTO outhook.line_starts (endpoint, digest, position)
        SELECT endpoint, sha256(textsend(line)), (SELECT min(position) FROM lined_up)
        FROM arriving WHERE is_first AND random() < 0.125
    )
    SELECT ARRAY(
        SELECT m FROM unnest(matches) m WHERE m.line IS NULL OR m.outcome = 'skipped'
        UNION ALL
        SELECT (ordinal, CASE WHEN is_first THEN 'first_in_line' ELSE outcome END, event, endpoint,
                CASE WHEN is_first OR (SELECT status FROM outhook.endpoints WHERE key = endpoint) = 'disabled' THEN due_at END,
                line, internal, all_tenants, size, dedupe_key)::outhook.matched_endpoint
        FROM arriving
    ) INTO matches;
    RETURN matches;
END $$;

CREATE OR REPLACE FUNCTION outhook.repair_lines(after_event bigint, OUT last_event bigint, OUT repaired integer)
LANGUAGE plpgsql
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET enable_sort = off
SET jit = off SET lock_timeout = '250ms'
AS $$
DECLARE
    until_event   bigint;
    endpoint_keys bigint[];
    -- NULL for deliveries that stand in no line at all.
    ordering_keys text[];
    line          record;
BEGIN
    last_event := (SELECT event FROM outhook.queue WHERE event > after_event ORDER BY event OFFSET 10000 LIMIT 1);
    until_event := coalesce(last_event, 9223372036854775807);

    SELECT array_agg(waiting.endpoint), array_agg(waiting.ordering_key), count(*)
    INTO endpoint_keys, ordering_keys, repaired
    FROM (
        SELECT DISTINCT q.endpoint,
               (SELECT ordering_key FROM outhook.lines WHERE endpoint = q.endpoint AND event = q.event)
        FROM outhook.queue q WHERE q.event > after_event AND q.event <= until_event AND q.due_at IS NULL
    ) waiting
    LEFT JOIN LATERAL (
        SELECT event FROM outhook.lines WHERE endpoint = waiting.endpoint AND ordering_key = waiting.ordering_key
        ORDER BY position LIMIT 1
    ) head ON true
    WHERE NOT EXISTS (
        SELECT FROM outhook.deliveries
        WHERE event = head.event AND endpoint = waiting.endpoint AND (due_at IS NOT NULL OR state = 'parked') OFFSET 0
    );
    IF repaired = 0 THEN
        RETURN;
    END IF;

    PERFORM outhook.lock_endpoints(endpoint_keys);
    FOR line IN SELECT * FROM unnest(endpoint_keys, ordering_keys) l (endpoint, ordering_key) LOOP
        DELETE FROM outhook.lines l
        WHERE endpoint = line.endpoint AND ordering_key = line.ordering_key AND NOT EXISTS (
            SELECT FROM outhook.deliveries
            WHERE event = l.event AND endpoint = l.endpoint AND state IN ('pending', 'parked') OFFSET 0
        );
        PERFORM outhook.advance(line.endpoint, line.ordering_key, 0);
    END LOOP;
    UPDATE outhook.queue q
    SET in_line = false, due_at = greatest(now(), (SELECT deliver_at FROM outhook.events WHERE seq = q.event))
    WHERE event > after_event AND event <= until_event AND due_at IS NULL AND endpoint = ANY (endpoint_keys)
      AND NOT EXISTS (SELECT FROM outhook.lines WHERE endpoint = q.endpoint AND event = q.event OFFSET 0);
    INSERT INTO outhook.wakeups (endpoints) VALUES (endpoint_keys);
END $$;

CREATE OR REPLACE FUNCTION outhook.keep_migrations() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_WHEN = 'BEFORE' THEN
        PERFORM set_config('outhook.migrations', coalesce(json_agg(m), '[]')::text, true) FROM outhook.migrations m;
    ELSE
        INSERT INTO outhook.migrations
        SELECT * FROM json_populate_recordset(NULL::outhook.migrations, current_setting('outhook.migrations')::json);
    END IF;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER remember BEFORE TRUNCATE ON outhook.migrations
FOR EACH STATEMENT EXECUTE FUNCTION outhook.keep_migrations();

CREATE OR REPLACE TRIGGER restore AFTER TRUNCATE ON outhook.migrations
FOR EACH STATEMENT EXECUTE FUNCTION outhook.keep_migrations();

CREATE OR REPLACE FUNCTION outhook.is_label(value text) RETURNS boolean LANGUAGE sql STABLE
RETURN octet_length(value) BETWEEN 1 AND 255
       AND encode(convert_to(value, 'UTF8'), 'hex') !~ '^(..)*([01].|7f|c2[89].)';

CREATE OR REPLACE FUNCTION outhook.is_dedupe(dedupe jsonb) RETURNS boolean LANGUAGE sql STABLE
RETURN CASE WHEN jsonb_typeof(dedupe -> 'key') = 'string' THEN
    outhook.is_label(dedupe ->> 'key')
    AND dedupe - 'key' IN ('{}', '{"scope": "tenant"}', '{"scope": "global"}')
ELSE false END;

CREATE OR REPLACE FUNCTION outhook.admit() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    label CONSTANT text := 'must be 1 to 255 bytes with no control characters';
    fault text;
BEGIN
    NEW.xid := pg_current_xact_id()::text::bigint;
    -- ORMs send NULL for what was left out.
    NEW.id := coalesce(NEW.id, outhook.new_event_id());
    NEW.created_at := coalesce(NEW.created_at, now());
    -- It comes from the application's own callers, and the W3C's rule is to ignore a malformed one.
    IF NEW.traceparent !~ '^00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}$' THEN
        NEW.traceparent := NULL;
    END IF;

    fault := CASE
        WHEN NEW.tenant IS NULL THEN 'tenant is required'
        WHEN NEW.type IS NULL THEN 'type is required'
        WHEN NEW.payload IS NULL THEN 'payload is required'
        WHEN NEW.tenant !~ '^[A-Za-z0-9_][A-Za-z0-9_.:@|+=-]*$' OR octet_length(NEW.tenant) > 255
            THEN 'tenant must be 1 to 255 letters, digits or _ . : @ | + = -, and start with a letter, a digit or _'
        WHEN NEW.id !~ '^[A-Za-z0-9_:-]+$' OR octet_length(NEW.id) > 128
            THEN 'id must be 1 to 128 letters, digits or _ : -'
        WHEN NOT outhook.is_label(NEW.type) THEN 'type ' || label
        WHEN strpos(NEW.type, '*') > 0 THEN 'type may not contain *'
        WHEN starts_with(NEW.type, 'outhook.') THEN 'type may not start with "outhook."'
        WHEN NOT outhook.is_label(NEW.subject) THEN 'subject ' || label
        WHEN NOT outhook.is_label(NEW.ordering_key) THEN 'ordering_key ' || label
        WHEN NOT outhook.is_label(NEW.correlation_id) THEN 'correlation_id ' || label
        WHEN NOT outhook.is_label(NEW.causation_id) THEN 'causation_id ' || label
        WHEN NEW.occurred_at NOT BETWEEN '0001-01-02Z' AND '9999-12-31Z'
            THEN 'occurred_at must be within the years 1 to 9999'
        WHEN NEW.deliver_at NOT BETWEEN '0001-01-02Z' AND '9999-12-31Z'
            THEN 'deliver_at must be within the years 1 to 9999'
        WHEN octet_length(NEW.metadata::text) > 16384 THEN 'metadata must be at most 16 KiB'
        WHEN NEW.dedupe IS NOT NULL AND NOT outhook.is_dedupe(NEW.dedupe)
            THEN 'dedupe must be {"key": "...", "scope": "tenant" or "global"}, and its key ' || label
    END;
    IF fault IS NULL AND NEW.retry IS NOT NULL THEN
        fault := CASE WHEN NOT outhook.is_retry_policy(NEW.retry) THEN
            'retry must be {"delays_seconds": [...]} or {"max_attempts", "base_seconds", "max_seconds"}, '
            'with at most 50 attempts and delays of at most 7 days'
        END;
    END IF;
    IF fault IS NULL AND NEW.channels IS NOT NULL THEN
        fault := CASE
            WHEN array_ndims(NEW.channels) > 1 OR cardinality(NEW.channels) > 100
                THEN 'channels must be a flat array of at most 100'
            WHEN EXISTS (SELECT FROM unnest(NEW.channels) c WHERE outhook.is_label(c) IS NOT TRUE)
                THEN 'channels: each ' || label
        END;
    END IF;
    IF fault IS NULL THEN
        BEGIN
            PERFORM NEW.payload::json;
        EXCEPTION
            WHEN invalid_text_representation THEN
                GET STACKED DIAGNOSTICS fault = PG_EXCEPTION_DETAIL;
                fault := 'payload is not JSON. ' || CASE
                    WHEN left(NEW.payload, 65536) ~ '^[{]+("([^"\\]|\\.)*"|NULL)[,}]' THEN
                        'It is a PostgreSQL array, which is how node-postgres sends a JavaScript array. '
                        'Pass JSON.stringify(payload).'
                    ELSE fault
                END;
            WHEN statement_too_complex THEN NULL;
        END;
    END IF;

    IF fault IS NOT NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = 'outhook: ' || fault;
    END IF;
    RETURN NEW;
END $$;

CREATE OR REPLACE FUNCTION outhook.publish(
    tenant bigint, type text, payload text,
    id text DEFAULT NULL, subject text DEFAULT NULL, ordering_key text DEFAULT NULL,
    channels text[] DEFAULT NULL, correlation_id text DEFAULT NULL, causation_id text DEFAULT NULL,
    occurred_at timestamptz DEFAULT NULL, metadata jsonb DEFAULT NULL, traceparent text DEFAULT NULL,
    deliver_at timestamptz DEFAULT NULL, retry jsonb DEFAULT NULL, dedupe jsonb DEFAULT NULL
) RETURNS text LANGUAGE sql
RETURN outhook.publish($1::text, $2, $3::text, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15);

CREATE OR REPLACE FUNCTION outhook.publish(
    tenant bigint, type text, payload json,
    id text DEFAULT NULL, subject text DEFAULT NULL, ordering_key text DEFAULT NULL,
    channels text[] DEFAULT NULL, correlation_id text DEFAULT NULL, causation_id text DEFAULT NULL,
    occurred_at timestamptz DEFAULT NULL, metadata jsonb DEFAULT NULL, traceparent text DEFAULT NULL,
    deliver_at timestamptz DEFAULT NULL, retry jsonb DEFAULT NULL, dedupe jsonb DEFAULT NULL
) RETURNS text LANGUAGE sql
RETURN outhook.publish($1::text, $2, $3::text, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15);

CREATE OR REPLACE FUNCTION outhook.publish(
    tenant bigint, type text, payload jsonb,
    id text DEFAULT NULL, subject text DEFAULT NULL, ordering_key text DEFAULT NULL,
    channels text[] DEFAULT NULL, correlation_id text DEFAULT NULL, causation_id text DEFAULT NULL,
    occurred_at timestamptz DEFAULT NULL, metadata jsonb DEFAULT NULL, traceparent text DEFAULT NULL,
    deliver_at timestamptz DEFAULT NULL, retry jsonb DEFAULT NULL, dedupe jsonb DEFAULT NULL
) RETURNS text LANGUAGE sql
RETURN outhook.publish($1::text, $2, $3::text, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15);

CREATE OR REPLACE FUNCTION outhook.publish(
    tenant uuid, type text, payload text,
    id text DEFAULT NULL, subject text DEFAULT NULL, ordering_key text DEFAULT NULL,
    channels text[] DEFAULT NULL, correlation_id text DEFAULT NULL, causation_id text DEFAULT NULL,
    occurred_at timestamptz DEFAULT NULL, metadata jsonb DEFAULT NULL, traceparent text DEFAULT NULL,
    deliver_at timestamptz DEFAULT NULL, retry jsonb DEFAULT NULL, dedupe jsonb DEFAULT NULL
) RETURNS text LANGUAGE sql
RETURN outhook.publish($1::text, $2, $3::text, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15);

CREATE OR REPLACE FUNCTION outhook.publish(
    tenant uuid, type text, payload json,
    id text DEFAULT NULL, subject text DEFAULT NULL, ordering_key text DEFAULT NULL,
    channels text[] DEFAULT NULL, correlation_id text DEFAULT NULL, causation_id text DEFAULT NULL,
    occurred_at timestamptz DEFAULT NULL, metadata jsonb DEFAULT NULL, traceparent text DEFAULT NULL,
    deliver_at timestamptz DEFAULT NULL, retry jsonb DEFAULT NULL, dedupe jsonb DEFAULT NULL
) RETURNS text LANGUAGE sql
RETURN outhook.publish($1::text, $2, $3::text, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15);

CREATE OR REPLACE FUNCTION outhook.publish(
    tenant uuid, type text, payload jsonb,
    id text DEFAULT NULL, subject text DEFAULT NULL, ordering_key text DEFAULT NULL,
    channels text[] DEFAULT NULL, correlation_id text DEFAULT NULL, causation_id text DEFAULT NULL,
    occurred_at timestamptz DEFAULT NULL, metadata jsonb DEFAULT NULL, traceparent text DEFAULT NULL,
    deliver_at timestamptz DEFAULT NULL, retry jsonb DEFAULT NULL, dedupe jsonb DEFAULT NULL
) RETURNS text LANGUAGE sql
RETURN outhook.publish($1::text, $2, $3::text, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15);

CREATE OR REPLACE FUNCTION outhook.abandoned(first_seq bigint, last_seq bigint, cutoff timestamptz)
RETURNS TABLE (event bigint, endpoint bigint) LANGUAGE sql STABLE AS $$
    SELECT q.event, q.endpoint
    FROM outhook.queue q JOIN outhook.endpoints e ON e.key = q.endpoint
    WHERE q.event BETWEEN first_seq AND last_seq AND q.attempt_count = 0 AND e.status = 'paused'
      -- One that waits in line has no due time, and may have waited while the endpoint was active.
      AND coalesce(q.due_at, greatest(e.updated_at, (SELECT deliver_at FROM outhook.events WHERE seq = q.event))) < cutoff
      AND (SELECT held_until FROM outhook.holds h WHERE h.endpoint = q.endpoint) < cutoff
    UNION ALL
    SELECT s.event, s.endpoint
    FROM outhook.settled s
    WHERE s.event BETWEEN first_seq AND last_seq AND s.attempt_count = 0 AND s.state = 'parked'
      AND greatest(s.settled_at, (SELECT deliver_at FROM outhook.events WHERE seq = s.event)) < cutoff
      AND coalesce((SELECT held_until FROM outhook.holds h WHERE h.endpoint = s.endpoint) < cutoff, true)
$$;

CREATE OR REPLACE FUNCTION outhook.prune_events(
    after_seq bigint, until_seq bigint, cutoff timestamptz,
    OUT last_seq bigint, OUT pruned bigint, OUT kept bigint, OUT discarded bigint
)
LANGUAGE plpgsql
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off
AS $$
DECLARE
    first_seq bigint;
    lanes     bigint[];
    bound     bigint := (SELECT event FROM outhook.deliveries WHERE event > after_seq ORDER BY event OFFSET 10000 LIMIT 1);
BEGIN
    -- No event may go while a delivery is being made for it; see queue_past_events().
    PERFORM pg_advisory_xact_lock(x'6f686b30'::integer, 2);
    SELECT min(seq), max(seq), count(*) INTO first_seq, last_seq, kept
    FROM (
        SELECT seq FROM outhook.events
        WHERE seq > after_seq AND seq <= least(until_seq, outhook.first_seq_at(cutoff) - 1, bound)
        ORDER BY seq LIMIT 1000
    ) batch;

    -- Asked again under the lock, in case of a replay in between.
    lanes := ARRAY(SELECT DISTINCT endpoint FROM outhook.abandoned(first_seq, last_seq, cutoff));
    PERFORM outhook.lock_endpoints(lanes);
    SELECT coalesce(sum(outhook.discard(endpoint, events)), 0) INTO discarded
    FROM (
        SELECT endpoint, array_agg(event) AS events FROM outhook.abandoned(first_seq, last_seq, cutoff)
        WHERE endpoint = ANY (lanes) GROUP BY endpoint
    ) lane;

    -- Deliveries go by their own state, and events only after them: a cascade from the event
    -- would erase a replay that was just accepted.
    WITH gone AS (
        DELETE FROM outhook.settled WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM outhook.settled
            WHERE event BETWEEN first_seq AND last_seq AND state <> 'parked' AND settled_at < cutoff
            FOR UPDATE SKIP LOCKED
        ))
        RETURNING event, endpoint
    )
    DELETE FROM outhook.attempts WHERE ctid = ANY (ARRAY(
        SELECT a.ctid FROM gone g
        CROSS JOIN LATERAL (SELECT ctid FROM outhook.attempts WHERE event = g.event AND endpoint = g.endpoint OFFSET 0) a
    ));

    DELETE FROM outhook.events e
    WHERE seq BETWEEN first_seq AND last_seq
      AND NOT EXISTS (SELECT FROM outhook.deliveries d WHERE d.event = e.seq OFFSET 0);
    GET DIAGNOSTICS pruned = ROW_COUNT;
    kept := kept - pruned;
END $$;

CREATE OR REPLACE FUNCTION outhook.prune_leftovers(cutoff timestamptz) RETURNS boolean
LANGUAGE sql SET jit = off AS $$
    WITH tombstones AS (
        DELETE FROM outhook.endpoints WHERE key IN (
            SELECT key FROM outhook.endpoints
            WHERE status = 'deleted' AND NOT untidy AND updated_at < cutoff
              AND NOT EXISTS (SELECT FROM outhook.deliveries WHERE endpoint = key OFFSET 0)
              -- Erasing a tenant finds the alerts about it by its endpoints.
              AND NOT EXISTS (SELECT FROM outhook.events WHERE subject = 'endpoint/' || key AND tenant = '_system' OFFSET 0)
            LIMIT 1000
        ) RETURNING 1
    ), expired_keys AS (
        DELETE FROM outhook.api_keys WHERE seq IN (SELECT seq FROM outhook.api_keys WHERE expires_at < now() LIMIT 1000)
        RETURNING 1
    ), old_answers AS (
        DELETE FROM outhook.answers WHERE expires_at < now() AND request IN (
            SELECT request FROM outhook.answers WHERE expires_at < now() LIMIT 10000
        ) RETURNING 1
    ), old_digests AS (
        DELETE FROM outhook.erased_events WHERE digest IN (
            SELECT digest FROM outhook.erased_events WHERE erased_at < cutoff LIMIT 10000
        ) RETURNING 1
    ), finished_erasures AS (
        DELETE FROM outhook.event_erasures WHERE id IN (
            SELECT id FROM outhook.event_erasures WHERE finished_at < now() - interval '7 days' LIMIT 1000
        ) RETURNING 1
    ), finished_bulks AS (
        DELETE FROM outhook.bulks WHERE id IN (
            SELECT id FROM outhook.bulks WHERE finished_at < now() - interval '7 days' LIMIT 1000
        ) RETURNING 1
    ), finished_backfills AS (
        DELETE FROM outhook.backfills WHERE id IN (
            SELECT id FROM outhook.backfills WHERE finished_at < now() - interval '7 days' LIMIT 1000
        ) RETURNING 1
    ), old_drafts AS (
        DELETE FROM outhook.bulk_drafts WHERE id IN (
            SELECT id FROM outhook.bulk_drafts WHERE created_at < now() - interval '1 hour' LIMIT 1000
        ) RETURNING 1
    ), leftover_batches AS (
        DELETE FROM outhook.bulk_batches WHERE (bulk, position) IN (
            SELECT bulk, position FROM outhook.bulk_batches
            WHERE NOT EXISTS (SELECT FROM outhook.bulks WHERE id = bulk)
              AND NOT EXISTS (SELECT FROM outhook.bulk_drafts WHERE id = bulk)
            LIMIT 1000
        ) RETURNING 1
    ), totals_of_erased_endpoints AS (
        DELETE FROM outhook.totals
        WHERE (pending, delivered, parked, discarded) = (0, 0, 0, 0) AND endpoint IN (
            SELECT endpoint FROM outhook.totals
            WHERE endpoint <> 0 AND NOT EXISTS (SELECT FROM outhook.endpoints WHERE key = endpoint)
            FOR UPDATE SKIP LOCKED
        ) RETURNING 1
    ), old_marks AS (
        DELETE FROM outhook.line_starts WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM outhook.line_starts WHERE created_at < now() - interval '1 minute' LIMIT 10000
        )) RETURNING 1
    ), old_buckets AS (
        DELETE FROM outhook.outcomes WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM outhook.outcomes WHERE seconds = 60 AND starts_at < now() - interval '1 hour'
            UNION ALL
            SELECT ctid FROM outhook.outcomes WHERE seconds = 3600 AND starts_at < now() - interval '7 days'
            LIMIT 10000
        )) RETURNING 1
    )
    SELECT EXISTS (
        TABLE tombstones UNION ALL TABLE expired_keys UNION ALL TABLE finished_bulks UNION ALL TABLE finished_backfills
        UNION ALL TABLE old_drafts UNION ALL TABLE leftover_batches UNION ALL TABLE totals_of_erased_endpoints
        UNION ALL TABLE old_buckets UNION ALL TABLE old_answers UNION ALL TABLE old_digests UNION ALL TABLE finished_erasures
        -- Under load some marks come of age at every moment, so only a full batch counts.
        UNION ALL (TABLE old_marks OFFSET 9999)
    )
$$;

CREATE OR REPLACE FUNCTION outhook.track_pull_endpoint() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF NEW.url = 'pull:' AND NEW.status <> 'deleted' THEN
        INSERT INTO outhook.pull_endpoints (endpoint) VALUES (NEW.key)
        ON CONFLICT (endpoint) DO UPDATE SET status_since = now();
    ELSE
        DELETE FROM outhook.pull_endpoints WHERE endpoint = NEW.key;
    END IF;
    RETURN NULL;
END $$;

CREATE OR REPLACE TRIGGER pull_created AFTER INSERT ON outhook.endpoints
FOR EACH ROW WHEN (NEW.url = 'pull:') EXECUTE FUNCTION outhook.track_pull_endpoint();

CREATE OR REPLACE TRIGGER pull_changed AFTER UPDATE OF url, status ON outhook.endpoints
FOR EACH ROW WHEN ('pull:' IN (OLD.url, NEW.url) AND (OLD.url, OLD.status) <> (NEW.url, NEW.status))
EXECUTE FUNCTION outhook.track_pull_endpoint();

CREATE OR REPLACE FUNCTION outhook.retire_idle_pull_endpoints() RETURNS SETOF bigint
LANGUAGE plpgsql SET jit = off SET lock_timeout = '250ms'
AS $$
DECLARE
    idle record;
BEGIN
    FOR idle IN
        SELECT e.key, e.tenant, e.id, is_temporary
        FROM outhook.pull_endpoints p,
             greatest(p.received_at, p.status_since, (SELECT held_until FROM outhook.holds WHERE endpoint = p.endpoint)) since,
             LATERAL (SELECT * FROM outhook.endpoints WHERE key = p.endpoint OFFSET 0) e,
             starts_with(e.id, 'outhook-listen-') is_temporary
        WHERE greatest(p.received_at, p.status_since) < now() - interval '1 hour'
          AND since < now() - CASE WHEN is_temporary THEN interval '1 hour' WHEN e.status = 'active' THEN '5 days' END
        LIMIT 100
    LOOP
        IF idle.is_temporary THEN
            PERFORM outhook.delete_endpoint(idle.key),
                    outhook.audit(ROW('system', NULL, NULL, true, 'endpoint.deleted', idle.tenant, idle.id, NULL));
        ELSE
            PERFORM outhook.disable_endpoint(idle.key, 'idle', false);
        END IF;
        RETURN NEXT idle.key;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION outhook.record(results outhook.result[], node uuid)
RETURNS TABLE (endpoint bigint, due_at timestamptz)
LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_hashjoin = off
SET enable_mergejoin = off SET enable_bitmapscan = off SET jit = off
AS $$
#variable_conflict use_column
DECLARE
    done        record;
    left_behind record;
    park        record;
BEGIN
    -- The fence. With the row locked, nobody can expel this node and take over until we commit.
    PERFORM FROM outhook.nodes WHERE id = node FOR KEY SHARE;
    IF NOT FOUND AND node IS NOT NULL THEN
        RAISE SQLSTATE 'OH410' USING MESSAGE = 'this node has lost its lease';
    END IF;
    PERFORM outhook.lock_endpoints(ARRAY(SELECT r.endpoint FROM unnest(results) r));

    -- A success settles a delivery whatever happened meanwhile; a failure yields to a replay.
    WITH gone AS (
        DELETE FROM outhook.queue q USING unnest(results) r
        WHERE q.ctid = (SELECT ctid FROM outhook.queue WHERE event = r.event AND endpoint = r.endpoint)
          AND q.attempt_count < r.number
          AND (r.verdict = 'delivered' OR r.verdict <> 'retry' AND q.version = r.version)
        RETURNING r.*, q.in_line, q.version AS current_version
    ), moved AS (
        INSERT INTO outhook.settled (event, endpoint, attempt_count, version, state, parked_reason)
        SELECT event, endpoint, number, current_version,
               CASE verdict WHEN 'delivered' THEN 'delivered' ELSE 'parked' END, nullif(verdict, 'delivered')
        FROM gone
    ), tried AS (
        INSERT INTO outhook.attempts (event, endpoint, number, url, started_at, duration_ms, status_code, error, response_body)
        SELECT event, endpoint, number, url, started_at, duration_ms, status_code, error, response_body FROM gone
    )
    SELECT count(*) FILTER (WHERE verdict = 'delivered') AS delivered, count(*) AS settled,
           array_agg(endpoint) FILTER (WHERE in_line AND verdict = 'delivered') AS line_lanes,
           array_agg(event) FILTER (WHERE in_line AND verdict = 'delivered') AS line_events
    INTO done
    FROM gone;

    IF done.line_lanes IS NOT NULL THEN
        WITH gone AS (
            DELETE FROM outhook.lines l USING unnest(done.line_lanes, done.line_events) d (endpoint, event)
            WHERE l.ctid = (SELECT ctid FROM outhook.lines WHERE endpoint = d.endpoint AND event = d.event)
            RETURNING l.*
        )
        SELECT array_agg(endpoint) AS endpoints, array_agg(ordering_key) AS keys, array_agg(position) AS positions
        INTO left_behind FROM gone;
        RETURN QUERY SELECT * FROM outhook.advance_lines(left_behind.endpoints, left_behind.keys, left_behind.positions);
    END IF;
    IF done.delivered = cardinality(results) THEN
        RETURN;
    END IF;

    RETURN QUERY
    WITH retried AS (
        UPDATE outhook.queue q
        SET attempt_count = r.number,
            due_at = CASE WHEN q.version = r.version THEN now() + r.retry_in * interval '1 second' ELSE q.due_at END
        FROM unnest(results) r
        WHERE q.ctid = (SELECT ctid FROM outhook.queue WHERE event = r.event AND endpoint = r.endpoint)
          AND q.attempt_count < r.number
        RETURNING r.*, q.due_at
    ), discarded_meanwhile AS (
        UPDATE outhook.settled s
        SET attempt_count = r.number,
            state = CASE WHEN r.verdict = 'delivered' AND s.state = 'discarded' THEN 'delivered' ELSE s.state END
        FROM unnest(results) r
        WHERE s.ctid = (SELECT ctid FROM outhook.settled WHERE event = r.event AND endpoint = r.endpoint)
          AND s.attempt_count < r.number
        RETURNING r.*, NULL::timestamptz
    ), tried AS (
        INSERT INTO outhook.attempts (event, endpoint, number, url, started_at, duration_ms, status_code, error, response_body)
        SELECT event, endpoint, number, url, started_at, duration_ms, status_code, error, response_body
        FROM (TABLE retried UNION ALL TABLE discarded_meanwhile) r
    )
    SELECT r.endpoint, min(r.due_at) FROM retried r WHERE r.due_at IS NOT NULL GROUP BY r.endpoint;

    FOR park IN
        SELECT DISTINCT ON (r.endpoint, r.verdict) r.*, e.id, e.tenant, e.type, starts_with(e.type, 'outhook.') AS own
        FROM unnest(results) r
        CROSS JOIN LATERAL (SELECT id, tenant, type FROM outhook.events WHERE seq = r.event OFFSET 0) e
        WHERE r.verdict NOT IN ('delivered', 'retry')
          AND (SELECT state FROM outhook.settled WHERE event = r.event AND endpoint = r.endpoint) = 'parked'
        ORDER BY r.endpoint, r.verdict, own
    LOOP
        IF park.verdict = 'endpoint_disabled' THEN
            -- A 410 speaks for the URL that sent it, which may have been replaced since.
            PERFORM outhook.disable_endpoint(key, 'gone', park.own)
            FROM outhook.endpoints WHERE key = park.endpoint AND url = park.url;
            RETURN QUERY SELECT park.endpoint, NULL::timestamptz;
        ELSIF NOT park.own THEN
            PERFORM outhook.alert_on_endpoint('outhook.delivery.parked', park.endpoint, jsonb_build_object(
                'delivery_id', 'dlv_' || to_hex(park.event) || '_' || to_hex(park.endpoint),
                'event_id', park.id, 'event_tenant', park.tenant, 'event_type', park.type, 'attempt_count', park.number,
                'last_status_code', park.status_code, 'last_error', park.error
            ), '1 minute');
        END IF;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION outhook.record_health(reports outhook.health[], node uuid) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    report outhook.health;
    ended  outhook.endpoint_health;
BEGIN
    PERFORM FROM outhook.nodes WHERE id = node FOR KEY SHARE;
    IF NOT FOUND AND node IS NOT NULL THEN
        RETURN;
    END IF;

    FOREACH report IN ARRAY reports LOOP
        IF report.recovered OR report.failure IS NULL THEN
            DELETE FROM outhook.endpoint_health WHERE endpoint = report.endpoint RETURNING * INTO ended;
            IF ended.alerted THEN
                PERFORM outhook.alert_on_endpoint('outhook.endpoint.recovered', report.endpoint,
                                                  jsonb_build_object('failing_since', ended.failing_since), '0');
            END IF;
        END IF;
        CONTINUE WHEN report.failure IS NULL AND report.circuit = 'closed';

        INSERT INTO outhook.endpoint_health AS h (endpoint, failing_since, last_failure_at, last_error, circuit, quiet)
        SELECT key, CASE WHEN report.failure IS NOT NULL THEN now() END, now(), report.failure, report.circuit, report.quiet
        FROM outhook.endpoints WHERE key = report.endpoint AND status <> 'deleted'
        ON CONFLICT (endpoint) DO UPDATE
        SET failing_since = coalesce(h.failing_since, now()), last_failure_at = now(), last_error = report.failure,
            circuit = report.circuit, quiet = h.quiet AND report.quiet;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION outhook.record_batch(
    results outhook.result[], reports outhook.health[], node uuid, history bigint, together boolean
) RETURNS TABLE (endpoint bigint, due_at timestamptz, error text)
LANGUAGE plpgsql SET lock_timeout = '250ms'
AS $$
#variable_conflict use_column
DECLARE
    part record;
BEGIN
    PERFORM outhook.expect_history(history);
    IF together THEN
        BEGIN
            RETURN QUERY SELECT *, NULL::text FROM outhook.record(results, node);
            PERFORM outhook.record_health(reports, node) WHERE cardinality(reports) > 0;
            RETURN;
        EXCEPTION WHEN OTHERS THEN NULL;
        END;
    END IF;

    -- With nothing to record, this fails only for what would fail every endpoint, such as a lost lease.
    PERFORM outhook.record('{}', node);
    PERFORM set_config('lock_timeout', '10ms', true);
    FOR part IN
        SELECT endpoint, coalesce(r.own, '{}') AS results, coalesce(h.own, '{}') AS reports
        FROM (SELECT endpoint, array_agg(r) AS own FROM unnest(results) r GROUP BY endpoint) r
        FULL JOIN (SELECT endpoint, array_agg(h) AS own FROM unnest(reports) h GROUP BY endpoint) h USING (endpoint)
    LOOP
        BEGIN
            RETURN QUERY SELECT *, NULL::text FROM outhook.record(part.results, node);
            PERFORM outhook.record_health(part.reports, node);
        EXCEPTION WHEN OTHERS THEN
            RETURN QUERY SELECT part.endpoint, NULL::timestamptz, SQLERRM;
        END;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION outhook.reject(source_name text, batch outhook.new_rejection[]) RETURNS void
LANGUAGE sql AS $$
    INSERT INTO outhook.rejections (source, row_id, digest, tenant, reason, content, json_columns)
    SELECT source_name, row_id, digest, tenant, reason, content, json_columns
    FROM (SELECT DISTINCT ON (digest) * FROM unnest(batch) WITH ORDINALITY) b
    ORDER BY ordinality
    ON CONFLICT (source, digest) DO UPDATE
    SET reason = excluded.reason, content = excluded.content, json_columns = excluded.json_columns;

    SELECT outhook.raise_alert(
        'outhook.source.rejected', 'source/' || source_name,
        json_build_object(
            'source', source_name,
            -- A long id is cut within its ASCII start, since a SQL_ASCII database would cut a character in two.
            'row_id', CASE WHEN length(batch[1].row_id) <= 255 THEN batch[1].row_id
                           ELSE substring(batch[1].row_id FROM '^[ -~]{0,255}') END,
            'reason', batch[1].reason),
        '1 minute');
$$;

CREATE OR REPLACE FUNCTION outhook.is_older(release text, other text) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN string_to_array(substring(release FROM '^[0-9.]+'), '.')::integer[]
     < string_to_array(substring(other FROM '^[0-9.]+'), '.')::integer[];

CREATE OR REPLACE FUNCTION outhook.admit_release(release text) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
DECLARE
    oldest text := (SELECT max(oldest_release) FROM outhook.migrations WHERE outhook.is_older(release, oldest_release));
BEGIN
    IF oldest IS NOT NULL THEN
        RAISE object_not_in_prerequisite_state
        USING MESSAGE = format('the schema needs outhook %s or later, and this is %s: upgrade outhook', oldest, release);
    END IF;
    RETURN true;
END $$;

CREATE OR REPLACE FUNCTION outhook.admit_node() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock_shared(x'6f686b30'::integer, 1);
    PERFORM outhook.admit_release(NEW.release);
    RETURN NEW;
END $$;

CREATE OR REPLACE TRIGGER admit BEFORE INSERT ON outhook.nodes FOR EACH ROW EXECUTE FUNCTION outhook.admit_node();

CREATE OR REPLACE FUNCTION outhook.raise_oldest_release(oldest text, entry outhook.audit_entry) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
    IF EXISTS (SELECT FROM outhook.migrations WHERE NOT outhook.is_older(oldest_release, oldest)) THEN
        RETURN 'raised';
    ELSIF NOT entry.by_operator AND EXISTS (
        SELECT FROM outhook.migrations WHERE outhook.is_older(coalesce(applied_by, '0.1.0'), oldest)
    ) THEN
        RETURN 'needs_operator';
    END IF;

    PERFORM pg_advisory_xact_lock(x'6f686b30'::integer, 1);
    DELETE FROM outhook.nodes WHERE outhook.is_older(release, oldest) AND expires_at < now();
    IF EXISTS (SELECT FROM outhook.nodes WHERE outhook.is_older(release, oldest)) THEN
        RETURN 'old_node_alive';
    END IF;

    UPDATE outhook.migrations SET oldest_release = oldest
    WHERE name = (SELECT max(name) FROM outhook.migrations) AND outhook.is_older(oldest_release, oldest);
    IF FOUND THEN
        -- It concerns every tenant, whichever one's feature has led to it.
        entry.tenant := NULL;
        PERFORM outhook.audit(entry);
    END IF;
    RETURN 'raised';
END $$;

CREATE OR REPLACE FUNCTION outhook.is_as_seen(state text, seen text) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN seen IS NULL OR state = seen OR (seen = 'pending' AND state = 'parked');

CREATE OR REPLACE FUNCTION outhook.lock_as_seen(endpoint_key bigint, event_seq bigint, seen text) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
    PERFORM outhook.lock_endpoints(ARRAY[endpoint_key]);
    RETURN outhook.is_as_seen((SELECT state FROM outhook.deliveries WHERE event = event_seq AND endpoint = endpoint_key), seen);
END $$;

CREATE OR REPLACE FUNCTION outhook.replay(lane bigint, events bigint[], keep_schedule boolean) RETURNS integer
LANGUAGE plpgsql
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off
AS $$
DECLARE
    hurried  integer;
    requeued integer;
    is_feed  boolean;
BEGIN
    PERFORM outhook.lock_endpoints(ARRAY[lane]);
    SELECT all_tenants INTO is_feed FROM outhook.endpoints WHERE key = lane AND status IN ('active', 'paused');
    IF NOT FOUND THEN
        RETURN 0;
    END IF;

    UPDATE outhook.queue q
    SET version = q.version + 1,
        due_at = CASE WHEN q.due_at IS NOT NULL THEN
            least(q.due_at, greatest(now(), CASE WHEN keep_schedule THEN e.deliver_at END))
        END
    FROM outhook.events e
    WHERE q.endpoint = lane AND q.event = ANY (events) AND e.seq = q.event;
    GET DIAGNOSTICS hurried = ROW_COUNT;

    WITH revived AS (
        DELETE FROM outhook.settled WHERE endpoint = lane AND event = ANY (events) RETURNING *
    )
    INSERT INTO outhook.queue (event, endpoint, due_at, size, attempt_count, attempt_base, version, in_line, dedupe_key)
    SELECT r.event, lane,
           CASE WHEN l.event IS NULL THEN greatest(now(), CASE WHEN keep_schedule THEN e.deliver_at END) END,
           octet_length(e.payload), r.attempt_count, r.attempt_count, r.version + 1, l.event IS NOT NULL,
           CASE WHEN NOT is_feed THEN e.dedupe_key END
    FROM revived r
    JOIN outhook.events e ON e.seq = r.event
    LEFT JOIN outhook.lines l ON l.endpoint = lane AND l.event = r.event;
    GET DIAGNOSTICS requeued = ROW_COUNT;

    PERFORM outhook.advance(lane, ordering_key, 0)
    FROM (SELECT DISTINCT ordering_key FROM outhook.lines WHERE endpoint = lane AND event = ANY (events)) l;

    INSERT INTO outhook.wakeups (endpoints) VALUES (ARRAY[lane]);
    RETURN hurried + requeued;
END $$;

CREATE OR REPLACE FUNCTION outhook.advance_bulk(bulk_id uuid) RETURNS bigint[]
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off
AS $$
DECLARE
    job     outhook.bulks;
    batch   outhook.bulk_batches;
    lane    record;
    lanes   bigint[] := '{}';
    changes integer := 0;
    allowed integer;
BEGIN
    SELECT * INTO job FROM outhook.bulks WHERE id = bulk_id AND finished_at IS NULL FOR NO KEY UPDATE;
    IF job.rate_limit IS NOT NULL AND job.action = 'replay' AND EXISTS (
        SELECT FROM outhook.sending WHERE paused UNION ALL SELECT FROM outhook.tenants WHERE id = job.tenant AND suspended
    ) THEN
        UPDATE outhook.bulks SET paced_until = now() WHERE id = bulk_id;
        RETURN lanes;
    ELSIF job.rate_limit IS NOT NULL THEN
        job.paced_until := greatest(coalesce(job.paced_until, now() - make_interval(secs => greatest(1, 1.001 / job.rate_limit))),
                                    now() - make_interval(secs => greatest(2, 2 / job.rate_limit)));
        allowed := floor(date_part('epoch', now() - job.paced_until) * job.rate_limit);
    END IF;
    IF allowed < 1 THEN
        RETURN lanes;
    END IF;
    DELETE FROM outhook.bulk_batches WHERE bulk = job.id AND position = job.examined RETURNING * INTO batch;
    IF NOT FOUND THEN
        RETURN lanes;
    END IF;
    IF allowed < cardinality(batch.events) THEN
        INSERT INTO outhook.bulk_batches (bulk, position, events, endpoints, states)
        VALUES (job.id, batch.position + allowed,
                batch.events[allowed + 1:], batch.endpoints[allowed + 1:], batch.states[allowed + 1:]);
        SELECT batch.events[:allowed], batch.endpoints[:allowed], batch.states[:allowed]
        INTO batch.events, batch.endpoints, batch.states;
    END IF;
    PERFORM outhook.lock_endpoints(batch.endpoints);

    -- A delivery that has moved on since the start, say by a second click, is left alone.
    FOR lane IN
        SELECT b.endpoint, array_agg(b.event) AS events
        FROM unnest(batch.events, batch.endpoints, batch.states) b (event, endpoint, seen)
        CROSS JOIN LATERAL (SELECT state FROM outhook.deliveries WHERE event = b.event AND endpoint = b.endpoint OFFSET 0) d
        WHERE d.state = ANY (job.states) AND outhook.is_as_seen(d.state, b.seen)
        GROUP BY b.endpoint
    LOOP
        lanes := lanes || lane.endpoint;
        changes := changes + CASE job.action
            WHEN 'replay' THEN outhook.replay(lane.endpoint, lane.events, keep_schedule => true)
            ELSE outhook.discard(lane.endpoint, lane.events)
        END;
    END LOOP;

    UPDATE outhook.bulks
    SET examined = examined + cardinality(batch.events), changed = changed + changes,
        paced_until = job.paced_until + make_interval(secs => cardinality(batch.events) / rate_limit),
        finished_at = CASE WHEN examined + cardinality(batch.events) = total THEN now() END
    WHERE id = bulk_id;
    RETURN lanes;
END $$;

CREATE OR REPLACE FUNCTION outhook.journal_attempts() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO outhook.journal (at, attempted, succeeded, duration_ms)
    SELECT now(), array_agg(endpoint), array_agg(coalesce(status_code / 100 = 2, error IS NULL)),
           array_agg(duration_ms)
    FROM made HAVING count(*) > 0;
    RETURN NULL;
END $$;

CREATE OR REPLACE VIEW outhook.overdue AS
    SELECT t.endpoint,
           (SELECT greatest(due_at, h.held_until) FROM outhook.queue
            WHERE endpoint = t.endpoint AND due_at <= now() ORDER BY due_at LIMIT 1) AS since
    FROM outhook.totals t JOIN outhook.endpoints e ON e.key = t.endpoint
    CROSS JOIN LATERAL (SELECT * FROM outhook.holds WHERE endpoint = t.endpoint OFFSET 0) h
    WHERE t.pending > 0 AND e.status = 'active' AND e.url <> 'pull:' AND h.hold IS NULL;

CREATE OR REPLACE VIEW outhook.keys AS
    SELECT seq, id, hash, role, tenant, name, expires_at, created_at FROM outhook.api_keys
    WHERE outhook.admit_release('0.1.0');

CREATE OR REPLACE VIEW outhook.live_endpoints AS
    SELECT key, tenant, id, status, disabled_reason, untidy, version, created_at, updated_at, url, settings, sealed,
           failing_since, last_error, circuit
    FROM outhook.current_endpoints WHERE outhook.admit_release('0.1.0');

CREATE OR REPLACE FUNCTION outhook.ingest(batch outhook.new_event[], all_or_nothing boolean, node uuid)
RETURNS TABLE (ordinal integer, outcome text, event bigint, endpoint bigint, at timestamptz)
LANGUAGE sql AS $$
    SELECT outhook.admit_release('0.1.0');
    SELECT ordinal, replace(outcome, 'first_in_line', 'in_line'), event, endpoint, at
    FROM outhook.store_events(batch, NULL, NULL, all_or_nothing, node, NULL)
$$;

CREATE OR REPLACE FUNCTION outhook.read_lanes(requests outhook.lane_request[])
RETURNS TABLE (
    endpoint bigint, event bigint, due_at timestamptz, size integer, attempt_count integer,
    attempt_base integer, version integer, in_line boolean, id text, type text, payload bytea,
    ordering_key text, correlation_id text, causation_id text, traceparent text, retry jsonb,
    occurred_at timestamptz
)
LANGUAGE sql STABLE AS $$
    SELECT outhook.admit_release('0.1.0');
    SELECT endpoint, event, due_at, size, attempt_count, attempt_base, version, in_line, id, type, payload,
           ordering_key, correlation_id, causation_id, traceparent, retry::jsonb, occurred_at
    FROM outhook.read_due(requests, outhook.history())
$$;

CREATE OR REPLACE FUNCTION outhook.create_endpoint(
    tenant text, id text, status text, type_patterns text[], channels text[], ordered boolean,
    url text, settings text, sealed bytea, max_endpoints bigint
) RETURNS text LANGUAGE sql AS $$
    SELECT outhook.admit_release('0.1.0');
    WITH place AS (SELECT outhook.reserve_endpoint($1, $2, false, $10) AS outcome), made AS (
        INSERT INTO outhook.endpoints (tenant, id, status, type_patterns, channels, ordered, url, settings, sealed, disabled_reason)
        SELECT $1, $2, $3, $4, $5, $6, $7, $8, $9, CASE $3 WHEN 'disabled' THEN 'manual' END FROM place WHERE outcome = 'created'
    )
    TABLE place
$$;

CREATE OR REPLACE FUNCTION outhook.fail_as_unjudged(ordinal bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RAISE SQLSTATE 'OH412' USING MESSAGE = ordinal::text,
        DETAIL = 'This is harmless: a node has yet to read a rule that applies to the event with this number.';
END $$;

CREATE OR REPLACE FUNCTION outhook.passes(ordinal bigint, verdicts jsonb, digest text, endpoint bigint)
RETURNS boolean LANGUAGE sql STABLE
RETURN digest IS NULL OR coalesce(
    (verdicts -> digest)::boolean, (verdicts -> 'endpoints') @> to_jsonb(endpoint), outhook.fail_as_unjudged(ordinal)
);
