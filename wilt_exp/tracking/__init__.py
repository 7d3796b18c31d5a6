"""The record and its views."""
