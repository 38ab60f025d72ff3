"""Data sets, bags, CAN logs and message adapters."""
