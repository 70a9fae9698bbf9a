"""The one pipeline behind every interface, with its search for what the user left open."""
