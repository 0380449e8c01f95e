"""The benchmark's driver: what is measured, how, and how it is printed."""
