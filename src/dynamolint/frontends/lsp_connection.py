"""The server's standard input and output, which the client may drop at any moment."""

import os
import sys


class Connection:
    """Both streams, as pygls uses them. Once a write has failed, the input counts as ended."""

    def __init__(self) -> None:
        self.failure: OSError | None = None
        # Past the buffer, which Python would try to flush again on exit.
        self._output = sys.stdout.fileno()

    def readline(self) -> bytes:
        return b"" if self.failure or sys.stdin is None else sys.stdin.buffer.readline()

    def read(self, size: int) -> bytes:
        """Half a message is the end of the input."""
        body = sys.stdin.buffer.read(size)
        return body if len(body) == size else b""

    def write(self, data: bytes) -> None:
        try:
            while data and not self.failure:
                data = data[os.write(self._output, data) :]
        except OSError as error:
            self.failure = error

    def flush(self) -> None:
        """Each write is whole."""

    def close(self) -> None:
        """The streams belong to the process, which still has its status to give."""
