"""What all widgets share: panels, plots, the background runner and the theme."""
