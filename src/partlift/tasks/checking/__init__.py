"""Checking labels: what they hold, which views they lack, and which of them are wrong."""
