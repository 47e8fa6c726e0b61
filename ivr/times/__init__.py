"""Dates, times and weekly hours, as operators write them."""
