import java.math.BigDecimal;
import java.sql.*;
import java.time.*;
import java.util.*;
import org.postgresql.util.*;

/** Round-trips every type through JDBC, and uses a fetch size, batches and a timeout. */
public class DriverJDBC {
    public static void main(String[] args) throws Exception {
        String url = "jdbc:postgresql://127.0.0.1:" + System.getenv("PGPORT") + "/shop?user=ann";
        // The first sends text until a statement's fifth run, and the second binary from the start.
        for (String options : List.of("", "&prepareThreshold=-1&reWriteBatchedInserts=true&autosave=conservative")) {
            try (Connection conn = DriverManager.getConnection(url + options)) {
                everyType(conn);
                batches(conn);
                changedTable(conn);
                fetchSize(conn);
                timeout(conn);
            }
        }
    }

    static void expect(Object got, Object want) {
        if (!Objects.deepEquals(got, want)) throw new AssertionError("got " + got + ", want " + want);
    }

    interface Action { void run() throws SQLException; }

    static void fails(String state, Action action) {
        try {
            action.run();
        } catch (SQLException e) {
            expect(e.getSQLState(), state);
            return;
        }
        throw new AssertionError("no error " + state);
    }

    static void run(Connection conn, String sql) throws SQLException {
        try (Statement statement = conn.createStatement()) { statement.execute(sql); }
    }

    static Object first(PreparedStatement query) throws SQLException {
        try (ResultSet rows = query.executeQuery()) { return rows.next() ? rows.getObject(1) : null; }
    }

    static PGobject object(String type, String text) throws SQLException {
        PGobject object = new PGobject();
        object.setType(type);
        object.setValue(text);
        return object;
    }

    static void everyType(Connection conn) throws SQLException {
        Object[][] values = {
            {"bool", true}, {"int2", Short.MIN_VALUE}, {"int4", Integer.MAX_VALUE}, {"int8", Long.MIN_VALUE}, {"float4", 1.5f}, {"float8", -1e-300},
            {"numeric(12,2)", new BigDecimal("-1234.50")}, {"numeric", new BigDecimal("0.000001")},
            {"text", "it's \"\u00e9\u6f22\" \\"}, {"varchar(5)", ""}, {"char(3)", "ab "}, {"bytea", new byte[] {0, 1, -1}}, {"uuid", new UUID(1, 2)},
            {"json", object("json", "{\"a\":  1}")}, {"jsonb", object("jsonb", "{\"a\": 1}")},
            {"date", LocalDate.of(1999, 12, 31)}, {"date", java.sql.Date.valueOf("1999-12-31")},
            {"time", LocalTime.of(1, 2, 3, 4000)}, {"time", Time.valueOf("01:02:03")},
            {"timestamp", LocalDateTime.of(1969, 1, 2, 3, 4, 5, 6000)}, {"timestamp", Timestamp.valueOf("1969-01-02 03:04:05.006")},
            {"timestamptz", OffsetDateTime.parse("2024-06-01T12:00:00Z")}, {"interval", new PGInterval(1, 2, -3, 4, 5, 6.5)},
            {"int4[]", new Integer[] {1, null}}, {"int8[]", new Long[] {}}, {"float8[]", new Double[] {1.5}}, {"bool[]", new Boolean[] {true}},
            {"text[]", new String[] {"a b", "", null}},
        };
        for (Object[] pair : values) {
            Object value = pair[1];
            run(conn, "CREATE TABLE t (v " + pair[0] + ")");
            try (PreparedStatement insert = conn.prepareStatement("INSERT INTO t VALUES (?), (?)");
                    PreparedStatement select = conn.prepareStatement("SELECT v FROM t WHERE v IS NOT NULL")) {
                insert.setObject(1, value);
                insert.setObject(2, null);
                expect(insert.executeUpdate(), 2);
                ResultSet rows = select.executeQuery();
                expect(rows.next(), true);
                boolean plain = value instanceof byte[] || value instanceof PGobject;
                expect(value instanceof Object[] ? rows.getArray(1).getArray() : plain ? rows.getObject(1) : rows.getObject(1, value.getClass()), value);
                expect(rows.next(), false);
            }
            run(conn, "DROP TABLE t; DEALLOCATE ALL");
        }
    }

    static void batches(Connection conn) throws SQLException {
        run(conn, "CREATE TEMP TABLE b (n int NOT NULL, s text)");
        PreparedStatement insert = conn.prepareStatement("INSERT INTO b VALUES (?, ?)");
        for (int i = 1; i <= 2000; i++) {
            insert.setInt(1, i);
            insert.setString(2, "row " + i);
            insert.addBatch();
        }
        expect(insert.executeBatch().length, 2000);
        insert.addBatch();
        insert.setNull(1, Types.INTEGER);
        insert.addBatch();
        fails("23502", insert::executeBatch);
        expect(first(conn.prepareStatement("SELECT sum(n) FROM b")), 2001000L);
    }

    static void changedTable(Connection conn) throws SQLException {
        run(conn, "CREATE TEMP TABLE c AS SELECT 1 AS v");
        PreparedStatement select = conn.prepareStatement("SELECT v FROM c");
        for (int i = 0; i < 7; i++) expect(first(select), 1);
        run(conn, "DROP TABLE c; CREATE TEMP TABLE c AS SELECT 'x' AS v");
        expect(first(select), "x");
    }

    static void fetchSize(Connection conn) throws SQLException {
        conn.setAutoCommit(false);
        // Only a suspended portal can begin to give this many rows.
        try (PreparedStatement endless = conn.prepareStatement("SELECT * FROM generate_series(1, ?)")) {
            endless.setFetchSize(700);
            endless.setLong(1, Long.MAX_VALUE / 2);
            ResultSet rows = endless.executeQuery();
            for (long i = 1; i <= 5000; i++) expect(rows.next() ? rows.getLong(1) : 0, i);
        }
        conn.setAutoCommit(true);
    }

    static void timeout(Connection conn) throws SQLException {
        Statement statement = conn.createStatement();
        statement.setQueryTimeout(1);
        fails("57014", () -> statement.execute("SELECT count(*) FROM generate_series(1, 1000000000000000) g WHERE g % 7 = 8"));
        expect(conn.isValid(10), true);
    }
}
