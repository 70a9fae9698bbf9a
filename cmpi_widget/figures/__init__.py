"""Still figures and the HTML report."""
