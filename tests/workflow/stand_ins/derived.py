"""Takes the place of the derived jobs in a test's copy of the project."""


def derive(derivation, folder):
    path = folder.derived_path(derivation)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(derivation.kind)
