-- Replaying, discarding and erasing deliveries, and the changes to endpoints and tenants that call for it.

-- Gives settled deliveries a fresh retry allowance and makes pending ones due; returns how many.
-- With `keep_schedule`, none goes before its event's `deliver_at`.
CREATE FUNCTION outhook.replay(lane bigint, events bigint[], keep_schedule boolean) RETURNS integer
LANGUAGE plpgsql
SET enable_seqscan = off SET enable_hashjoin = off SET enable_mergejoin = off SET jit = off
AS $$
DECLARE
    hurried  integer;
    requeued integer;
BEGIN
    PERFORM outhook.lock_endpoints(ARRAY[lane]);
    IF NOT EXISTS (SELECT FROM outhook.endpoints WHERE key = lane AND status IN ('active', 'paused')) THEN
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
           octet_length(e.payload), r.attempt_count, r.attempt_count, r.version + 1, l.event IS NOT NULL, e.dedupe_key
    FROM revived r
    JOIN outhook.events e ON e.seq = r.event
    LEFT JOIN outhook.lines l ON l.endpoint = lane AND l.event = r.event;
    GET DIAGNOSTICS requeued = ROW_COUNT;

    PERFORM outhook.advance(lane, ordering_key, 0)
    FROM (SELECT DISTINCT ordering_key FROM outhook.lines WHERE endpoint = lane AND event = ANY (events)) l;

    INSERT INTO outhook.wakeups (endpoints) VALUES (ARRAY[lane]);
    RETURN hurried + requeued;
END $$;

-- Gives up on pending and parked deliveries; returns how many.
CREATE FUNCTION outhook.discard(lane bigint, events bigint[]) RETURNS integer
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off
AS $$
DECLARE
    discarded integer;
BEGIN
    PERFORM outhook.lock_endpoints(ARRAY[lane]);

    UPDATE outhook.settled SET state = 'discarded', parked_reason = NULL, settled_at = now()
    WHERE endpoint = lane AND event = ANY (events) AND state = 'parked';
    GET DIAGNOSTICS discarded = ROW_COUNT;
    discarded := discarded + outhook.settle(lane, events, 'discarded', NULL);

    PERFORM outhook.leave_lines(lane, events);
    INSERT INTO outhook.wakeups (endpoints) VALUES (ARRAY[lane]);
    RETURN discarded;
END $$;

-- Brings one batch of an endpoint's deliveries into step with it: a deleted endpoint's are
-- discarded, a disabled one's are parked, and those of one that is no longer ordered leave their
-- lines. Returns whether there may be more.
CREATE FUNCTION outhook.tidy(lane bigint) RETURNS boolean
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off
AS $$
DECLARE
    target outhook.endpoints;
    events bigint[];
BEGIN
    PERFORM outhook.lock_endpoints(ARRAY[lane]);
    SELECT * INTO target FROM outhook.endpoints WHERE key = lane FOR NO KEY UPDATE;

    IF target.status = 'disabled' THEN
        events := ARRAY(SELECT event FROM outhook.queue WHERE endpoint = lane LIMIT 1000);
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
        DELETE FROM outhook.lines WHERE endpoint = lane AND event = ANY (events);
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

-- Erases events with their deliveries and attempts. Returns the endpoints that had some waiting.
CREATE FUNCTION outhook.erase_events(seqs bigint[]) RETURNS bigint[]
LANGUAGE plpgsql SET enable_seqscan = off SET jit = off
AS $$
DECLARE
    lanes bigint[] := ARRAY(SELECT DISTINCT endpoint FROM outhook.deliveries WHERE event = ANY (seqs));
BEGIN
    PERFORM outhook.lock_endpoints(lanes);
    DELETE FROM outhook.queue WHERE event = ANY (seqs);
    DELETE FROM outhook.settled WHERE event = ANY (seqs);
    DELETE FROM outhook.attempts WHERE event = ANY (seqs);
    DELETE FROM outhook.events WHERE seq = ANY (seqs);
    PERFORM outhook.leave_lines(lane, seqs) FROM unnest(lanes) lane;
    INSERT INTO outhook.wakeups (endpoints) SELECT lanes WHERE lanes <> '{}';
    RETURN lanes;
END $$;

-- The lock on the tenant makes the count exact.
CREATE FUNCTION outhook.create_endpoint(
    tenant text, id text, status text, type_patterns text[], channels text[], ordered boolean,
    url text, settings text, sealed bytea, max_endpoints bigint
) RETURNS text LANGUAGE plpgsql AS $$
#variable_conflict use_column
BEGIN
    INSERT INTO outhook.tenants AS t (id) VALUES ($1) ON CONFLICT (id) DO UPDATE SET id = t.id WHERE false;
    IF EXISTS (SELECT FROM outhook.endpoints WHERE tenant = $1 AND id = $2 AND status <> 'deleted') THEN
        RETURN 'exists';
    ELSIF (SELECT count(*) FROM outhook.endpoints WHERE tenant = $1 AND status <> 'deleted') >= max_endpoints THEN
        RETURN 'tenant_full';
    END IF;
    INSERT INTO outhook.endpoints (tenant, id, status, type_patterns, channels, ordered, url, settings, sealed, disabled_reason)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, CASE $3 WHEN 'disabled' THEN 'manual' END);
    RETURN 'created';
END $$;

CREATE FUNCTION outhook.delete_endpoint(lane bigint) RETURNS bigint LANGUAGE sql AS $$
    UPDATE outhook.endpoints
    SET status = 'deleted', sealed = NULL, ordered = false, untidy = true, version = version + 1, updated_at = now()
    WHERE key = lane;
    DELETE FROM outhook.endpoint_health WHERE endpoint = lane;
    SELECT lane;
$$;

-- Ends a tenant's keys and endpoints at once, and leaves the rest to erase_step(). Returns the
-- endpoints, or NULL if there is no such tenant.
CREATE FUNCTION outhook.delete_tenant(doomed text) RETURNS bigint[] LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM outhook.tenants WHERE id = doomed;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    INSERT INTO outhook.erasures VALUES (doomed, outhook.next_seq())
    ON CONFLICT (tenant) DO UPDATE SET before_seq = excluded.before_seq;
    RETURN ARRAY(SELECT outhook.delete_endpoint(key) FROM outhook.endpoints WHERE tenant = doomed AND status <> 'deleted');
END $$;

-- Erases one batch of a deleted tenant's events, and at last its endpoints. What the tenant has
-- published since under the same id stays. Returns whether there is more.
CREATE FUNCTION outhook.erase_step(doomed text) RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    erasure outhook.erasures;
    seqs    bigint[];
BEGIN
    SELECT * INTO erasure FROM outhook.erasures WHERE tenant = doomed FOR UPDATE;
    IF NOT FOUND THEN
        RETURN false;
    END IF;
    seqs := ARRAY(SELECT seq FROM outhook.events WHERE tenant = doomed AND seq < erasure.before_seq ORDER BY seq LIMIT 500);
    IF seqs <> '{}' THEN
        PERFORM outhook.erase_events(seqs);
        RETURN true;
    END IF;
    DELETE FROM outhook.endpoints e
    WHERE tenant = doomed AND status = 'deleted' AND NOT EXISTS (SELECT FROM outhook.deliveries WHERE endpoint = e.key);
    DELETE FROM outhook.erasures WHERE tenant = doomed;
    RETURN false;
END $$;
