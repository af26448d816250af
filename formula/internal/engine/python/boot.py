"""Read by `python3 -`. Takes the rest of formula's Python from descriptor 3, and imports it from memory."""

import sys

sys.path[:] = [folder for folder in sys.path if folder]  # the working directory must not hide the standard library


def main() -> None:
    if sys.version_info < (3, 6):  # noqa: UP036
        sys.exit("formula needs Python 3.6 or later")
    requests = open(3, "rb")  # noqa: SIM115
    fields = requests.read(int(requests.readline())).decode().split("\0")
    library = dict(zip(fields[::2], fields[1::2]))
    package = sys.modules["sidecar"] = type(sys)("sidecar")
    package.__path__ = []
    importer = sys.modules["sidecar.importer"] = type(sys)("sidecar.importer")
    exec(compile(library["sidecar/importer.py"], "<formula>/sidecar/importer.py", "exec"), vars(importer))
    importer.install(library)

    from sidecar import server

    server.serve(requests, open(4, "wb"))  # noqa: SIM115


main()
