"""The figures of docs/scaling.md."""
