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

-- Not a foreign key, because a rejected row does not bring its tenant into being.
CREATE FUNCTION outhook.erase_rejections() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    DELETE FROM outhook.rejections WHERE tenant = OLD.id;
    RETURN NULL;
END $$;

CREATE TRIGGER erase_rejections AFTER DELETE ON outhook.tenants
FOR EACH ROW EXECUTE FUNCTION outhook.erase_rejections();
