-- How nodes share the work. Whatever a node holds, it holds for as long as its row in `nodes` lives.

CREATE TABLE outhook.nodes (
    id         uuid PRIMARY KEY,
    expires_at timestamptz NOT NULL,
    -- False for a node that is leaving: it keeps its lease but wants no slots.
    working    boolean NOT NULL
);

-- An endpoint belongs to the slot `key % 1024`.
CREATE TABLE outhook.slots (
    slot integer PRIMARY KEY,
    node uuid REFERENCES outhook.nodes ON DELETE SET NULL
);
CREATE INDEX slots_by_node ON outhook.slots (node);
INSERT INTO outhook.slots SELECT generate_series(0, 1023);

-- Work that one node does for all: a source's relay, a job.
CREATE TABLE outhook.duties (
    name text PRIMARY KEY,
    node uuid NOT NULL REFERENCES outhook.nodes ON DELETE CASCADE
);

-- Tells the other nodes which lanes to look at. Only a hint: the sweep finds what is missed.
CREATE TABLE outhook.wakeups (
    xid        xid8 NOT NULL DEFAULT pg_current_xact_id(),
    created_at timestamptz NOT NULL DEFAULT now(),
    -- The node that already knows.
    origin     uuid,
    endpoints  bigint[] NOT NULL,
    -- When each endpoint's new work is due. NULL says that anything about them may have changed.
    due_at     timestamptz[]
) WITH (vacuum_truncate = off);
CREATE INDEX wakeups_by_xid ON outhook.wakeups (xid);

CREATE FUNCTION outhook.wake_changed_endpoint() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO outhook.wakeups (endpoints) VALUES (ARRAY[NEW.key]);
    RETURN NULL;
END $$;

CREATE TRIGGER wake AFTER UPDATE OF version ON outhook.endpoints
FOR EACH ROW EXECUTE FUNCTION outhook.wake_changed_endpoint();

-- Renews a node's lease, frees what expired nodes held, and takes free slots up to a fair share.
-- Returns no row once the node itself has been expelled.
CREATE FUNCTION outhook.heartbeat(me uuid, lease interval, wants_work boolean, known_slots integer)
RETURNS TABLE (nodes integer, share integer, slots integer[])
LANGUAGE plpgsql AS $$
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

-- The wake-ups of the transactions that were unfinished at the last poll's snapshot. Reading only
-- those costs nothing however many dead rows the table has.
CREATE FUNCTION outhook.poll_wakeups(since pg_snapshot, me uuid)
RETURNS TABLE (snapshot text, now timestamptz, endpoints bigint[], due_at timestamptz[])
LANGUAGE plpgsql STABLE
SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off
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

-- Every lane that has a delivery, with its earliest due time, and with NULL those that are untidy.
-- It hops from one endpoint's range of the index to the next, so a backlog costs nothing.
CREATE FUNCTION outhook.sweep() RETURNS TABLE (endpoint bigint, due_at timestamptz)
LANGUAGE sql STABLE SET enable_seqscan = off SET enable_sort = off SET jit = off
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
