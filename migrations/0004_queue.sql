-- The steps from which every change to a delivery is built, here and in the next three files. Each
-- change is called as one statement, so no transaction ever waits for a client.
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
