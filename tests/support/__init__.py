"""What the black-box suites share: running the programs, reading their output, waiting."""
