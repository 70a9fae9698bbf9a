"""The paper's other methods: barcodes, the reference method, its rule, comparison, tracking."""
