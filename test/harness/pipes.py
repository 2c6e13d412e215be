"""One pipe for the stderr of all ranks. It keeps lines whole, and no limit on file size applies to it."""
import os
import tempfile
import threading
import uuid


class SharedPipe:
    """Processes open `name` for writing inside the with block; `text` is set after it."""

    def __enter__(self):
        self.folder = tempfile.TemporaryDirectory()
        self.name = os.path.join(self.folder.name, "stderr")
        os.mkfifo(self.name)
        self.pipe = open(self.name, "r+b", buffering=0)
        # The pipe has no end while a rank outlives its launcher, so a mark tells the reader where to stop.
        self.end_mark = uuid.uuid4().bytes
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()
        return self

    def read(self):
        received, searched_bytes = bytearray(), 0
        while (end := received.find(self.end_mark, searched_bytes)) < 0:
            searched_bytes = max(len(received) - len(self.end_mark), 0)
            received += self.pipe.read(1 << 16)
        self.text = received[:end].decode(errors="backslashreplace")

    def __exit__(self, *unused):
        self.pipe.write(self.end_mark)
        self.reader.join()
        self.pipe.close()
        self.folder.cleanup()
