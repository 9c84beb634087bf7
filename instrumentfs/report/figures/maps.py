"""The plane of criteria, for the script that draws it on other tables."""

from . import plane_plot as plane_plot
