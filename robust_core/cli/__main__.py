"""`python -m robust_core.cli`, for when the script is not on the PATH."""

from robust_core.cli import main

if __name__ == "__main__":
    raise SystemExit(main())
