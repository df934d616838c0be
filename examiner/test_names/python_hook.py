def _warrant_add_hook() -> None:
    """In a cell, this follows the standard library's pprint. It loads python.py with a runner."""
    import os
    import sys

    listeners = {"_pytest.config": "listen_to_pytest", "unittest.main": "listen_to_unittest"}
    names: dict[str, object] = {"__name__": "warrant"}

    def listen(function: str, module: object) -> None:
        if function not in names:
            # Tools that measure coverage pass over a name in angle brackets.
            with open("/warrant/listeners/python.py", "rb") as file:
                exec(compile(file.read(), "<warrant>", "exec"), names)
        listener = names[function]
        if callable(listener):
            listener(module)

    class Finder:
        def find_spec(self, name: str, path: "list[str]", target: object = None) -> object:
            if name not in listeners:
                return None
            from importlib.machinery import PathFinder, SourceFileLoader

            spec = PathFinder.find_spec(name, path)
            if not spec or type(spec.loader) is not SourceFileLoader:
                return None
            loader = spec.loader
            load = getattr(loader, "exec_module")

            def load_and_listen(module: object) -> None:
                load(module)
                listen(listeners[name], module)

            setattr(loader, "exec_module", load_and_listen)
            return spec

    # A copy of this module may be used outside the cell.
    if os.path.exists("/warrant/listeners/python.py"):
        getattr(sys, "meta_path").insert(0, Finder())


_warrant_add_hook()
del _warrant_add_hook
