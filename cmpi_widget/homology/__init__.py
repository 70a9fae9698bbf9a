"""Barcodes, image barcodes and cycles of Rips filtrations. Arrays in, arrays out."""
