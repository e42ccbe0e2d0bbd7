"""The entry point of `w2v`. It stands outside the package so that it runs before any import."""

import signal


def main() -> None:
    # Until the command has something to clean up, Ctrl-C may simply end it, with no traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    from w2vcli.cli import app

    app.main()
