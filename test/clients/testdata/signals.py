"""Stops one session from another, by what pg_stat_activity says of it."""
import concurrent.futures

import psycopg

ENDLESS = "SELECT sum(n % 7) FROM generate_series(1, 1000000000000) n"

with psycopg.connect(autocommit=True) as admin, concurrent.futures.ThreadPoolExecutor() as threads:
    victim = psycopg.connect(autocommit=True, application_name="victim")
    assert victim.execute("SELECT pg_backend_pid()").fetchone() == (victim.info.backend_pid,)
    for function, state in [("pg_cancel_backend", "57014"), ("pg_terminate_backend", "57P01")]:
        running = threads.submit(victim.execute, ENDLESS)
        signal = f"SELECT {function}(pid) FROM pg_stat_activity WHERE application_name = 'victim' AND state = 'active' AND query = %s"
        while admin.execute(signal, [ENDLESS]).fetchall() != [(True,)]:
            pass
        assert running.exception().sqlstate == state, running.exception()
    assert victim.closed
