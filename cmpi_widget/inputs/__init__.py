"""Files and arrays in, a checked cloud and its distances out."""
