"""The command line. Only this package prints, exits or uses typer and rich."""
