"""Renders a comparison for the terminal, a spreadsheet, a program, Perfetto or a browser."""
