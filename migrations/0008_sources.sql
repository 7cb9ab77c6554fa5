-- What the relay leaves for people to see.

-- Written by the node that relays a source, and only when something has changed.
CREATE TABLE outhook.source_health (
    source        text COLLATE "C" PRIMARY KEY,
    -- NULL while the rows cannot be counted.
    backlog       bigint,
    -- Of the oldest row that waits. Lag is derived from it, so it grows while a relay is stuck.
    waiting_since timestamptz,
    failing_since timestamptz,
    last_error    text,
    last_error_at timestamptz
);

CREATE TABLE outhook.rejections (
    seq          bigint PRIMARY KEY DEFAULT outhook.next_seq(),
    created_at   timestamptz NOT NULL DEFAULT now(),
    source       text COLLATE "C" NOT NULL,
    row_id       text COLLATE "C",
    -- Tells a row that is rejected again from another row that reuses its id.
    digest       bytea NOT NULL,
    tenant       text COLLATE "C",
    reason       text NOT NULL,
    -- JSON: each column's name, and its value as text.
    content      text NOT NULL,
    json_columns text[] NOT NULL,
    UNIQUE (source, digest)
);
CREATE INDEX rejections_by_source ON outhook.rejections (source, seq);
CREATE INDEX rejections_by_row ON outhook.rejections USING hash (row_id);
CREATE INDEX rejections_by_tenant ON outhook.rejections (tenant);

CREATE TYPE outhook.new_rejection AS (
    row_id text, digest bytea, tenant text, reason text, content text, json_columns text[]
);

-- Keeps rejected rows in their order, and tells the operator of the first.
CREATE FUNCTION outhook.reject(source_name text, batch outhook.new_rejection[]) RETURNS void
LANGUAGE sql AS $$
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

-- Not a foreign key, because a rejected row does not bring its tenant into being.
CREATE FUNCTION outhook.erase_rejections() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM outhook.rejections WHERE tenant = OLD.id;
    RETURN NULL;
END $$;

CREATE TRIGGER erase_rejections AFTER DELETE ON outhook.tenants
FOR EACH ROW EXECUTE FUNCTION outhook.erase_rejections();
