// Round-trips every type through node-postgres, and uses its named statements, row limits and pool.
const assert = require("node:assert/strict");
const pg = require("pg");

const values = [
  ["bool", true], ["int2", -32768], ["int4", 2147483647], ["int8", "-9223372036854775808"], ["float4", 1.5], ["float8", -1e-300],
  ["numeric(12,2)", "-1234.50"], ["text", "it's \"é漢\" \\ {}"], ["varchar(5)", ""], ["char(3)", "ab "], ["bytea", Buffer.from([0, 1, 255])],
  ["uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"], ["json", { a: 1.5 }], ["jsonb", { b: [null] }],
  ["date", new Date("1999-12-31")], ["time", "01:02:03.000004"], ["timestamp", new Date("1969-01-02T03:04:05.006Z")],
  ["timestamptz", new Date("2024-06-01T12:00:00+02:00")], ["interval", pg.types.getTypeParser(1186)("1 year 2 mons -3 days 00:00:01.5")],
];

async function everyType(client) {
  for (const [name, value] of values) {
    await client.query(`CREATE TABLE t (one ${name}, many ${name}[], missing ${name})`);
    await client.query("INSERT INTO t VALUES ($1, $2, $3)", [value, [value, null], null]);
    const { rows } = await client.query("SELECT * FROM t WHERE $1", [true]);
    const element = name.startsWith("numeric") ? Number(value) : value; // The driver reads numeric[] as floats.
    assert.deepEqual(rows, [{ one: value, many: [element, null], missing: null }], name);
    await client.query("DROP TABLE t");
  }
}

async function main() {
  const pool = new pg.Pool({ max: 3 });
  const client = await pool.connect();
  await everyType(client);

  const paged = await client.query({ text: "SELECT g FROM generate_series(1, $1::int) g", values: [5000], rows: 300 });
  assert.deepEqual(paged.rows.map((row) => row.g), Array.from({ length: 5000 }, (_, i) => i + 1));
  await assert.rejects(client.query("SELECT 1 / $1", [0]), { code: "22012" });
  await assert.rejects(client.query("SELECT $1, nope", [0]), { code: "42703", position: "12" });
  assert.equal((await client.query("")).rowCount, null);
  client.release();

  const numbers = Array.from({ length: 50 }, (_, i) => i);
  const results = await Promise.all(numbers.map((i) => pool.query({ name: "echo", text: "SELECT $1::int AS n", values: [i] })));
  assert.deepEqual(results.map((result) => result.rows[0].n), numbers);
  await pool.end();
}

main().catch((error) => {
  console.error(error);
  process.exit(1);
});
