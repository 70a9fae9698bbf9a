"""Still figures and the HTML report. Arrays and tables in."""
