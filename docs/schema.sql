-- outhook's schema, for reading. Generated from migrations/ by `UPDATE_SNAPSHOTS=1 cargo test reference`.

CREATE SCHEMA outhook;

CREATE TYPE outhook.health AS (
	endpoint bigint,
	recovered boolean,
	failure text,
	circuit text,
	quiet boolean
);

CREATE TYPE outhook.lane_request AS (
	endpoint bigint,
	from_due_at timestamp with time zone,
	from_event bigint,
	max_count integer,
	max_bytes integer
);

CREATE TYPE outhook.match AS (
	ordinal integer,
	outcome text,
	event bigint,
	endpoint bigint,
	due_at timestamp with time zone,
	line text
);

CREATE TYPE outhook.new_event AS (
	tenant text,
	id text,
	type text,
	payload bytea,
	subject text,
	ordering_key text,
	channels text[],
	correlation_id text,
	causation_id text,
	occurred_at timestamp with time zone,
	metadata text,
	traceparent text,
	deliver_at timestamp with time zone,
	retry jsonb,
	dedupe_key text,
	dedupe_scope text
);

CREATE TYPE outhook.new_rejection AS (
	row_id text,
	digest bytea,
	tenant text,
	reason text,
	content text,
	json_columns text[]
);

CREATE TYPE outhook.result AS (
	endpoint bigint,
	event bigint,
	version integer,
	number integer,
	verdict text,
	retry_in double precision,
	url text,
	started_at timestamp with time zone,
	duration_ms integer,
	status_code integer,
	error text,
	response_body bytea
);

CREATE FUNCTION outhook.abandoned(first_seq bigint, last_seq bigint, cutoff timestamp with time zone) RETURNS TABLE(event bigint, endpoint bigint)
    LANGUAGE sql STABLE
    AS $$
    SELECT q.event, q.endpoint
    FROM outhook.queue q JOIN outhook.endpoints e ON e.key = q.endpoint
    WHERE q.event BETWEEN first_seq AND last_seq AND q.attempt_count = 0 AND e.status = 'paused'
      -- One that waits in line has no due time, and may have waited while the endpoint was active.
      AND coalesce(q.due_at, greatest(e.updated_at, (SELECT deliver_at FROM outhook.events WHERE seq = q.event))) < cutoff
    UNION ALL
    SELECT s.event, s.endpoint
    FROM outhook.settled s
    WHERE s.event BETWEEN first_seq AND last_seq AND s.attempt_count = 0 AND s.state = 'parked'
      AND greatest(s.settled_at, (SELECT deliver_at FROM outhook.events WHERE seq = s.event)) < cutoff
$$;

CREATE FUNCTION outhook.admit() RETURNS trigger
    LANGUAGE plpgsql
    AS $_$
DECLARE
    label CONSTANT text := 'must be 1 to 255 bytes with no control characters';
    fault text;
BEGIN
    NEW.xid := pg_current_xact_id()::text::bigint;
    -- ORMs send NULL for what was left out.
    NEW.id := coalesce(NEW.id, outhook.new_event_id());
    NEW.created_at := coalesce(NEW.created_at, now());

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
        WHEN NEW.traceparent !~ '^00-(?!0{32})[0-9a-f]{32}-(?!0{16})[0-9a-f]{16}-[0-9a-f]{2}$'
            THEN 'traceparent must be a W3C trace context, as 00-<32 hex digits>-<16 hex digits>-01'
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
                fault := 'payload is not JSON. ' || fault;
            WHEN statement_too_complex THEN NULL;
        END;
    END IF;

    IF fault IS NOT NULL THEN
        RAISE invalid_parameter_value USING MESSAGE = 'outhook: ' || fault;
    END IF;
    RETURN NEW;
END $_$;

CREATE FUNCTION outhook.advance(lane bigint, line text, after_position bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    UPDATE outhook.queue q
    SET due_at = greatest(now(), (SELECT deliver_at FROM outhook.events WHERE seq = q.event))
    WHERE q.endpoint = lane AND q.due_at IS NULL AND q.event = (
        SELECT event FROM outhook.lines
        WHERE endpoint = lane AND ordering_key = line AND position > after_position
        ORDER BY position LIMIT 1
    );
END $$;

CREATE FUNCTION outhook.advance_bulk(bulk_id uuid) RETURNS bigint[]
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
    job     outhook.bulks;
    batch   outhook.bulk_batches;
    lane    record;
    lanes   bigint[] := '{}';
    changes integer := 0;
BEGIN
    SELECT * INTO job FROM outhook.bulks WHERE id = bulk_id FOR NO KEY UPDATE;
    DELETE FROM outhook.bulk_batches WHERE bulk = job.id AND position = job.examined RETURNING * INTO batch;
    IF NOT FOUND THEN
        RETURN lanes;
    END IF;
    PERFORM outhook.lock_endpoints(batch.endpoints);

    -- A delivery that has moved on since the start, say by a second click, is left alone.
    FOR lane IN
        SELECT b.endpoint, array_agg(b.event) AS events
        FROM unnest(batch.events, batch.endpoints) b (event, endpoint)
        WHERE (SELECT state FROM outhook.deliveries WHERE event = b.event AND endpoint = b.endpoint) = ANY (job.states)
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
        finished_at = CASE WHEN examined + cardinality(batch.events) = total THEN now() END
    WHERE id = bulk_id;
    RETURN lanes;
END $$;

CREATE FUNCTION outhook.alert_on_endpoint(type text, lane bigint, facts jsonb, at_most_every interval) RETURNS void
    LANGUAGE sql
    AS $$
    SELECT outhook.raise_alert(
        type, 'endpoint/' || e.key,
        (jsonb_build_object('tenant', e.tenant, 'endpoint_id', e.id, 'url', e.url) || facts)::json,
        at_most_every)
    FROM outhook.endpoints e WHERE e.key = lane AND e.status <> 'deleted'
$$;

CREATE FUNCTION outhook.bucket_start(seconds integer, moment timestamp with time zone) RETURNS timestamp with time zone
    LANGUAGE sql IMMUTABLE
    RETURN date_bin(make_interval(secs => (seconds)::double precision), moment, '1970-01-01 00:00:00+00'::timestamp with time zone);

CREATE FUNCTION outhook.create_endpoint(tenant text, id text, status text, type_patterns text[], channels text[], ordered boolean, url text, settings text, sealed bytea, max_endpoints bigint) RETURNS text
    LANGUAGE plpgsql
    AS $_$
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
END $_$;

CREATE FUNCTION outhook.delete_endpoint(lane bigint) RETURNS bigint
    LANGUAGE sql
    AS $$
    UPDATE outhook.endpoints
    SET status = 'deleted', sealed = NULL, ordered = false, untidy = true, version = version + 1, updated_at = now()
    WHERE key = lane;
    DELETE FROM outhook.endpoint_health WHERE endpoint = lane;
    SELECT lane;
$$;

CREATE FUNCTION outhook.delete_tenant(doomed text) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
BEGIN
    DELETE FROM outhook.tenants WHERE id = doomed;
    IF NOT FOUND THEN
        RETURN NULL;
    END IF;
    INSERT INTO outhook.erasures VALUES (doomed, outhook.next_seq())
    ON CONFLICT (tenant) DO UPDATE SET before_seq = excluded.before_seq;
    RETURN ARRAY(SELECT outhook.delete_endpoint(key) FROM outhook.endpoints WHERE tenant = doomed AND status <> 'deleted');
END $$;

CREATE FUNCTION outhook.disable_endpoint(lane bigint, reason text, quiet boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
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

CREATE FUNCTION outhook.discard(lane bigint, events bigint[]) RETURNS integer
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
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

CREATE FUNCTION outhook.erase_events(seqs bigint[]) RETURNS bigint[]
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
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

CREATE FUNCTION outhook.erase_rejections() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    DELETE FROM outhook.rejections WHERE tenant = OLD.id;
    RETURN NULL;
END $$;

CREATE FUNCTION outhook.erase_step(doomed text) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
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

CREATE FUNCTION outhook.first_seq_at(moment timestamp with time zone) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN (LEAST(GREATEST(((floor(date_part('epoch'::text, moment)))::bigint - 1577836800), (0)::bigint), (2147483647)::bigint) << 32);

CREATE FUNCTION outhook.fold_journal(max_rows integer) RETURNS integer
    LANGUAGE plpgsql
    SET jit TO 'off'
    SET work_mem TO '32MB'
    SET enable_sort TO 'off'
    AS $$
DECLARE
    folded integer;
BEGIN
    -- Two folds would update the same rows in different orders.
    PERFORM pg_advisory_xact_lock(x'6f686b33'::integer, 0);

    WITH taken AS (
        DELETE FROM outhook.journal WHERE ctid = ANY (ARRAY(SELECT ctid FROM outhook.journal LIMIT max_rows))
        RETURNING *, outhook.bucket_start(60, at) AS minute
    ), moves AS (
        SELECT endpoint, sum(pending) AS pending, sum(delivered) AS delivered,
               sum(parked) AS parked, sum(discarded) AS discarded
        FROM (
            SELECT unnest(pending), sign, 0, 0, 0 FROM taken
            UNION ALL SELECT unnest(delivered), 0, sign, 0, 0 FROM taken
            UNION ALL SELECT unnest(parked), 0, 0, sign, 0 FROM taken
            UNION ALL SELECT unnest(discarded), 0, 0, 0, sign FROM taken
        ) move (endpoint, pending, delivered, parked, discarded)
        GROUP BY endpoint
    ), counted AS (
        INSERT INTO outhook.totals AS t (endpoint, pending, delivered, parked, discarded)
        SELECT scope, sum(pending), sum(delivered), sum(parked), sum(discarded)
        FROM moves, unnest(ARRAY[endpoint, 0]) scope
        GROUP BY scope
        ON CONFLICT (endpoint) DO UPDATE
        SET pending = t.pending + excluded.pending, delivered = t.delivered + excluded.delivered,
            parked = t.parked + excluded.parked, discarded = t.discarded + excluded.discarded
    ), minutes AS (
        SELECT endpoint, minute, count(*) FILTER (WHERE succeeded) AS delivered,
               count(*) FILTER (WHERE NOT succeeded) AS failed,
               count(*) FILTER (WHERE succeeded IS NULL) AS parked, sum(duration_ms) AS duration_ms
        FROM (
            SELECT minute, unnest(attempted), unnest(succeeded), unnest(duration_ms) FROM taken
            UNION ALL SELECT minute, unnest(parked), NULL, 0 FROM taken WHERE minute IS NOT NULL
        ) outcome (minute, endpoint, succeeded, duration_ms)
        GROUP BY endpoint, minute
    ), charted AS (
        INSERT INTO outhook.outcomes AS o (endpoint, seconds, starts_at, delivered, failed, parked, duration_ms)
        SELECT scope, width, outhook.bucket_start(width, minute),
               sum(delivered), sum(failed), sum(parked), sum(duration_ms)
        FROM minutes, unnest(ARRAY[endpoint, 0]) scope, unnest(ARRAY[60, 3600]) width
        GROUP BY 1, 2, 3
        ON CONFLICT (endpoint, seconds, starts_at) DO UPDATE
        SET delivered = o.delivered + excluded.delivered, failed = o.failed + excluded.failed,
            parked = o.parked + excluded.parked, duration_ms = o.duration_ms + excluded.duration_ms
    )
    SELECT count(*) INTO folded FROM taken;
    RETURN folded;
END $$;

CREATE FUNCTION outhook.heartbeat(me uuid, lease interval, wants_work boolean, known_slots integer) RETURNS TABLE(nodes integer, share integer, slots integer[])
    LANGUAGE plpgsql
    AS $$
DECLARE
    held integer;
BEGIN
    UPDATE outhook.nodes SET expires_at = now() + lease, working = wants_work WHERE id = me;
    IF NOT FOUND THEN
        RETURN;
    END IF;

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

CREATE FUNCTION outhook.ingest(batch outhook.new_event[], all_or_nothing boolean, node uuid) RETURNS TABLE(ordinal integer, outcome text, event bigint, endpoint bigint, at timestamp with time zone)
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    SET work_mem TO '64MB'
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

CREATE FUNCTION outhook.is_label(value text) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN (((octet_length(value) >= 1) AND (octet_length(value) <= 255)) AND (value !~ '[\x01-\x1f\x7f-\x9f]'::text));

CREATE FUNCTION outhook.is_dedupe(dedupe jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN (jsonb_typeof((dedupe -> 'key'::text)) = 'string'::text) THEN (outhook.is_label((dedupe ->> 'key'::text)) AND ((dedupe - 'key'::text) = ANY (ARRAY['{}'::jsonb, '{"scope": "tenant"}'::jsonb, '{"scope": "global"}'::jsonb]))) ELSE false END;

CREATE FUNCTION outhook.is_delay(seconds jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN ((jsonb_typeof(seconds) = 'number'::text) AND ((seconds >= '0'::jsonb) AND (seconds <= '604800'::jsonb)));

CREATE FUNCTION outhook.is_pending(key text, lane bigint) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
    RETURN EXISTS (
        SELECT FROM outhook.queue
        WHERE dedupe_key = key
          AND (dedupe_key, endpoint) BETWEEN (key, coalesce(lane, 0)) AND (key, coalesce(lane, 9223372036854775807))
    );
END $$;

CREATE FUNCTION outhook.is_retry_policy(policy jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN (jsonb_typeof(policy) <> 'object'::text) THEN false WHEN (jsonb_typeof((policy -> 'delays_seconds'::text)) = 'array'::text) THEN (((policy - 'delays_seconds'::text) = '{}'::jsonb) AND (jsonb_array_length((policy -> 'delays_seconds'::text)) < 50) AND (true = ALL (SELECT outhook.is_delay(d.value) AS is_delay FROM jsonb_array_elements((is_retry_policy.policy -> 'delays_seconds'::text)) d(value)))) ELSE ((((policy - ARRAY['max_attempts'::text, 'base_seconds'::text, 'max_seconds'::text]) = '{}'::jsonb) AND (((policy -> 'max_attempts'::text))::text ~ '^([1-9]|[1-4][0-9]|50)$'::text) AND outhook.is_delay(COALESCE((policy -> 'base_seconds'::text), '0'::jsonb)) AND outhook.is_delay(COALESCE((policy -> 'max_seconds'::text), '0'::jsonb)) AND (((policy -> 'base_seconds'::text) > (policy -> 'max_seconds'::text)) IS NOT TRUE)) IS TRUE) END;

CREATE FUNCTION outhook.journal_attempts() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO outhook.journal (at, attempted, succeeded, duration_ms)
    SELECT now(), array_agg(endpoint), array_agg((status_code / 100 = 2) IS TRUE), array_agg(duration_ms)
    FROM made HAVING count(*) > 0;
    RETURN NULL;
END $$;

CREATE FUNCTION outhook.journal_queue() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO outhook.journal (sign, pending)
    SELECT CASE TG_OP WHEN 'INSERT' THEN 1 ELSE -1 END, ARRAY(SELECT endpoint FROM changed)
    WHERE EXISTS (SELECT FROM changed);
    RETURN NULL;
END $$;

CREATE FUNCTION outhook.journal_settled() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF TG_OP <> 'DELETE' THEN
        INSERT INTO outhook.journal (at, delivered, parked, discarded)
        SELECT CASE TG_OP WHEN 'INSERT' THEN now() END,
               array_agg(endpoint) FILTER (WHERE state = 'delivered'),
               array_agg(endpoint) FILTER (WHERE state = 'parked'),
               array_agg(endpoint) FILTER (WHERE state = 'discarded')
        FROM entered HAVING count(*) > 0;
    END IF;
    IF TG_OP <> 'INSERT' THEN
        INSERT INTO outhook.journal (sign, delivered, parked, discarded)
        SELECT -1,
               array_agg(endpoint) FILTER (WHERE state = 'delivered'),
               array_agg(endpoint) FILTER (WHERE state = 'parked'),
               array_agg(endpoint) FILTER (WHERE state = 'discarded')
        FROM departed HAVING count(*) > 0;
    END IF;
    RETURN NULL;
END $$;

CREATE FUNCTION outhook.leave_lines(lane bigint, events bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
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

CREATE FUNCTION outhook.lock_endpoints(endpoints bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM pg_advisory_xact_lock(x'6f686b31'::integer, bucket)
    FROM (SELECT DISTINCT (key % 256)::integer FROM unnest(endpoints) key ORDER BY 1) b (bucket);
END $$;

CREATE FUNCTION outhook.new_event_id() RETURNS text
    LANGUAGE sql
    RETURN ((((lpad(to_hex(((date_part('epoch'::text, clock_timestamp()) * (1000)::double precision))::bigint), 12, '0'::text) || '7'::text) || substr((gen_random_uuid())::text, 16)))::uuid)::text;

CREATE SEQUENCE outhook.counter
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;

CREATE FUNCTION outhook.next_seq() RETURNS bigint
    LANGUAGE sql
    RETURN (outhook.first_seq_at(now()) | (nextval('outhook.counter'::regclass) & '4294967295'::bigint));

CREATE FUNCTION outhook.poll_wakeups(since pg_snapshot, me uuid) RETURNS TABLE(snapshot text, now timestamp with time zone, endpoints bigint[], due_at timestamp with time zone[])
    LANGUAGE plpgsql STABLE
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $$
BEGIN
    RETURN QUERY
    SELECT pg_current_snapshot()::text, now(), coalesce(array_agg(lane), '{}'), coalesce(array_agg(due), '{}')
    FROM (
        SELECT lane, CASE WHEN every(due IS NOT NULL) THEN min(due) END AS due
        FROM (
            SELECT * FROM outhook.wakeups
            WHERE xid >= pg_snapshot_xmax(since) AND xid < pg_snapshot_xmax(pg_current_snapshot())
            UNION ALL
            SELECT * FROM outhook.wakeups WHERE xid = ANY (ARRAY(SELECT pg_snapshot_xip(since)))
        ) w, unnest(w.endpoints, w.due_at) woken (lane, due)
        WHERE w.origin IS DISTINCT FROM me
        GROUP BY lane
    ) lanes;
END $$;

CREATE FUNCTION outhook.prune_events(after_seq bigint, until_seq bigint, cutoff timestamp with time zone, OUT last_seq bigint, OUT pruned bigint, OUT kept bigint, OUT discarded bigint) RETURNS record
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
    AS $$
DECLARE
    first_seq bigint;
    lanes     bigint[];
BEGIN
    SELECT min(seq), max(seq), count(*) INTO first_seq, last_seq, kept
    FROM (
        SELECT seq FROM outhook.events
        WHERE seq > after_seq AND seq <= least(until_seq, outhook.first_seq_at(cutoff) - 1)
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

CREATE FUNCTION outhook.prune_leftovers(cutoff timestamp with time zone) RETURNS boolean
    LANGUAGE sql
    SET jit TO 'off'
    AS $$
    WITH tombstones AS (
        DELETE FROM outhook.endpoints WHERE key IN (
            SELECT key FROM outhook.endpoints
            WHERE status = 'deleted' AND NOT untidy AND updated_at < cutoff
              AND NOT EXISTS (SELECT FROM outhook.deliveries WHERE endpoint = key OFFSET 0)
            LIMIT 1000
        ) RETURNING 1
    ), expired_keys AS (
        DELETE FROM outhook.keys WHERE seq IN (SELECT seq FROM outhook.keys WHERE expires_at < now() LIMIT 1000)
        RETURNING 1
    ), finished_bulks AS (
        DELETE FROM outhook.bulks WHERE id IN (
            SELECT id FROM outhook.bulks WHERE finished_at < now() - interval '7 days' LIMIT 1000
        ) RETURNING 1
    ), batches_of_erased_tenants AS (
        DELETE FROM outhook.bulk_batches WHERE (bulk, position) IN (
            SELECT bulk, position FROM outhook.bulk_batches
            WHERE NOT EXISTS (SELECT FROM outhook.bulks WHERE id = bulk) LIMIT 1000
        ) RETURNING 1
    ), totals_of_erased_endpoints AS (
        DELETE FROM outhook.totals
        WHERE (pending, delivered, parked, discarded) = (0, 0, 0, 0) AND endpoint IN (
            SELECT endpoint FROM outhook.totals
            WHERE endpoint <> 0 AND NOT EXISTS (SELECT FROM outhook.endpoints WHERE key = endpoint)
            FOR UPDATE SKIP LOCKED
        ) RETURNING 1
    ), old_buckets AS (
        DELETE FROM outhook.outcomes WHERE ctid = ANY (ARRAY(
            SELECT ctid FROM outhook.outcomes WHERE seconds = 60 AND starts_at < now() - interval '1 hour'
            UNION ALL
            SELECT ctid FROM outhook.outcomes WHERE seconds = 3600 AND starts_at < now() - interval '7 days'
            LIMIT 10000
        )) RETURNING 1
    )
    SELECT EXISTS (
        TABLE tombstones UNION ALL TABLE expired_keys UNION ALL TABLE finished_bulks
        UNION ALL TABLE batches_of_erased_tenants UNION ALL TABLE totals_of_erased_endpoints
        UNION ALL TABLE old_buckets
    )
$$;

CREATE FUNCTION outhook.publish(tenant text, type text, payload text, id text DEFAULT NULL::text, subject text DEFAULT NULL::text, ordering_key text DEFAULT NULL::text, channels text[] DEFAULT NULL::text[], correlation_id text DEFAULT NULL::text, causation_id text DEFAULT NULL::text, occurred_at timestamp with time zone DEFAULT NULL::timestamp with time zone, metadata jsonb DEFAULT NULL::jsonb, traceparent text DEFAULT NULL::text, deliver_at timestamp with time zone DEFAULT NULL::timestamp with time zone, retry jsonb DEFAULT NULL::jsonb, dedupe jsonb DEFAULT NULL::jsonb) RETURNS text
    LANGUAGE plpgsql
    AS $_$
BEGIN
    -- Drawn here because RETURNING would need the right to read the table.
    id := coalesce(id, outhook.new_event_id());
    INSERT INTO outhook.outbox (
        tenant, type, payload, id, subject, ordering_key, channels, correlation_id, causation_id,
        occurred_at, metadata, traceparent, deliver_at, retry, dedupe
    ) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15);
    RETURN id;
END $_$;

CREATE FUNCTION outhook.publish(tenant text, type text, payload json, id text DEFAULT NULL::text, subject text DEFAULT NULL::text, ordering_key text DEFAULT NULL::text, channels text[] DEFAULT NULL::text[], correlation_id text DEFAULT NULL::text, causation_id text DEFAULT NULL::text, occurred_at timestamp with time zone DEFAULT NULL::timestamp with time zone, metadata jsonb DEFAULT NULL::jsonb, traceparent text DEFAULT NULL::text, deliver_at timestamp with time zone DEFAULT NULL::timestamp with time zone, retry jsonb DEFAULT NULL::jsonb, dedupe jsonb DEFAULT NULL::jsonb) RETURNS text
    LANGUAGE sql
    RETURN outhook.publish(tenant, type, (payload)::text, id, subject, ordering_key, channels, correlation_id, causation_id, occurred_at, metadata, traceparent, deliver_at, retry, dedupe);

CREATE FUNCTION outhook.publish(tenant text, type text, payload jsonb, id text DEFAULT NULL::text, subject text DEFAULT NULL::text, ordering_key text DEFAULT NULL::text, channels text[] DEFAULT NULL::text[], correlation_id text DEFAULT NULL::text, causation_id text DEFAULT NULL::text, occurred_at timestamp with time zone DEFAULT NULL::timestamp with time zone, metadata jsonb DEFAULT NULL::jsonb, traceparent text DEFAULT NULL::text, deliver_at timestamp with time zone DEFAULT NULL::timestamp with time zone, retry jsonb DEFAULT NULL::jsonb, dedupe jsonb DEFAULT NULL::jsonb) RETURNS text
    LANGUAGE sql
    RETURN outhook.publish(tenant, type, (payload)::text, id, subject, ordering_key, channels, correlation_id, causation_id, occurred_at, metadata, traceparent, deliver_at, retry, dedupe);

CREATE FUNCTION outhook.raise_alert(type text, subject text, payload json, at_most_every interval) RETURNS void
    LANGUAGE sql
    AS $_$
    INSERT INTO outhook.alerts (type, subject, payload)
    SELECT $1, $2, $3
    WHERE NOT EXISTS (
        SELECT FROM outhook.alerts a
        WHERE a.subject = $2 AND a.type = $1 AND a.raised_at > clock_timestamp() - at_most_every
    )
$_$;

CREATE FUNCTION outhook.read_lanes(requests outhook.lane_request[]) RETURNS TABLE(endpoint bigint, event bigint, due_at timestamp with time zone, size integer, attempt_count integer, attempt_base integer, version integer, in_line boolean, id text, type text, payload bytea, ordering_key text, correlation_id text, causation_id text, traceparent text, retry jsonb, occurred_at timestamp with time zone)
    LANGUAGE plpgsql STABLE
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET work_mem TO '64MB'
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

CREATE TABLE outhook.outbox (
    seq bigint NOT NULL,
    xid bigint DEFAULT 0 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    tenant text NOT NULL,
    type text NOT NULL,
    payload text NOT NULL,
    id text DEFAULT outhook.new_event_id() NOT NULL,
    subject text,
    ordering_key text,
    channels text[],
    correlation_id text,
    causation_id text,
    occurred_at timestamp with time zone,
    metadata jsonb,
    traceparent text,
    deliver_at timestamp with time zone,
    retry jsonb,
    dedupe jsonb
)
WITH (vacuum_truncate=off, autovacuum_vacuum_cost_delay='1');

CREATE FUNCTION outhook.read_outbox(from_seq bigint, seen pg_snapshot, max_rows integer) RETURNS SETOF outhook.outbox
    LANGUAGE plpgsql STABLE
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    SET lock_timeout TO '5s'
    AS $$
BEGIN
    RETURN QUERY
    SELECT * FROM outhook.outbox
    WHERE seq >= least(from_seq, (
        SELECT min(late.seq)
        FROM (
            SELECT pg_snapshot_xmax(seen)::text::bigint, pg_snapshot_xmax(pg_current_snapshot())::text::bigint - 1
            UNION ALL
            SELECT x::text::bigint, x::text::bigint FROM pg_snapshot_xip(seen) x
            WHERE pg_visible_in_snapshot(x, pg_current_snapshot())
        ) ended (low, high)
        CROSS JOIN LATERAL (
            SELECT seq FROM outhook.outbox WHERE xid BETWEEN ended.low AND ended.high OFFSET 0
        ) late
    ))
    ORDER BY seq
    LIMIT max_rows;
END $$;

CREATE FUNCTION outhook.record(results outhook.result[], node uuid) RETURNS TABLE(endpoint bigint, due_at timestamp with time zone)
    LANGUAGE plpgsql
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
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

CREATE FUNCTION outhook.record_health(reports outhook.health[], node uuid) RETURNS void
    LANGUAGE plpgsql
    AS $$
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

CREATE FUNCTION outhook.reject(source_name text, batch outhook.new_rejection[]) RETURNS void
    LANGUAGE sql
    AS $$
    INSERT INTO outhook.rejections (source, row_id, digest, tenant, reason, content, json_columns)
    SELECT source_name, row_id, digest, tenant, reason, content, json_columns
    FROM (SELECT DISTINCT ON (digest) * FROM unnest(batch) WITH ORDINALITY) b
    ORDER BY ordinality
    ON CONFLICT (source, digest) DO UPDATE
    SET reason = excluded.reason, content = excluded.content, json_columns = excluded.json_columns;

    SELECT outhook.raise_alert(
        'outhook.source.rejected', 'source/' || source_name,
        json_build_object('source', source_name, 'row_id', left(batch[1].row_id, 255), 'reason', batch[1].reason),
        '1 minute');
$$;

CREATE FUNCTION outhook.replay(lane bigint, events bigint[], keep_schedule boolean) RETURNS integer
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_hashjoin TO 'off'
    SET enable_mergejoin TO 'off'
    SET jit TO 'off'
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

CREATE FUNCTION outhook.settle(lane bigint, events bigint[], new_state text, reason text) RETURNS integer
    LANGUAGE plpgsql
    AS $$
DECLARE
    moved integer;
BEGIN
    WITH gone AS (DELETE FROM outhook.queue WHERE endpoint = lane AND event = ANY (events) RETURNING *)
    INSERT INTO outhook.settled (event, endpoint, attempt_count, version, state, parked_reason)
    SELECT event, endpoint, attempt_count, version, new_state, reason FROM gone;
    GET DIAGNOSTICS moved = ROW_COUNT;
    RETURN moved;
END $$;

CREATE FUNCTION outhook.sweep() RETURNS TABLE(endpoint bigint, due_at timestamp with time zone)
    LANGUAGE sql STABLE
    SET enable_seqscan TO 'off'
    SET enable_sort TO 'off'
    SET jit TO 'off'
    AS $$
    WITH RECURSIVE lanes AS (
        (SELECT endpoint, due_at FROM outhook.queue WHERE due_at IS NOT NULL ORDER BY 1, 2 LIMIT 1)
        UNION ALL
        SELECT next.* FROM lanes, LATERAL (
            SELECT endpoint, due_at FROM outhook.queue
            WHERE due_at IS NOT NULL AND endpoint > lanes.endpoint ORDER BY 1, 2 LIMIT 1
        ) next
    )
    TABLE lanes
    UNION ALL
    SELECT key, NULL FROM outhook.endpoints WHERE untidy
$$;

CREATE FUNCTION outhook.tidy(lane bigint) RETURNS boolean
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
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

CREATE FUNCTION outhook.wake_changed_endpoint() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    INSERT INTO outhook.wakeups (endpoints) VALUES (ARRAY[NEW.key]);
    RETURN NULL;
END $$;

CREATE TABLE outhook.alerts (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    type text NOT NULL,
    subject text NOT NULL,
    payload json NOT NULL,
    raised_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    published boolean DEFAULT false NOT NULL
);

CREATE TABLE outhook.attempts (
    event bigint NOT NULL,
    endpoint bigint NOT NULL,
    started_at timestamp with time zone NOT NULL,
    number integer NOT NULL,
    duration_ms integer NOT NULL,
    status_code integer,
    url text NOT NULL,
    error text,
    response_body bytea
);

CREATE TABLE outhook.bulk_batches (
    bulk uuid NOT NULL,
    "position" bigint NOT NULL,
    events bigint[] NOT NULL,
    endpoints bigint[] NOT NULL
);

CREATE TABLE outhook.bulks (
    id uuid NOT NULL,
    tenant text COLLATE pg_catalog."C",
    action text NOT NULL,
    states text[] NOT NULL,
    total bigint NOT NULL,
    examined bigint DEFAULT 0 NOT NULL,
    changed bigint DEFAULT 0 NOT NULL,
    finished_at timestamp with time zone,
    CONSTRAINT bulks_action_check CHECK ((action = ANY (ARRAY['replay'::text, 'discard'::text])))
);

CREATE TABLE outhook.queue (
    event bigint NOT NULL,
    endpoint bigint NOT NULL,
    due_at timestamp with time zone,
    size integer NOT NULL,
    attempt_count integer DEFAULT 0 NOT NULL,
    attempt_base integer DEFAULT 0 NOT NULL,
    version integer DEFAULT 0 NOT NULL,
    in_line boolean DEFAULT false NOT NULL,
    dedupe_key text COLLATE pg_catalog."C"
)
WITH (autovacuum_vacuum_scale_factor='0.05', autovacuum_vacuum_cost_delay='1', vacuum_truncate=off);

CREATE TABLE outhook.settled (
    event bigint NOT NULL,
    endpoint bigint NOT NULL,
    settled_at timestamp with time zone DEFAULT now() NOT NULL,
    attempt_count integer NOT NULL,
    version integer NOT NULL,
    state text NOT NULL COLLATE pg_catalog."C",
    parked_reason text
);

CREATE VIEW outhook.deliveries AS
 SELECT event,
    endpoint,
    ('pending'::text COLLATE "C") AS state,
    attempt_count,
    due_at,
    NULL::text AS parked_reason
   FROM outhook.queue
UNION ALL
 SELECT event,
    endpoint,
    state,
    attempt_count,
    NULL::timestamp with time zone AS due_at,
    parked_reason
   FROM outhook.settled;

CREATE TABLE outhook.duties (
    name text NOT NULL,
    node uuid NOT NULL
);

CREATE TABLE outhook.encryption_check (
    singleton boolean DEFAULT true NOT NULL,
    sealed bytea NOT NULL,
    CONSTRAINT encryption_check_singleton_check CHECK (singleton)
);

CREATE TABLE outhook.endpoint_health (
    endpoint bigint NOT NULL,
    failing_since timestamp with time zone,
    last_failure_at timestamp with time zone NOT NULL,
    last_error text,
    circuit text NOT NULL,
    quiet boolean NOT NULL,
    alerted boolean DEFAULT false NOT NULL
);

CREATE TABLE outhook.endpoints (
    key bigint NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    status text NOT NULL,
    disabled_reason text,
    type_patterns text[] COLLATE pg_catalog."C",
    channels text[] COLLATE pg_catalog."C",
    ordered boolean NOT NULL,
    untidy boolean DEFAULT false NOT NULL,
    version integer DEFAULT 1 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    updated_at timestamp with time zone DEFAULT now() NOT NULL,
    url text NOT NULL,
    settings text NOT NULL,
    sealed bytea,
    CONSTRAINT endpoints_status_check CHECK ((status = ANY (ARRAY['active'::text, 'paused'::text, 'disabled'::text, 'deleted'::text])))
);

ALTER TABLE outhook.endpoints ALTER COLUMN key ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME outhook.endpoints_key_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE outhook.erasures (
    tenant text NOT NULL COLLATE pg_catalog."C",
    before_seq bigint NOT NULL
);

CREATE TABLE outhook.events (
    seq bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    tenant text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    type text NOT NULL COLLATE pg_catalog."C",
    deduplicated boolean DEFAULT false NOT NULL,
    subject text COLLATE pg_catalog."C",
    ordering_key text COLLATE pg_catalog."C",
    channels text[],
    correlation_id text COLLATE pg_catalog."C",
    causation_id text,
    occurred_at timestamp with time zone,
    traceparent text,
    deliver_at timestamp with time zone,
    retry jsonb,
    dedupe_key text COLLATE pg_catalog."C",
    dedupe_scope text,
    metadata text,
    payload bytea NOT NULL
);

CREATE VIEW outhook.hopeless AS
 SELECT endpoint,
    quiet
   FROM outhook.endpoint_health
  WHERE (((last_failure_at - failing_since) >= '5 days'::interval) AND (( SELECT status
           FROM outhook.endpoints
          WHERE (key = endpoint)) = 'active'::text));

CREATE TABLE outhook.jobs (
    name text NOT NULL COLLATE pg_catalog."C",
    summary text NOT NULL,
    cron text NOT NULL,
    timeout_seconds integer NOT NULL,
    next_run_at timestamp with time zone,
    last_run jsonb
);

CREATE TABLE outhook.journal (
    at timestamp with time zone,
    sign integer DEFAULT 1 NOT NULL,
    pending bigint[],
    delivered bigint[],
    parked bigint[],
    discarded bigint[],
    attempted bigint[],
    succeeded boolean[],
    duration_ms integer[]
)
WITH (toast_tuple_target='8160');

CREATE TABLE outhook.keys (
    seq bigint DEFAULT outhook.next_seq() NOT NULL,
    id text NOT NULL COLLATE pg_catalog."C",
    hash bytea NOT NULL,
    role text NOT NULL,
    tenant text COLLATE pg_catalog."C",
    name text,
    expires_at timestamp with time zone,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE TABLE outhook.lines (
    endpoint bigint NOT NULL,
    event bigint NOT NULL,
    "position" bigint NOT NULL,
    ordering_key text NOT NULL COLLATE pg_catalog."C"
)
WITH (vacuum_truncate=off);

ALTER TABLE outhook.lines ALTER COLUMN "position" ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME outhook.lines_position_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE VIEW outhook.live_endpoints AS
 SELECT e.key,
    e.tenant,
    e.id,
    e.status,
    e.disabled_reason,
    e.untidy,
    e.version,
    e.created_at,
    e.updated_at,
    e.url,
    e.settings,
    e.sealed,
    h.failing_since,
    h.last_error,
    COALESCE(h.circuit, 'closed'::text) AS circuit
   FROM (outhook.endpoints e
     LEFT JOIN outhook.endpoint_health h ON ((h.endpoint = e.key)))
  WHERE (e.status <> 'deleted'::text);

CREATE TABLE outhook.migrations (
    name text NOT NULL,
    oldest_release text NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL
);

CREATE VIEW outhook.newly_failing AS
 SELECT endpoint
   FROM outhook.endpoint_health
  WHERE ((NOT alerted) AND (NOT quiet) AND (failing_since <= (now() - '00:10:00'::interval)) AND (( SELECT status
           FROM outhook.endpoints
          WHERE (key = endpoint)) = 'active'::text));

CREATE TABLE outhook.nodes (
    id uuid NOT NULL,
    expires_at timestamp with time zone NOT NULL,
    working boolean NOT NULL
);

ALTER TABLE outhook.outbox ALTER COLUMN seq ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME outhook.outbox_seq_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1
);

CREATE TABLE outhook.outcomes (
    endpoint bigint NOT NULL,
    starts_at timestamp with time zone NOT NULL,
    delivered bigint NOT NULL,
    failed bigint NOT NULL,
    parked bigint NOT NULL,
    duration_ms bigint NOT NULL,
    seconds integer NOT NULL
)
WITH (fillfactor='80');

CREATE TABLE outhook.totals (
    endpoint bigint NOT NULL,
    pending bigint NOT NULL,
    delivered bigint NOT NULL,
    parked bigint NOT NULL,
    discarded bigint NOT NULL
)
WITH (fillfactor='50');

CREATE VIEW outhook.overdue AS
 SELECT t.endpoint,
    ( SELECT min(due_at) AS min
           FROM outhook.queue
          WHERE ((endpoint = t.endpoint) AND (due_at <= now()))) AS since
   FROM (outhook.totals t
     JOIN outhook.endpoints e ON ((e.key = t.endpoint)))
  WHERE ((t.pending > 0) AND (e.status = 'active'::text));

CREATE TABLE outhook.prune_progress (
    singleton boolean DEFAULT true NOT NULL,
    frontier bigint DEFAULT 0 NOT NULL,
    revisited bigint DEFAULT 0 NOT NULL,
    CONSTRAINT prune_progress_singleton_check CHECK (singleton)
);

CREATE TABLE outhook.rejections (
    seq bigint DEFAULT outhook.next_seq() NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    source text NOT NULL COLLATE pg_catalog."C",
    row_id text COLLATE pg_catalog."C",
    digest bytea NOT NULL,
    tenant text COLLATE pg_catalog."C",
    reason text NOT NULL,
    content text NOT NULL,
    json_columns text[] NOT NULL
);

CREATE TABLE outhook.slots (
    slot integer NOT NULL,
    node uuid
);

CREATE TABLE outhook.source_health (
    source text NOT NULL COLLATE pg_catalog."C",
    backlog bigint,
    waiting_since timestamp with time zone,
    failing_since timestamp with time zone,
    last_error text,
    last_error_at timestamp with time zone
);

CREATE TABLE outhook.tenants (
    id text NOT NULL COLLATE pg_catalog."C",
    name text,
    weight integer DEFAULT 1 NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    seq bigint DEFAULT outhook.next_seq() NOT NULL
);

CREATE TABLE outhook.wakeups (
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    origin uuid,
    endpoints bigint[] NOT NULL,
    due_at timestamp with time zone[]
)
WITH (vacuum_truncate=off);

ALTER TABLE ONLY outhook.alerts
    ADD CONSTRAINT alerts_pkey PRIMARY KEY (id);

ALTER TABLE ONLY outhook.attempts
    ADD CONSTRAINT attempts_pkey PRIMARY KEY (event, endpoint, number);

ALTER TABLE ONLY outhook.bulk_batches
    ADD CONSTRAINT bulk_batches_pkey PRIMARY KEY (bulk, "position");

ALTER TABLE ONLY outhook.bulks
    ADD CONSTRAINT bulks_pkey PRIMARY KEY (id);

ALTER TABLE ONLY outhook.duties
    ADD CONSTRAINT duties_pkey PRIMARY KEY (name);

ALTER TABLE ONLY outhook.encryption_check
    ADD CONSTRAINT encryption_check_pkey PRIMARY KEY (singleton);

ALTER TABLE ONLY outhook.endpoint_health
    ADD CONSTRAINT endpoint_health_pkey PRIMARY KEY (endpoint);

ALTER TABLE ONLY outhook.endpoints
    ADD CONSTRAINT endpoints_pkey PRIMARY KEY (key);

ALTER TABLE ONLY outhook.erasures
    ADD CONSTRAINT erasures_pkey PRIMARY KEY (tenant);

ALTER TABLE ONLY outhook.events
    ADD CONSTRAINT events_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY outhook.jobs
    ADD CONSTRAINT jobs_pkey PRIMARY KEY (name);

ALTER TABLE ONLY outhook.keys
    ADD CONSTRAINT keys_hash_key UNIQUE (hash);

ALTER TABLE ONLY outhook.keys
    ADD CONSTRAINT keys_id_key UNIQUE (id);

ALTER TABLE ONLY outhook.keys
    ADD CONSTRAINT keys_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY outhook.lines
    ADD CONSTRAINT lines_pkey PRIMARY KEY (endpoint, event);

ALTER TABLE ONLY outhook.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (name);

ALTER TABLE ONLY outhook.nodes
    ADD CONSTRAINT nodes_pkey PRIMARY KEY (id);

ALTER TABLE ONLY outhook.outbox
    ADD CONSTRAINT outbox_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY outhook.outcomes
    ADD CONSTRAINT outcomes_pkey PRIMARY KEY (endpoint, seconds, starts_at);

ALTER TABLE ONLY outhook.prune_progress
    ADD CONSTRAINT prune_progress_pkey PRIMARY KEY (singleton);

ALTER TABLE ONLY outhook.queue
    ADD CONSTRAINT queue_pkey PRIMARY KEY (event, endpoint);

ALTER TABLE ONLY outhook.rejections
    ADD CONSTRAINT rejections_pkey PRIMARY KEY (seq);

ALTER TABLE ONLY outhook.rejections
    ADD CONSTRAINT rejections_source_digest_key UNIQUE (source, digest);

ALTER TABLE ONLY outhook.settled
    ADD CONSTRAINT settled_pkey PRIMARY KEY (event, endpoint);

ALTER TABLE ONLY outhook.slots
    ADD CONSTRAINT slots_pkey PRIMARY KEY (slot);

ALTER TABLE ONLY outhook.source_health
    ADD CONSTRAINT source_health_pkey PRIMARY KEY (source);

ALTER TABLE ONLY outhook.tenants
    ADD CONSTRAINT tenants_pkey PRIMARY KEY (id);

ALTER TABLE ONLY outhook.tenants
    ADD CONSTRAINT tenants_seq_key UNIQUE (seq);

ALTER TABLE ONLY outhook.totals
    ADD CONSTRAINT totals_pkey PRIMARY KEY (endpoint);

CREATE INDEX alerts_by_subject ON outhook.alerts USING btree (subject, type, raised_at);

CREATE INDEX bulks_by_tenant ON outhook.bulks USING btree (tenant);

CREATE INDEX bulks_unfinished ON outhook.bulks USING btree (tenant, examined) WHERE (finished_at IS NULL);

CREATE INDEX endpoints_deleted ON outhook.endpoints USING btree (tenant, id) WHERE (status = 'deleted'::text);

CREATE UNIQUE INDEX endpoints_live ON outhook.endpoints USING btree (tenant, id) WHERE (status <> 'deleted'::text);

CREATE INDEX endpoints_untidy ON outhook.endpoints USING btree (key) WHERE untidy;

CREATE INDEX events_by_correlation ON outhook.events USING btree (correlation_id, seq) WHERE (correlation_id IS NOT NULL);

CREATE UNIQUE INDEX events_by_id ON outhook.events USING btree (id, tenant);

CREATE INDEX events_by_subject ON outhook.events USING btree (subject, seq) WHERE (subject IS NOT NULL);

CREATE INDEX events_by_tenant ON outhook.events USING btree (tenant, seq);

CREATE INDEX events_by_type ON outhook.events USING btree (type, seq, tenant);

CREATE INDEX keys_by_tenant ON outhook.keys USING btree (tenant);

CREATE INDEX lines_in_order ON outhook.lines USING btree (endpoint, ordering_key, "position");

CREATE INDEX outbox_by_xid ON outhook.outbox USING btree (xid);

CREATE INDEX outcomes_by_age ON outhook.outcomes USING btree (seconds, starts_at);

CREATE INDEX queue_by_dedupe_key ON outhook.queue USING btree (dedupe_key, endpoint) WHERE (dedupe_key IS NOT NULL);

CREATE INDEX queue_by_endpoint ON outhook.queue USING btree (endpoint, event);

CREATE INDEX queue_lanes ON outhook.queue USING btree (endpoint, due_at, event) WHERE (due_at IS NOT NULL);

CREATE INDEX rejections_by_row ON outhook.rejections USING hash (row_id);

CREATE INDEX rejections_by_source ON outhook.rejections USING btree (source, seq);

CREATE INDEX rejections_by_tenant ON outhook.rejections USING btree (tenant);

CREATE INDEX settled_by_endpoint ON outhook.settled USING btree (endpoint, event);

CREATE INDEX slots_by_node ON outhook.slots USING btree (node);

CREATE INDEX undelivered ON outhook.settled USING btree (state, event, endpoint) WHERE (state <> 'delivered'::text);

CREATE INDEX undelivered_by_endpoint ON outhook.settled USING btree (endpoint, state, event) WHERE (state <> 'delivered'::text);

CREATE INDEX wakeups_by_xid ON outhook.wakeups USING btree (xid);

CREATE TRIGGER admit BEFORE INSERT ON outhook.outbox FOR EACH ROW EXECUTE FUNCTION outhook.admit();

CREATE TRIGGER erase_rejections AFTER DELETE ON outhook.tenants FOR EACH ROW EXECUTE FUNCTION outhook.erase_rejections();

CREATE TRIGGER journal_delete AFTER DELETE ON outhook.queue REFERENCING OLD TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION outhook.journal_queue();

CREATE TRIGGER journal_delete AFTER DELETE ON outhook.settled REFERENCING OLD TABLE AS departed FOR EACH STATEMENT EXECUTE FUNCTION outhook.journal_settled();

CREATE TRIGGER journal_insert AFTER INSERT ON outhook.attempts REFERENCING NEW TABLE AS made FOR EACH STATEMENT EXECUTE FUNCTION outhook.journal_attempts();

CREATE TRIGGER journal_insert AFTER INSERT ON outhook.queue REFERENCING NEW TABLE AS changed FOR EACH STATEMENT EXECUTE FUNCTION outhook.journal_queue();

CREATE TRIGGER journal_insert AFTER INSERT ON outhook.settled REFERENCING NEW TABLE AS entered FOR EACH STATEMENT EXECUTE FUNCTION outhook.journal_settled();

CREATE TRIGGER journal_update AFTER UPDATE ON outhook.settled REFERENCING OLD TABLE AS departed NEW TABLE AS entered FOR EACH STATEMENT EXECUTE FUNCTION outhook.journal_settled();

CREATE TRIGGER wake AFTER UPDATE OF version ON outhook.endpoints FOR EACH ROW EXECUTE FUNCTION outhook.wake_changed_endpoint();

ALTER TABLE ONLY outhook.bulks
    ADD CONSTRAINT bulks_tenant_fkey FOREIGN KEY (tenant) REFERENCES outhook.tenants(id) ON DELETE CASCADE;

ALTER TABLE ONLY outhook.duties
    ADD CONSTRAINT duties_node_fkey FOREIGN KEY (node) REFERENCES outhook.nodes(id) ON DELETE CASCADE;

ALTER TABLE ONLY outhook.endpoint_health
    ADD CONSTRAINT endpoint_health_endpoint_fkey FOREIGN KEY (endpoint) REFERENCES outhook.endpoints(key) ON DELETE CASCADE;

ALTER TABLE ONLY outhook.keys
    ADD CONSTRAINT keys_tenant_fkey FOREIGN KEY (tenant) REFERENCES outhook.tenants(id) ON DELETE CASCADE;

ALTER TABLE ONLY outhook.slots
    ADD CONSTRAINT slots_node_fkey FOREIGN KEY (node) REFERENCES outhook.nodes(id) ON DELETE SET NULL;
