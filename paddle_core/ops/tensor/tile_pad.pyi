"""Importing this module defines its ops."""
