"""Plotly figures: plain functions of results, which fit nothing and also work in a notebook."""
