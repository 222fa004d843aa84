"""Groups of flags. Each imports numerical code only inside its methods, to keep `--help` quick."""
