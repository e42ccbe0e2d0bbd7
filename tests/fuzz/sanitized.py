"""Run one target on the sanitized builds in the current folder, in place of the installed ones."""

import logging
import sys
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path

import atheris

from w2vcli import native

program, target_name, modules, *libfuzzer_options = sys.argv
for name in modules.split(","):
    spec = spec_from_file_location(f"{native.__name__}.{name}", Path(f"{name}.so").resolve())
    module = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    setattr(native, name, module)

logging.disable()
with atheris.instrument_imports(include=["w2vcli"]):
    atheris.Setup([program, *libfuzzer_options], import_module(f"fuzz_{target_name}").check)
    atheris.Fuzz()
