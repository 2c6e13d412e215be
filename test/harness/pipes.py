"""One pipe for the stderr of all ranks. It keeps lines whole, and no limit on file size applies to it."""
import os
import tempfile
import threading


class SharedPipe:
    """Processes open `name` for writing inside the with block; `text` is set after it."""

    def __enter__(self):
        self.folder = tempfile.TemporaryDirectory()
        self.name = os.path.join(self.folder.name, "stderr")
        self.received = bytearray()
        os.mkfifo(self.name)
        self.reader = threading.Thread(target=self.read, daemon=True)
        self.reader.start()
        self.holder = open(self.name, "wb")  # so that the reader sees no end between ranks
        return self

    def read(self):
        with open(self.name, "rb", buffering=0) as pipe:
            while part := pipe.read(1 << 16):
                self.received += part

    def __exit__(self, *unused):
        self.holder.close()
        self.reader.join(timeout=10)
        self.text = self.received.decode(errors="backslashreplace")
        self.folder.cleanup()
