"""Types into the psql that is named on the command line, as a person would."""
import os
import pty
import subprocess
import sys

psql = sys.argv[1]
pid, terminal = pty.fork()
if pid == 0:
    os.execve(psql, [psql, "-X", "-P", "pager=off"], os.environ | {"TERM": "dumb"})


def type_until(keys, wanted):
    print(f"{keys!r} should show {wanted!r}", flush=True)
    os.write(terminal, keys.encode())
    shown = b""
    while wanted.encode() not in shown:
        shown += os.read(terminal, 4096)
        assert b"ERROR" not in shown or "cancel" in wanted, shown


type_until("", "shop=#")
for keys, completed in [
    ("SELECT count(*) FROM ord\t", "orders"),
    ("SELECT count(*) FROM regi\t", "regions"),
    ("SELECT count(*) FROM large\t", "large_orders"),
    ("SELECT count(*) FROM sales.\t", '"Q1"'),
]:
    type_until(keys, completed)
    type_until(";\n", "(1 row)")
type_until("SELECT count(*) FROM orders WHERE cust\t", "customer")
type_until(" IS NULL;\n", "(1 row)")
type_until("SHOW shuffle_p\t", "shuffle_partitions")
type_until(";\n", "(1 row)")

type_until("SELECT sum(n % 7) FROM generate_series(1, 1000000000000) n;\n", "n;")
running = "SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'SELECT sum%'"
while subprocess.check_output([psql, "-XAtc", running]) != b"1\n":
    pass
type_until("\x03", "canceling statement due to user request")
type_until("SELECT 6 * 7;\n", "42")
os.write(terminal, b"\\q\n")
assert os.waitpid(pid, 0)[1] == 0
