"""Read by `python3 -`. Takes the rest of formula's Python from descriptor 3, and imports it from memory."""

import gc
import sys

sys.path[:] = [folder for folder in sys.path if folder]  # the working directory must not hide the standard library


def main() -> None:
    gc.disable()  # starting makes many objects, and no garbage
    if sys.version_info < (3, 6):  # noqa: UP036
        sys.exit("formula needs Python 3.6 or later")
    requests = open(3, "rb")  # noqa: SIM115
    fields = requests.read(int(requests.readline())).decode().split("\0")
    library = dict(zip(fields[::2], fields[1::2]))
    package = sys.modules["sidecar"] = type(sys)("sidecar")
    vars(package).update(__path__=[], TYPE_CHECKING=sys.version_info < (3, 7))
    bytecode = sys.modules["sidecar.bytecode"] = type(sys)("sidecar.bytecode")
    exec(library["sidecar/bytecode.py"], vars(bytecode))  # the first call of compile would build every class of ast
    importer = sys.modules["sidecar.importer"] = type(sys)("sidecar.importer")
    exec(bytecode.compiled(library["sidecar/importer.py"], "<formula>/sidecar/importer.py"), vars(importer))
    importer.install(library)

    from sidecar import server

    if sys.version_info >= (3, 7):  # noqa: UP036
        gc.freeze()  # no collection need look at these objects, nor the search for open files at the end
    gc.enable()
    server.serve(requests, open(4, "wb"))  # noqa: SIM115


main()
