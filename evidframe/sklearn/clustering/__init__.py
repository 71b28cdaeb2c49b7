"""Clusterers that give each row a mass function on the clusters, and ways to read the result."""
