-- Every change to a delivery. Each function is called as one statement, so no transaction ever
-- waits for a client.
--
-- The queue swings between empty and millions of rows faster than statistics follow, and a plan
-- cached while it was empty would scan it. So the hot functions leave the planner no choice: SET
-- clauses rule out scans, `OFFSET 0` keeps a look-up from becoming a join, and rows are changed by
-- the `ctid` that a look-up found.

-- Whoever changes an endpoint's existing deliveries or its lines takes this lock first. Taking
-- all locks at once and in order rules out deadlock; folding them into 256 bounds their number.
CREATE FUNCTION outhook.lock_endpoints(endpoints bigint[]) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(x'6f686b31'::integer, bucket)
    FROM (SELECT DISTINCT (key % 256)::integer FROM unnest(endpoints) key ORDER BY 1) b (bucket);
END $$;

-- Makes the first delivery of a line due, unless it is parked or due already. A caller that has
-- just removed the first one says where it stood, which saves stepping over dead rows.
CREATE FUNCTION outhook.advance(lane bigint, line text, after_position bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
    UPDATE outhook.queue q
    SET due_at = greatest(now(), (SELECT deliver_at FROM outhook.events WHERE seq = q.event))
    WHERE q.endpoint = lane AND q.due_at IS NULL AND q.event = (
        SELECT event FROM outhook.lines
        WHERE endpoint = lane AND ordering_key = line AND position > after_position
        ORDER BY position LIMIT 1
    );
END $$;

-- Takes deliveries out of their lines and lets those behind them move up.
CREATE FUNCTION outhook.leave_lines(lane bigint, events bigint[]) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    line text;
BEGIN
    FOR line IN
        WITH gone AS (
            DELETE FROM outhook.lines WHERE endpoint = lane AND event = ANY (events)
            RETURNING ordering_key
        )
        SELECT DISTINCT ordering_key FROM gone
    LOOP
        PERFORM outhook.advance(lane, line, 0);
    END LOOP;
END $$;

-- Moves pending deliveries out of the queue without an attempt, and counts them.
CREATE FUNCTION outhook.settle(lane bigint, events bigint[], new_state text, reason text)
RETURNS integer LANGUAGE plpgsql AS $$
DECLARE
    moved integer;
BEGIN
    WITH gone AS (DELETE FROM outhook.queue WHERE endpoint = lane AND event = ANY (events) RETURNING *)
    INSERT INTO outhook.settled (event, endpoint, attempt_count, version, state, parked_reason)
    SELECT event, endpoint, attempt_count, version, new_state, reason FROM gone;
    GET DIAGNOSTICS moved = ROW_COUNT;
    RETURN moved;
END $$;

-- Whether a delivery with this dedupe key is pending for an endpoint or, without one, for any.
-- Only `queue_by_dedupe_key` can serve the row comparison, so no endpoint's backlog is walked.
CREATE FUNCTION outhook.is_pending(key text, lane bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM outhook.queue
        WHERE dedupe_key = key
          AND (dedupe_key, endpoint) BETWEEN (key, coalesce(lane, 0)) AND (key, coalesce(lane, 9223372036854775807))
    );
END $$;

CREATE TYPE outhook.new_event AS (
    tenant text, id text, type text, payload bytea, subject text, ordering_key text,
    channels text[], correlation_id text, causation_id text, occurred_at timestamptz,
    metadata text, traceparent text, deliver_at timestamptz, retry jsonb,
    dedupe_key text, dedupe_scope text
);

CREATE TYPE outhook.match AS (
    ordinal integer, outcome text, event bigint, endpoint bigint, due_at timestamptz, line text
);

-- Stores events and queues a delivery for each endpoint that matches.
--
-- It returns a row `now` with the time, and one for each match: `ready` if only its due time holds
-- it back, else `in_line`, `parked` or `skipped`. An event whose id is taken gets a row `repeated`
-- or `conflict` instead, and one `existing` for each delivery it has. With `all_or_nothing` a
-- conflict raises.
--
-- Against deadlock it waits for dedupe keys, then ids, tenants and endpoints, each in sorted order.
CREATE FUNCTION outhook.ingest(batch outhook.new_event[], all_or_nothing boolean, node uuid)
RETURNS TABLE (ordinal integer, outcome text, event bigint, endpoint bigint, at timestamptz)
LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_hashjoin = off
SET enable_mergejoin = off SET enable_bitmapscan = off SET jit = off SET work_mem = '64MB'
AS $$
#variable_conflict use_column
DECLARE
    seqs        bigint[];
    stored      bigint[];
    dedupe_keys text[];
    run_starts  integer[];
    run_end     integer;
    this_run    record;
    matches     outhook.match[] := '{}';
    strangers   text[];
    any_in_line boolean;
    repeat      record;
BEGIN
    -- The caller is about to acknowledge these events, whatever the database's default.
    IF current_setting('synchronous_commit') = 'off' THEN
        PERFORM set_config('synchronous_commit', 'on', true);
    END IF;
    outcome := 'now';
    at := now();
    RETURN NEXT;

    -- An event with a dedupe key must see the deliveries of those before it, so it starts a run.
    SELECT array_agg(outhook.next_seq()),
           array_agg(b.dedupe_key) FILTER (WHERE b.dedupe_key IS NOT NULL),
           1 || array_agg(b.ordinality::integer) FILTER (WHERE b.dedupe_key IS NOT NULL AND b.ordinality > 1)
    INTO seqs, dedupe_keys, run_starts
    FROM unnest(batch) WITH ORDINALITY b;
    IF dedupe_keys IS NOT NULL THEN
        PERFORM pg_advisory_xact_lock(x'6f686b32'::integer, bucket)
        FROM (SELECT DISTINCT hashtext(key) & 255 FROM unnest(dedupe_keys) key ORDER BY 1) b (bucket);
    END IF;

    WITH inserted AS (
        INSERT INTO outhook.events (
            seq, tenant, id, type, payload, subject, ordering_key, channels, correlation_id,
            causation_id, occurred_at, metadata, traceparent, deliver_at, retry, dedupe_key, dedupe_scope
        )
        SELECT seqs[ordinality], tenant, id, type, payload, subject, ordering_key, channels, correlation_id,
               causation_id, occurred_at, metadata, traceparent, deliver_at, retry, dedupe_key, dedupe_scope
        FROM unnest(batch) WITH ORDINALITY
        ORDER BY id COLLATE "C", tenant COLLATE "C", ordinality
        ON CONFLICT (id, tenant) DO NOTHING
        RETURNING seq
    )
    SELECT ARRAY(TABLE inserted) INTO stored;
    IF cardinality(stored) < cardinality(batch) THEN
        seqs := ARRAY(SELECT CASE WHEN seq IN (SELECT unnest(stored)) THEN seq END FROM unnest(seqs) seq);
    END IF;

    FOR run IN 1 .. cardinality(run_starts) LOOP
        run_end := coalesce(run_starts[run + 1] - 1, cardinality(batch));

        WITH paired AS (
            SELECT (b.ordinality + run_starts[run] - 1)::integer AS ordinal, b.seq, b.tenant, e.key,
                   octet_length(b.payload) AS size, b.dedupe_key, greatest(now(), b.deliver_at) AS due_at,
                   CASE WHEN e.ordered THEN coalesce(b.ordering_key, '') END AS line,
                   CASE
                       WHEN e.key IS NULL THEN 'stranger'
                       WHEN b.dedupe_scope IS NOT NULL
                            AND outhook.is_pending(b.dedupe_key, CASE b.dedupe_scope WHEN 'tenant' THEN e.key END)
                           THEN 'skipped'
                       WHEN e.status = 'disabled' THEN 'parked'
                       WHEN e.ordered THEN 'in_line'
                       ELSE 'ready'
                   END AS outcome
            FROM ROWS FROM (unnest(seqs[run_starts[run]:run_end]), unnest(batch[run_starts[run]:run_end]))
                 WITH ORDINALITY b (seq)
            LEFT JOIN LATERAL (
                SELECT key, status, ordered FROM outhook.endpoints
                WHERE tenant = b.tenant AND status <> 'deleted'
                  AND (type_patterns IS NULL OR b.type LIKE ANY (type_patterns))
                  AND (channels IS NULL OR channels && b.channels)
                OFFSET 0
            ) e ON true
            WHERE b.seq IS NOT NULL
        ), queued AS (
            INSERT INTO outhook.queue (event, endpoint, due_at, size, in_line, dedupe_key)
            SELECT seq, key, CASE WHEN line IS NULL THEN due_at END, size, line IS NOT NULL, dedupe_key
            FROM paired WHERE outcome NOT IN ('stranger', 'skipped')
        )
        SELECT array_agg((ordinal, outcome, seq, key, due_at, line)::outhook.match) FILTER (WHERE key IS NOT NULL) AS matches,
               array_agg(tenant) FILTER (WHERE key IS NULL) AS strangers,
               bool_or(line IS NOT NULL) AS in_line, bool_or(outcome = 'parked') AS parked, bool_or(outcome = 'skipped') AS skipped
        INTO this_run
        FROM paired;

        matches := matches || this_run.matches;
        strangers := strangers || this_run.strangers;
        any_in_line := any_in_line OR this_run.in_line;
        IF this_run.parked THEN
            PERFORM outhook.settle(m.endpoint, array_agg(m.event), 'parked', 'endpoint_disabled')
            FROM unnest(this_run.matches) m WHERE m.outcome = 'parked' GROUP BY m.endpoint;
        END IF;
        IF this_run.skipped THEN
            UPDATE outhook.events SET deduplicated = true WHERE seq = seqs[run_starts[run]];
        END IF;
    END LOOP;

    -- Only a tenant without a matching endpoint can be a new one.
    IF strangers IS NOT NULL THEN
        INSERT INTO outhook.tenants (id)
        SELECT DISTINCT stranger FROM unnest(strangers) stranger
        WHERE NOT EXISTS (SELECT FROM outhook.tenants WHERE id = stranger OFFSET 0)
        ORDER BY 1
        ON CONFLICT DO NOTHING;
    END IF;

    IF any_in_line THEN
        PERFORM outhook.lock_endpoints(ARRAY(SELECT m.endpoint FROM unnest(matches) m WHERE m.line IS NOT NULL));
        INSERT INTO outhook.lines (endpoint, event, ordering_key)
        SELECT m.endpoint, m.event, m.line FROM unnest(matches) m
        WHERE m.line IS NOT NULL AND m.outcome <> 'skipped' ORDER BY m.ordinal;
        PERFORM outhook.advance(m.endpoint, m.line, 0)
        FROM (SELECT DISTINCT m.endpoint, m.line FROM unnest(matches) m WHERE m.line IS NOT NULL) m;
    END IF;

    RETURN QUERY
    WITH woken AS (
        INSERT INTO outhook.wakeups (origin, endpoints, due_at)
        SELECT node, array_agg(m.endpoint), array_agg(m.due_at) FROM unnest(matches) m HAVING count(*) > 0
    )
    SELECT m.ordinal, m.outcome, m.event, m.endpoint, m.due_at FROM unnest(matches) m;

    IF cardinality(stored) = cardinality(batch) THEN
        RETURN;
    END IF;

    -- A new statement, because the insert could not see the rows of a concurrent duplicate.
    FOR repeat IN
        SELECT b.ordinality::integer AS ordinal, e.seq, e.created_at, e.deduplicated,
               e.type = b.type AND e.payload = b.payload AS same
        FROM ROWS FROM (unnest(seqs), unnest(batch)) WITH ORDINALITY b (seq)
        LEFT JOIN outhook.events e ON e.id = b.id AND e.tenant = b.tenant
        WHERE b.seq IS NULL
    LOOP
        IF repeat.seq IS NULL THEN
            RAISE serialization_failure USING MESSAGE = 'an event was erased while it was being repeated';
        ELSIF all_or_nothing AND NOT repeat.same THEN
            RAISE SQLSTATE 'OH409' USING MESSAGE = repeat.ordinal::text;
        END IF;
        RETURN QUERY
        SELECT repeat.ordinal, CASE WHEN repeat.same THEN 'repeated' ELSE 'conflict' END, repeat.seq, NULL::bigint, repeat.created_at
        UNION ALL
        SELECT repeat.ordinal, 'existing', d.event, d.endpoint, NULL FROM outhook.deliveries d WHERE d.event = repeat.seq
        UNION ALL
        SELECT repeat.ordinal, 'skipped', NULL, NULL, NULL WHERE repeat.deduplicated;
    END LOOP;
END $$;

CREATE TYPE outhook.lane_request AS (
    endpoint bigint, from_due_at timestamptz, from_event bigint, max_count integer, max_bytes integer
);

-- For each lane, the due deliveries from a position on that fit its request, with their events.
-- Rows that are not yet due or do not fit come without one: the first says where to go on.
CREATE FUNCTION outhook.read_lanes(requests outhook.lane_request[])
RETURNS TABLE (
    endpoint bigint, event bigint, due_at timestamptz, size integer, attempt_count integer,
    attempt_base integer, version integer, in_line boolean, id text, type text, payload bytea,
    ordering_key text, correlation_id text, causation_id text, traceparent text, retry jsonb,
    occurred_at timestamptz
)
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_hashjoin = off
SET enable_mergejoin = off SET enable_bitmapscan = off SET enable_sort = off SET jit = off
SET work_mem = '64MB'
AS $$
#variable_conflict use_column
BEGIN
    RETURN QUERY
    SELECT r.endpoint, q.event, q.due_at, q.size, q.attempt_count, q.attempt_base, q.version, q.in_line,
           e.id, e.type, e.payload, e.ordering_key, e.correlation_id, e.causation_id, e.traceparent,
           e.retry, coalesce(e.occurred_at, e.created_at)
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

-- Disables an endpoint on outhook's own initiative, and tells the operator.
CREATE FUNCTION outhook.disable_endpoint(lane bigint, reason text, quiet boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    disabled outhook.endpoints;
BEGIN
    UPDATE outhook.endpoints
    SET status = 'disabled', disabled_reason = reason, untidy = true, version = version + 1, updated_at = now()
    WHERE key = lane AND status IN ('active', 'paused')
    RETURNING * INTO disabled;
    IF FOUND AND NOT quiet THEN
        PERFORM outhook.alert_on_endpoint('outhook.endpoint.disabled', lane, jsonb_build_object('reason', reason), '0');
    END IF;
END $$;

CREATE FUNCTION outhook.alert_on_endpoint(type text, lane bigint, facts jsonb, at_most_every interval)
RETURNS void LANGUAGE sql AS $$
    SELECT outhook.raise_alert(
        type, 'endpoint/' || e.key,
        (jsonb_build_object('tenant', e.tenant, 'endpoint_id', e.id, 'url', e.url) || facts)::json,
        at_most_every)
    FROM outhook.endpoints e WHERE e.key = lane AND e.status <> 'deleted'
$$;

CREATE TYPE outhook.result AS (
    endpoint bigint, event bigint, version integer, number integer,
    -- delivered, retry, attempts_exhausted or endpoint_disabled
    verdict text, retry_in double precision,
    url text, started_at timestamptz, duration_ms integer, status_code integer, error text, response_body bytea
);

-- Records attempts and what follows from them. Returns each lane that has a delivery to come back
-- for, with its due time, or with NULL where the endpoint itself has changed.
-- Recording a result a second time changes nothing.
CREATE FUNCTION outhook.record(results outhook.result[], node uuid)
RETURNS TABLE (endpoint bigint, due_at timestamptz)
LANGUAGE plpgsql
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_hashjoin = off
SET enable_mergejoin = off SET enable_bitmapscan = off SET jit = off
AS $$
#variable_conflict use_column
DECLARE
    done record;
    line record;
    park record;
BEGIN
    -- The fence. With the row locked, nobody can expel this node and take over until we commit.
    PERFORM FROM outhook.nodes WHERE id = node FOR KEY SHARE;
    IF NOT FOUND THEN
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
        FOR line IN
            DELETE FROM outhook.lines l USING unnest(done.line_lanes, done.line_events) d (endpoint, event)
            WHERE l.ctid = (SELECT ctid FROM outhook.lines WHERE endpoint = d.endpoint AND event = d.event)
            RETURNING l.*
        LOOP
            PERFORM outhook.advance(line.endpoint, line.ordering_key, line.position);
        END LOOP;
        RETURN QUERY SELECT DISTINCT lane, now() FROM unnest(done.line_lanes) lane;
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
        UPDATE outhook.settled s SET attempt_count = r.number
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
        SELECT DISTINCT ON (r.endpoint, r.verdict) r.*, e.id, e.type, starts_with(e.type, 'outhook.') AS own
        FROM unnest(results) r
        CROSS JOIN LATERAL (SELECT id, type FROM outhook.events WHERE seq = r.event OFFSET 0) e
        WHERE r.verdict IN ('attempts_exhausted', 'endpoint_disabled')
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
                'event_id', park.id, 'event_type', park.type, 'attempt_count', park.number,
                'last_status_code', park.status_code, 'last_error', park.error
            ), '1 minute');
        END IF;
    END LOOP;
END $$;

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

CREATE TYPE outhook.health AS (endpoint bigint, recovered boolean, failure text, circuit text, quiet boolean);

CREATE FUNCTION outhook.record_health(reports outhook.health[], node uuid) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
    report outhook.health;
    ended  outhook.endpoint_health;
BEGIN
    PERFORM FROM outhook.nodes WHERE id = node FOR KEY SHARE;
    IF NOT FOUND THEN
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
