"""Frames, mass functions and decisions. Import them from `evidframe`."""
