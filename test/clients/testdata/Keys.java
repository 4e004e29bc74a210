import java.sql.*;
import java.util.*;

/** Prints what JDBC's DatabaseMetaData says of objects.sql. */
public class Keys {
    /** These count rows and pages, which PostgreSQL only estimates. */
    static final Set<String> SIZES = Set.of("CARDINALITY", "PAGES");

    static void print(String title, ResultSet rows) throws SQLException {
        for (ResultSetMetaData columns = rows.getMetaData(); rows.next(); System.out.println()) {
            System.out.print(title);
            for (int i = 1; i <= columns.getColumnCount(); i++) {
                if (!SIZES.contains(columns.getColumnLabel(i).toUpperCase())) {
                    System.out.print("|" + rows.getString(i));
                }
            }
        }
    }

    public static void main(String[] args) throws SQLException {
        String url = "jdbc:postgresql://127.0.0.1:" + System.getenv("PGPORT") + "/shop?user=ann";
        try (Connection conn = DriverManager.getConnection(url)) {
            DatabaseMetaData data = conn.getMetaData();
            print("relation", data.getTables(null, "shop", "%", null));
            for (String table : List.of("customers", "orders", "lines", "scratch")) {
                print("column", data.getColumns(null, "shop", table, "%"));
                print("key", data.getPrimaryKeys(null, "shop", table));
                print("imported", data.getImportedKeys(null, "shop", table));
                print("exported", data.getExportedKeys(null, "shop", table));
                print("index", data.getIndexInfo(null, "shop", table, false, true));
                print("identifier", data.getBestRowIdentifier(null, "shop", table, 0, true));
                print("privilege", data.getTablePrivileges(null, "shop", table));
            }
        }
    }
}
