"""Run the named benchmarks, or all of them, and print their tables as Markdown."""

import argparse
import pkgutil
from importlib import import_module

import benchmarks


def main() -> None:
    modules = {
        found.name: import_module(f"benchmarks.{found.name}")
        for found in pkgutil.iter_modules(benchmarks.__path__)
        if found.name != "__main__"
    }
    topics = {name: module for name, module in modules.items() if hasattr(module, "run")}
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("topics", nargs="*", help=", ".join(topics))
    chosen = parser.parse_args().topics or list(topics)
    if unknown := set(chosen) - set(topics):
        parser.error(f"no benchmark is called {unknown.pop()}; choose from {', '.join(topics)}")
    for name in chosen:
        table = topics[name].run().astype(object)
        text = table.where(table.notna(), None).to_markdown(index=False, floatfmt=".3g")
        print(f"\n## {name}\n\n{text}", flush=True)


if __name__ == "__main__":
    main()
