import java.sql.*;
import java.util.*;

/** Prints what DatabaseMetaData says of the shop. */
public class MetaData {
    public static void main(String[] args) throws SQLException {
        String url = "jdbc:postgresql://127.0.0.1:" + System.getenv("PGPORT") + "/" + System.getenv("PGDATABASE");
        try (Connection connection = DriverManager.getConnection(url, System.getenv("PGUSER"), "")) {
            DatabaseMetaData meta = connection.getMetaData();
            System.out.println(meta.getDatabaseProductName() + " " + meta.getDatabaseMajorVersion() + " " + connection.getSchema()
                + " " + meta.getMaxTableNameLength() + " " + meta.getMaxColumnsInIndex() + " " + meta.getSQLKeywords().contains("ilike"));
            print("catalogs", meta.getCatalogs(), "TABLE_CAT");
            print("schemas", meta.getSchemas(), "TABLE_SCHEM");
            print("tables", meta.getTables(null, null, "%", new String[] {"TABLE", "VIEW"}), "TABLE_SCHEM", "TABLE_NAME", "TABLE_TYPE", "REMARKS");
            print("columns", meta.getColumns(null, "public", "%", "%"), "TABLE_NAME", "COLUMN_NAME", "DATA_TYPE", "TYPE_NAME", "COLUMN_SIZE",
                "DECIMAL_DIGITS", "IS_NULLABLE", "COLUMN_DEF", "ORDINAL_POSITION", "IS_AUTOINCREMENT");
            print("primary keys", meta.getPrimaryKeys(null, "public", "orders"), "COLUMN_NAME");
            print("imported keys", meta.getImportedKeys(null, "public", "orders"), "FK_NAME");
            print("exported keys", meta.getExportedKeys(null, "public", "orders"), "FK_NAME");
            print("indexes", meta.getIndexInfo(null, "public", "orders", false, true), "INDEX_NAME");
            print("row identifier", meta.getBestRowIdentifier(null, "public", "orders", 0, true), "COLUMN_NAME");
            print("privileges", meta.getTablePrivileges(null, "sales", "Q1"), "TABLE_NAME", "PRIVILEGE");
            print("column privileges", meta.getColumnPrivileges(null, "sales", "Q1", "week"), "COLUMN_NAME", "PRIVILEGE");
            print("functions", meta.getFunctions(null, "pg_catalog", "repeat"), "FUNCTION_NAME", "FUNCTION_TYPE");
            print("function columns", meta.getFunctionColumns(null, "pg_catalog", "repeat", "%"), "COLUMN_NAME", "TYPE_NAME");
            print("procedures", meta.getProcedures(null, "public", "%"), "PROCEDURE_NAME");
            print("user types", meta.getUDTs(null, "public", "%", new int[] {Types.DISTINCT}), "TYPE_NAME");

            Map<String, Integer> types = new HashMap<>();
            for (ResultSet rows = meta.getTypeInfo(); rows.next(); ) {
                types.put(rows.getString("TYPE_NAME"), rows.getInt("DATA_TYPE"));
            }
            System.out.println("types " + types.get("int8") + " " + types.get("numeric") + " " + types.get("_text") + " " + types.get("jsonb"));

            ResultSet order = connection.createStatement().executeQuery("SELECT total, tags, details FROM orders WHERE id = 1");
            order.next();
            for (int i = 1; i <= 3; i++) {
                System.out.println(order.getMetaData().getColumnTypeName(i) + " " + order.getMetaData().getColumnType(i) + " " + order.getObject(i));
            }
            System.out.println(Arrays.toString((Object[]) order.getArray(2).getArray()));
        }
    }

    static void print(String title, ResultSet rows, String... columns) throws SQLException {
        System.out.println(title);
        while (rows.next()) {
            StringJoiner line = new StringJoiner(" | ", "  ", "");
            for (String column : columns) {
                line.add(rows.getString(column));
            }
            System.out.println(line);
        }
    }
}
