-- The names that Svix's API has for tenants.

-- The tenant that each name stands for, or NULL. One that was made through that API goes by its aliases
-- alone, so that a `uid` which it has given up is free again. Every message asks, so the plan is kept.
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
