"""Has the drivers look types up in the catalog, and decode the catalog's own types."""
import asyncio

import asyncpg
import psycopg
from psycopg.types import TypeInfo

with psycopg.connect() as connection:
    found = TypeInfo.fetch(connection, "numeric")
    assert (found.oid, found.array_oid, found.regtype) == (1700, 1231, "numeric"), found
    assert TypeInfo.fetch(connection, "hstore") is None
    for binary in [False, True]:
        row = connection.execute("SELECT oid, relname FROM pg_class WHERE oid = %s::regclass", ["pg_type"], binary=binary).fetchone()
        assert row == (1247, "pg_type"), row


async def main():
    connection = await asyncpg.connect()
    # An array that asyncpg has no decoder for makes it ask the catalog.
    row = await connection.fetchrow("SELECT ARRAY[1, 2]::int8[], ARRAY['a']::name[], $1::date[]", [])
    assert tuple(row) == ([1, 2], ["a"], []), row
    await connection.set_type_codec("jsonb", encoder=str, decoder=len, schema="pg_catalog")
    assert await connection.fetchval("SELECT details FROM orders WHERE id = 1") == 12
    row = await connection.fetchrow("SELECT oid, relkind, oid::regclass FROM pg_class WHERE relname = $1", "pg_type")
    assert tuple(row) == (1247, b"r", "pg_type"), row
    await connection.close()
    # A pool resets each connection that comes back to it.
    async with asyncpg.create_pool(min_size=1, max_size=1) as pool:
        assert await pool.fetchval("SELECT set_config('app.mark', 'x', false)") == "x"
        assert not await pool.fetchval("SELECT current_setting('app.mark', true)")


asyncio.run(main())
