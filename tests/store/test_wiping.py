import time
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import URL

from anchorlab.store.engine.database import connect, writing
from anchorlab.store.engine.wiping import wipe_last_copies


def test_emptying_the_log_waits_for_another_checkpoint(tmp_path):
    engine = connect(URL.create("sqlite", database=str(tmp_path / "a.db")))
    with writing(engine) as db:
        db.exec_driver_sql("CREATE TABLE notes AS SELECT 'words' AS text")
    with ThreadPoolExecutor(2) as pool:
        with engine.connect() as reader:
            reader.exec_driver_sql("SELECT * FROM notes").all()
            emptied = [pool.submit(wipe_last_copies, engine) for _ in range(2)]
            time.sleep(0.5)  # one of them now waits for the reader, and holds the checkpoint lock
        assert [each.result() for each in emptied] == [True, True]
    engine.dispose()
